import type { Dispatch, Downlink, Ended } from '@retinue/contracts';
import ms from 'ms';
import { RunDirectory } from '../launch/run-directory.js';
import { GitFailure } from '../repositories/git.js';
import { BrokenConfig } from '../tool-settings/machine-files.js';
import { Checkouts } from './checkouts.js';
import { FILES_ARE, whereaboutsOf, type Whereabouts } from './continuity.js';
import { Meter } from './meter.js';
import { obstacleTo } from './order.js';
import type { RunContext } from './run-context.js';
import { failure, type Ending } from './supervisor.js';
import { ToolStarts, type Interruptible } from './tool-starts.js';

/** One dispatch, from its arrival to its last record. */
export class Run implements Interruptible {
  /** Never rejects. Resolves once the run's processes are gone and its ending is spooled. */
  readonly done: Promise<Ended>;
  interruption?: Ending;
  files: Whereabouts = 'here';
  readonly interrupted: Promise<Ending>;
  private announceInterruption!: (ending: Ending) => void;
  readonly meter?: Meter;
  private confirmClaim?: () => void;
  private ownCheckouts?: Checkouts;
  private isOver = false;

  /** @param previous The conversation's last run, which the server may have given up on while it is still ending here. */
  constructor(
    public dispatch: Dispatch,
    private readonly context: RunContext,
    previous: Run | undefined,
  ) {
    this.interrupted = new Promise((resolve) => (this.announceInterruption = resolve));
    // A tool's last figures come together with its result, which then goes first.
    const stop = () => void setImmediate(() => this.interrupt({ status: 'failed', failure_reason: 'budget_exceeded' }));
    this.meter = dispatch.metering && new Meter(dispatch.metering, stop);
    this.done = this.seeThrough(previous);
  }

  get checkouts(): Checkouts {
    if (this.isOver) throw new Error('The run has ended.');
    return (this.ownCheckouts ??= new Checkouts(this.dispatch, this.context));
  }

  /** The first reason given stands. */
  interrupt(ending: Ending): void {
    this.announceInterruption((this.interruption ??= ending));
  }

  acknowledge({ stored, closed, caps }: Downlink['ack']): void {
    if (stored > 0 && !closed) this.confirmClaim?.();
    if (caps) this.meter?.allow(caps);
  }

  /** Until the server has stored the claim, it may give the work to a fallback, so nothing may start here. */
  private claim(): Promise<unknown> {
    this.context.outbox.append(this.dispatch.task_id, { claimed: true });
    return Promise.race([this.interrupted, new Promise<void>((resolve) => (this.confirmClaim = resolve))]);
  }

  private async seeThrough(previous: Run | undefined): Promise<Ended> {
    const { settings, outbox, log } = this.context;
    const { task_id } = this.dispatch;
    const limit = settings.agent_timeout;
    const timer =
      limit > 0
        ? setTimeout(() => this.interrupt(failure('timeout', `The run passed its limit of ${ms(limit)}.`)), limit)
        : undefined;
    const ended = await this.execute(previous).catch((err: Error): Ended => {
      if (err instanceof BrokenConfig) return failure('agent_error.missing_config', err.message);
      if (err instanceof GitFailure) return failure('checkout_failed', err.message);
      log.error({ err, task_id }, 'run failed in the daemon');
      return failure('agent_error.process_failure', `The daemon could not carry out the run: ${err.message}`);
    });
    clearTimeout(timer);
    if (ended.failure_reason === 'budget_exceeded') ended.error = this.meter?.explainStop(ended.usage);
    this.isOver = true;
    await this.ownCheckouts?.stop();
    outbox.end(task_id, ended);
    return ended;
  }

  private async execute(previous: Run | undefined): Promise<Ended> {
    if (this.dispatch.fallback) await this.claim();
    if (previous) await previous.done;
    const { provider, repository, has_moved } = this.dispatch;
    const tool = this.context.machine.tool(this.dispatch);
    if (this.interruption) return this.interruption;
    if (!tool)
      return failure(
        'agent_error.runtime_missing_executable',
        `The tool "${provider}" is no longer installed on this machine.`,
      );
    const obstacle = obstacleTo(tool, this.dispatch);
    if (obstacle) return failure(obstacle.reason, obstacle.message);

    const fetched = this.context.skills
      .fetch(this.dispatch)
      .catch(({ message }: Error) =>
        failure('skill_download_failed', `The agent's skills could not be fetched: ${message}`),
      );
    const skills = await Promise.race([this.interrupted, fetched]);
    if (!Array.isArray(skills)) return skills;
    this.context.outbox.recordAttempt(this.dispatch.task_id);
    this.files = whereaboutsOf(
      this.dispatch,
      new RunDirectory(this.context.machine.sandbox, this.dispatch.conversation_id),
    );
    if (this.files === 'removed') this.tell(FILES_ARE.removed);
    if (has_moved) await Promise.race([this.interrupted, this.tellOf(this.checkouts.catchUp())]);
    if (repository) await Promise.race([this.interrupted, this.tellOf(this.checkouts.beforeTool(repository))]);
    return this.interruption ?? new ToolStarts(this, this.context, tool, skills).make();
  }

  private async tellOf(checkout: Promise<string | undefined>): Promise<void> {
    const note = await checkout;
    if (note) this.tell(note);
  }

  /** Tells both the agent and the transcript. */
  private tell(note: string): void {
    const { task_id, prompt } = this.dispatch;
    this.context.outbox.append(task_id, { message: { type: 'error', content: note } });
    this.dispatch = { ...this.dispatch, prompt: `${note}\n\n${prompt}` };
  }
}
