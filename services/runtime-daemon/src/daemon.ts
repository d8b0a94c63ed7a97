import { randomUUID } from 'node:crypto';
import { uptime } from 'node:os';
import { LINK_PROTOCOL, VERSION, type Downlink } from '@retinue/contracts';
import { PeriodicWork, until } from '@retinue/flow';
import type { DaemonDetails, DaemonStatus, Enrolment, Profile } from '@retinue/home';
import type { Logger } from '@retinue/observability';
import { SkillCache } from './launch/skill-cache.js';
import { Link } from './link/link.js';
import { Outbox } from './link/outbox.js';
import type { Machine } from './machine/machine.js';
import { answer } from './questions/answers.js';
import { RepositoryCache } from './repositories/repository-cache.js';
import { CheckoutRequests } from './runs/checkout-requests.js';
import type { RunContext } from './runs/run-context.js';
import { Runs } from './runs/runs.js';
import { WarmPool } from './sessions/warm-pool.js';
import type { DaemonSettings } from './settings.js';
import { DiskUse } from './upkeep/disk-use.js';
import { Headroom } from './upkeep/headroom.js';
import type { StopSignals } from './upkeep/stop-signals.js';
import { Sweeper } from './upkeep/sweeper.js';

/** Since the machine booted. Unlike the process's own clock it counts sleep, and unlike the wall clock it never jumps. */
const elapsedMs = (): number => Math.round(uptime() * 1000);

/** A pause this long means that the machine slept. */
const SLEEP_MS = 4_000;

interface DaemonParts {
  settings: DaemonSettings;
  profile: Profile;
  enrolment: Enrolment;
  machine: Machine;
  log: Logger;
  signals: StopSignals;
}

/** Joins this machine to the server: says what it has, takes work, and knows when it has been cut off. */
export class Daemon {
  /** Resolves, with the reason, if the server will not have this daemon. */
  readonly refused: Promise<string>;
  private refuse!: (reason: string) => void;
  private readonly bootId = randomUUID();
  private readonly link: Link;
  private readonly outbox: Outbox;
  private readonly runs: Runs;
  private readonly pool: WarmPool;
  private readonly checkoutRequests: CheckoutRequests;
  private readonly sweeper: Sweeper;
  private readonly diskUse: DiskUse;
  private readonly headroom: Headroom;
  private readonly chores: PeriodicWork;
  /** While it drains or is paused the server sends it nothing, and a dispatch that was already on its way still runs. */
  private phase: 'serving' | 'draining' | 'stopping' = 'serving';
  private sweptAt = -Infinity;
  private lastSentAt = 0;
  /** When the latest status that the server answered was sent. */
  private lastAnsweredAt = 0;
  private answeredOnThisConnection = false;
  private leastGraceMs = Infinity;

