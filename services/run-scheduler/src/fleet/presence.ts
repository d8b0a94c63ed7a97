import { createHash } from 'node:crypto';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import { describeMachine, isRecord, MachineStatus, parse } from '@retinue/contracts';
import { Batcher, PeriodicWork } from '@retinue/flow';
import { toolById } from '@retinue/harnesses';
import { Store, type Transaction } from '@retinue/store';
import { Downlinks } from './downlinks.js';
import { refusalOfProtocol } from './link-versions.js';
import {
  closeConnection,
  noteHeartbeats,
  refuseMachine,
  registerMachine,
  registerRuntimes,
  takeSilentOffline,
  withdrawRuntimes,
  type ChangedRuntime,
  type Heartbeat,
} from './presence.queries.js';
import { Rivals } from './rivals.js';
import { Uplinks } from './uplinks.js';

/** Two lost heartbeats are forgiven. At the default of 5 s, silence shows within 15 s. */
const HEARTBEATS_BEFORE_SILENT = 2.5;
/** The heartbeats of a large fleet make five writes a second, or one for each 500. */
const HEARTBEAT_REST_MS = 200;
/** Every heartbeat moves its machine's deadline, so one timer watches them all in place of a job for each. */
const SILENCE_CHECK_MS = 1_000;
/** A longer pause between two checks means that this replica was frozen, or could not reach Postgres. */
const MAX_PAUSE_MS = 3_000;

const fingerprintOf = ({ sent_at: _sent, held: _held, ...lasting }: MachineStatus): string =>
  createHash('sha256').update(JSON.stringify(lasting)).digest('base64');

function announce(transaction: Transaction, runtimes: ChangedRuntime[]): void {
  for (const workspace_id of new Set(runtimes.map((runtime) => runtime.workspace_id))) {
    const runtime_ids = runtimes.filter((runtime) => runtime.workspace_id === workspace_id).map(({ id }) => id);
    transaction.emit('runtime.presence_changed', { workspace_id }, { runtime_ids });
  }
}

/** Keeps track of which machines are online, and with which tools. */
@Injectable()
export class Presence implements OnApplicationBootstrap {
  private readonly heartbeats = new Batcher((beats: Heartbeat[]) => noteHeartbeats(this.store, beats), {
    max: 500,
    restMs: HEARTBEAT_REST_MS,
  });
  private listeningSince = performance.now();
  private checkedAt = performance.now();

  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly periodic: PeriodicWork,
    private readonly uplinks: Uplinks,
    private readonly downlinks: Downlinks,
    private readonly rivals: Rivals,
  ) {}

  onApplicationBootstrap(): void {
    this.periodic.every(SILENCE_CHECK_MS, 'notice silent machines', () => this.noticeSilence());
    this.uplinks.listenForDisconnects((machineId, connection) =>
      this.change((transaction) => closeConnection(transaction, machineId, connection)),
    );
  }

  /** Says how long this replica has been able to hear machines. An outage of the server is not held against them. */
  get listeningForMs(): number {
    const now = performance.now();
    return this.bus.isConnected && now - this.checkedAt < MAX_PAUSE_MS ? now - this.listeningSince : 0;
  }

  /** Takes in a status. Returns nothing for one that is refused, or that a newer one has overtaken. */
  async hear(machineId: string, payload: unknown): Promise<{ status: MachineStatus; hasChanged: boolean } | undefined> {
    const refusal = isRecord(payload) && refusalOfProtocol(payload.protocol);
    if (refusal) {
      await this.change((transaction) => refuseMachine(transaction, machineId, refusal));
      return this.refuse(machineId, String(payload.boot_id), refusal);
    }
    const status = parse(MachineStatus, payload);
    const heartbeat = {
      id: machineId,
      fingerprint: fingerprintOf(status),
      silent_after_ms: status.heartbeat_ms * HEARTBEATS_BEFORE_SILENT + HEARTBEAT_REST_MS,
    };
    if (await this.heartbeats.add(heartbeat)) return { status, hasChanged: false };
    const rivalry = await this.rivals.refusalOf(machineId, status);
    if (rivalry) return this.refuse(machineId, status.boot_id, rivalry);
    return (await this.register(heartbeat, status)) ? { status, hasChanged: true } : undefined;
  }

  /** Takes a machine's runtimes in a workspace offline, and returns true, unless it has been enrolled there again. */
  async withdraw(machineId: string, workspaceId: string): Promise<boolean> {
    const machine = await this.bus.ask(describeMachine, { machine_id: machineId });
    if (machine?.workspace_ids.includes(workspaceId)) return false;
    await this.change((transaction) => withdrawRuntimes(transaction, machineId, workspaceId));
    return true;
  }

  private refuse(machineId: string, boot_id: string, refusal: string): undefined {
    this.downlinks.send(machineId, 'sync', { boot_id, sent_at: 0, disowned: [], refusal });
  }

  private async noticeSilence(): Promise<void> {
    try {
      await this.change(takeSilentOffline);
    } catch (error) {
      this.checkedAt = -Infinity;
      throw error;
    }
    if (this.listeningForMs === 0) this.listeningSince = performance.now();
    this.checkedAt = performance.now();
  }

  private async register(heartbeat: Heartbeat, status: MachineStatus): Promise<boolean> {
    const enrolment = await this.bus.ask(describeMachine, { machine_id: heartbeat.id });
    if (!enrolment) return false;
    const distinct = new Map(status.tools.map((tool) => [tool.profile_id ?? tool.provider, tool]));
    const tools = [...distinct.values()].map((tool) => ({ ...tool, label: toolById(tool.provider)?.label }));
    return this.store.transaction(async (transaction) => {
      if (!(await registerMachine(transaction, heartbeat, enrolment.daemon_id, status))) return false;
      announce(transaction, await registerRuntimes(transaction, heartbeat.id, enrolment, tools, status.accepting));
      return true;
    });
  }

  private change(write: (transaction: Transaction) => Promise<ChangedRuntime[]>): Promise<void> {
    return this.store.transaction(async (transaction) => announce(transaction, await write(transaction)));
  }
}