  private constructor(private readonly parts: DaemonParts) {
    const { settings, profile, enrolment, machine, log } = parts;
    this.refused = new Promise((resolve) => (this.refuse = resolve));
    this.chores = new PeriodicWork((err, chore) => log.warn({ err, chore }, 'chore failed'));
    this.link = new Link(settings, enrolment, log, {
      connected: () => this.onConnected(),
      refused: (reason) => this.refuse(reason),
      run: (dispatch) => dispatch.boot_id === this.bootId && this.phase !== 'stopping' && this.runs.start(dispatch),
      cancel: ({ task_id }) => this.runs.cancel(task_id),
      question: (question) =>
        void answer(question, context, this.link).catch((err: unknown) => log.warn({ err }, 'question not answered')),
      ping: ({ id, boot_id }) => boot_id === this.bootId && this.link.send(`answer.${id}`, { text: '{}', last: true }),
      ack: (ack) => {
        this.outbox.acknowledge(ack);
        this.runs.acknowledge(ack);
      },
      sync: (sync) => this.onSync(sync),
      sweep: (states) => this.sweeper.hear(states),
    });
    this.outbox = new Outbox(profile.path('daemon', 'spool'), this.link, (taskId) => this.runs.disown(taskId));
    const skills = new SkillCache(profile.path('daemon', 'skills'), settings);
    this.pool = new WarmPool(settings, log);
    const repositories = new RepositoryCache(machine.sandbox, enrolment.machine_id);
    this.checkoutRequests = new CheckoutRequests(settings, repositories, (token) => this.runs.holding(token));
    const { pool, outbox, checkoutRequests } = this;
    const context: RunContext = {
      settings,
      machine,
      log,
      skills,
      repositories,
      checkoutRequests,
      pool,
      outbox,
    };
    this.runs = new Runs(context);

    const isActive = (conversationId: string): boolean => this.runs.hasIn(conversationId);
    this.sweeper = new Sweeper({ settings, machine, log, pool }, this.link, isActive);
    this.diskUse = new DiskUse(machine.sandbox, repositories.directory, isActive);
    this.headroom = new Headroom(
      settings,
      [machine.sandbox.workRoot, profile.path('daemon')],
      () => outbox.undeliveredBytes,
    );
    // By the clock that counts sleep, and first on connecting, so that a laptop that is seldom on is cleaned too.
    this.chores.every(Math.min(1_000, settings.daemon_sweep_interval), 'clean up', async () => {
      if (this.waitingFor().length > 0 || elapsedMs() - this.sweptAt < settings.daemon_sweep_interval) return;
      this.sweptAt = elapsedMs();
      await Promise.all([this.sweeper.ask(), skills.prune(), repositories.prune()]);
    });
  }

  static async start(parts: DaemonParts): Promise<Daemon> {
    const daemon = new Daemon(parts);
    await daemon.begin();
    return daemon;
  }

  waitingFor(): string[] {
    return this.link.isConnected && this.answeredOnThisConnection ? [] : ['the server'];
  }

  status(): DaemonStatus {
    const { settings, enrolment, machine, signals } = this.parts;
    return {
      pid: process.pid,
      version: VERSION,
      server_url: settings.server_url,
      machine_id: enrolment.machine_id,
      connected: this.waitingFor().length === 0,
      max_concurrent_tasks: settings.daemon_max_concurrent_tasks,
      running_tasks: this.runs.count,
      warm_processes: this.pool.count,
      warm_memory_mb: Math.round(this.pool.bytes / 2 ** 20),
      undelivered_tasks: this.outbox.taskIds().filter((id) => !this.runs.has(id)).length,
      undelivered_mb: Math.ceil(this.outbox.undeliveredBytes / 2 ** 20),
      paused: this.headroom.shortage,
      drain_timeout_ms: settings.daemon_drain_timeout,
      stopping_by: signals.dueAt?.toISOString(),
      ...machine.check(),
    };
  }

  async details(withDisk: boolean): Promise<DaemonDetails> {
    const disk = withDisk ? await this.diskUse.read() : undefined;
    return { runs: this.runs.list(), kept_directories: this.sweeper.kept, disk };
  }

  /** Takes no new work, and resolves when its runs have finished or their time is up. */
  async drain(): Promise<void> {
    const { signals, log } = this.parts;
    this.phase = 'draining';
    this.sendStatus();
    void this.pool.close();
    if (this.runs.count > 0)
      log.info(
        { runs: this.runs.list(), until: signals.dueAt },
        'waiting for runs to finish; another signal ends them',
      );
    const askedAt = this.lastSentAt;
    const wasHeard = () => this.waitingFor().length > 0 || this.lastAnsweredAt >= askedAt;
    const heard = until('the server to send no more', wasHeard, 2_000).catch(() => undefined);
    await Promise.race([heard.then(() => this.runs.finished()), signals.due]);
  }

  /** Goes offline first, so that the runs it stops are not retried here. What cannot be delivered now stays on disk. */
  async stop(): Promise<void> {
    this.phase = 'stopping';
    this.sendStatus();
    await Promise.all([this.runs.stopAll(), this.sweeper.stop()]);
    const delivered = () => !this.outbox.canDeliver || this.outbox.taskIds().length === 0;
    await until('the last reports', delivered, 3_000).catch(() =>
      this.parts.log.warn('some reports wait on disk for the next start'),
    );
    await this.chores.stop();
    await this.link.close();
  }

  private async begin(): Promise<void> {
    const { settings, machine, log } = this.parts;
    await this.runs.recover();
    await this.checkoutRequests.listen();
    this.logMachine();
    await this.checkHeadroom();
    this.link.open();
    this.chores.every(1_000, 'check for room', () => this.checkHeadroom());
    this.chores.every(settings.daemon_heartbeat_interval, 'heartbeat', () => this.sendStatus());
    let awakeAt = elapsedMs();
    this.chores.every(250, 'watch the link', () => {
      // Its socket is then most likely half open, which pings would take half a minute to show.
      if (elapsedMs() - awakeAt > SLEEP_MS) this.link.redial();
      awakeAt = elapsedMs();
      // However rare its heartbeats are set to be, a healthy link must never look lost to a run.
      const isDue = elapsedMs() - this.lastSentAt > this.leastGraceMs / 4;
      if (isDue || !this.answeredOnThisConnection) this.sendStatus();
      this.outbox.repair();
      if (this.lastAnsweredAt > 0) this.runs.enforceGrace(elapsedMs() - this.lastAnsweredAt);
    });
    this.chores.every(5_000, 'look for tools', async () => {
      if (!(await machine.refresh())) return;
      log.info('the tools on this machine changed');
      this.logMachine();
      this.sendStatus();
    });
  }

  private async checkHeadroom(): Promise<void> {
    if (!(await this.headroom.check())) return;
    const { shortage } = this.headroom;
    if (shortage) this.parts.log.warn({ reason: shortage }, 'taking no new work');
    else this.parts.log.info('taking work again');
    this.sendStatus();
  }

  private logMachine(): void {
    const { tools, isolation, advice } = this.parts.machine.check();
    for (const { provider, path, version, problem } of tools)
      this.parts.log[problem ? 'warn' : 'info']({ provider, path, version, problem, isolation }, 'found a tool');
    if (advice) this.parts.log.warn(advice);
  }

  private onConnected(): void {
    this.answeredOnThisConnection = false;
    this.sendStatus();
    this.outbox.resendAll();
  }

  private onSync({ boot_id, sent_at, disowned, least_grace_ms = Infinity, refusal }: Downlink['sync']): void {
    if (boot_id !== this.bootId) return;
    if (refusal) return this.refuse(refusal);
    this.answeredOnThisConnection = true;
    this.leastGraceMs = least_grace_ms;
    this.lastAnsweredAt = Math.max(this.lastAnsweredAt, sent_at);
    for (const taskId of disowned) this.outbox.close(taskId);
    this.outbox.beginDelivering();
  }

  private sendStatus(): void {
    const { settings, machine } = this.parts;
    const { isolation, tools } = machine.check();
    // The server orders statuses by this, so no two are equal.
    this.lastSentAt = Math.max(this.lastSentAt + 1, elapsedMs());
    this.link.send('status', {
      protocol: LINK_PROTOCOL,
      version: VERSION,
      boot_id: this.bootId,
      connection: this.link.connectionId,
      sent_at: this.lastSentAt,
      heartbeat_ms: Math.round(settings.daemon_heartbeat_interval),
      accepting: this.phase === 'serving' && !this.headroom.shortage,
      device_info: `${settings.daemon_device_name} (${process.platform} ${process.arch})`,
      max_concurrent_tasks: settings.daemon_max_concurrent_tasks,
      tools: tools.map(({ provider, profile_id, profile_fingerprint, version, problem, sandbox }) => ({
        provider,
        profile_id,
        profile_fingerprint,
        host: settings.agent_runtime_name ?? settings.daemon_device_name,
        metadata: { version, isolation, sandbox, problem: (this.headroom.shortage ?? problem)?.slice(0, 2_000) },
      })),
      held: this.outbox.taskIds(),
    });
  }
}
