import { createHash } from 'node:crypto';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import { describeMachine, isRecord, MachineStatus, parse } from '@retinue/contracts';
import { Batcher, PeriodicWork } from '@retinue/flow';
import { Store } from '@retinue/store';
import { Dispatcher } from '../dispatch/dispatcher.js';
import { Leases } from '../dispatch/leases.js';
import { LiveNotes } from '../live-notes.js';
import { registerRuntimes } from '../runtimes/registration.js';
import { SchedulerSettings } from '../settings.js';
import { Cancellations } from '../tasks/cancellations.js';
import { Ledger } from '../tasks/ledger.js';
import { fenceOff } from '../tasks/progress.js';
import { Downlinks } from './downlinks.js';
import { assignedTo, noteHeartbeats, type Assigned, type Heartbeat } from './heartbeats.js';
import { refusalOfProtocol } from './link-versions.js';

/** Two lost heartbeats are forgiven. At the default of 5 s, silence shows within 15 s. */
const HEARTBEATS_BEFORE_SILENT = 2.5;
/** The heartbeats of a large fleet make five writes a second, or one for each 500. */
const HEARTBEAT_REST_MS = 200;

const fingerprintOf = ({ sent_at: _sent, held: _held, ...lasting }: MachineStatus): string =>
  createHash('sha256').update(JSON.stringify(lasting)).digest('base64');

/** Which machines are online, with which tools, and whether they still hold the tasks they were given. */
@Injectable()
export class Presence implements OnApplicationBootstrap {
  private readonly heartbeats = new Batcher((beats: Heartbeat[]) => noteHeartbeats(this.store, beats), {
    max: 500,
    restMs: HEARTBEAT_REST_MS,
  });

  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly periodic: PeriodicWork,
    private readonly ledger: Ledger,
    private readonly dispatcher: Dispatcher,
    private readonly downlinks: Downlinks,
    private readonly cancellations: Cancellations,
    private readonly live: LiveNotes,
    private readonly leases: Leases,
    private readonly settings: SchedulerSettings,
  ) {}

  onApplicationBootstrap(): void {
    this.periodic.every(1_000, 'notice silent machines', () =>
      this.takeOffline('gone AS (UPDATE machines SET online = false WHERE online AND silent_at < now() RETURNING id)'),
    );
  }

  async hear(machineId: string, payload: unknown): Promise<void> {
    const refusal = isRecord(payload) && refusalOfProtocol(payload.protocol);
    if (refusal) return this.turnAway(machineId, String(payload.boot_id), refusal);
    const status = parse(MachineStatus, payload);
    const fingerprint = fingerprintOf(status);
    const silentAfter = status.heartbeat_ms * HEARTBEATS_BEFORE_SILENT + HEARTBEAT_REST_MS;
    const { unchanged, is_new_connection, assigned } = await this.heartbeats.add({
      id: machineId,
      fingerprint,
      connection: status.connection,
      silent_after: silentAfter,
    });
    if (!unchanged && !(await this.register(machineId, status, fingerprint, silentAfter))) return;
    if (!unchanged) this.live.note('machine', machineId);

    // Once it is registered, an earlier boot gets no more work, so only a read from then on has all of that.
    const disowned = await this.reconcile(status, unchanged ? assigned : await assignedTo(this.store, machineId));
    const least_grace_ms = Math.min(this.settings.offline_grace, this.settings.fallback_grace);
    this.downlinks.send(machineId, 'sync', {
      boot_id: status.boot_id,
      sent_at: status.sent_at,
      disowned,
      least_grace_ms,
    });
    if (unchanged) return;
    this.dispatcher.wake(machineId);
    if (is_new_connection) await this.leases.resendTo(machineId);
  }

  /** The closed connection is remembered, so that a status it sent just before cannot bring the machine back. */
  async disconnected(machineId: string, connection: string): Promise<void> {
    await this.takeOffline(
      `closed AS (
         UPDATE machines SET closed_connection = $2, online = online AND connection <> $2 WHERE id = $1 RETURNING id, online
       ), gone AS (SELECT id FROM closed WHERE NOT online)`,
      [machineId, connection],
    );
  }

  /** The machine has left the workspace: its runtimes there go offline, and what it was running there is cancelled. */
  async withdraw(machineId: string, workspaceId: string): Promise<void> {
    const machine = await this.bus.ask(describeMachine, { machine_id: machineId });
    if (machine?.workspace_ids.includes(workspaceId)) return;
    await this.store.query(
      `WITH changed AS (UPDATE machines SET fingerprint = NULL WHERE id = $1 RETURNING id)
       UPDATE runtimes SET offline_since = coalesce(offline_since, now())
       WHERE machine_id IN (SELECT id FROM changed) AND workspace_id = $2`,
      [machineId, workspaceId],
    );
    this.live.note('machine', machineId);
    await this.cancellations.cancel(['t.machine_id = $1 AND t.workspace_id = $2', [machineId, workspaceId]], {
      error: 'Its machine was taken out of the workspace.',
      release: true,
    });
  }

  /** The daemon logs the reason and stops. Its runtimes show it until a daemon that can be served registers them again. */
  private async turnAway(machineId: string, boot_id: string, refusal: string): Promise<void> {
    await this.store.query(
      `WITH refused AS (UPDATE machines SET online = false, fingerprint = NULL, daemon_version = NULL WHERE id = $1 RETURNING id)
       UPDATE runtimes SET offline_since = coalesce(offline_since, now()), metadata = metadata || jsonb_build_object('problem', $2::text)
       WHERE machine_id IN (SELECT id FROM refused)`,
      [machineId, refusal],
    );
    this.live.note('machine', machineId);
    this.downlinks.send(machineId, 'sync', { boot_id, sent_at: 0, disowned: [], refusal });
  }

  /** @param gone CTEs, of which `gone` names the machines that went offline. Their runtimes follow. */
  private async takeOffline(gone: string, parameters?: unknown[]): Promise<void> {
    const runtimes = await this.store.query<{ machine_id: string }>(
      `WITH ${gone} UPDATE runtimes SET offline_since = now()
       WHERE offline_since IS NULL AND machine_id IN (SELECT id FROM gone) RETURNING machine_id`,
      parameters,
    );
    for (const { machine_id } of runtimes) this.live.note('machine', machine_id);
  }

  /** Returns false for a status that a newer one has overtaken. */
  private async register(
    machineId: string,
    status: MachineStatus,
    fingerprint: string,
    silentAfter: number,
  ): Promise<boolean> {
    const enrolment = await this.bus.ask(describeMachine, { machine_id: machineId });
    if (!enrolment) return false;
    const { device_info, max_concurrent_tasks, accepting, boot_id, connection, sent_at, tools } = status;
    return this.store.transaction(async (transaction) => {
      const [current] = await transaction.query(
        `INSERT INTO machines AS m (id, daemon_id, device_info, max_concurrent_tasks, online, boot_id, connection,
           status_sent_at, fingerprint, profile_ids, daemon_version, last_seen_at, silent_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $11, $12, now(), now() + $10 * interval '1 ms')
         ON CONFLICT (id) DO UPDATE SET device_info = $3, max_concurrent_tasks = $4, online = $5, boot_id = $6, profile_ids = $11,
           connection = $7, status_sent_at = $8, fingerprint = $9, last_seen_at = now(), silent_at = excluded.silent_at,
           daemon_version = $12, previous_boot_id = CASE WHEN m.boot_id = $6 THEN m.previous_boot_id ELSE m.boot_id END
         WHERE m.closed_connection IS DISTINCT FROM $7
           AND (m.boot_id <> $6 OR m.status_sent_at <= $8)
           AND (m.previous_boot_id IS DISTINCT FROM $6 OR NOT m.online)
         RETURNING 1`,
        [
          machineId,
          enrolment.daemon_id,
          device_info,
          max_concurrent_tasks,
          accepting,
          boot_id,
          connection,
          sent_at,
          fingerprint,
          silentAfter,
          tools.flatMap(({ profile_id }) => profile_id ?? []),
          status.version,
        ],
      );
      if (!current) return false;
      // What was sent to its last connection may be lost, and is sent again without waiting for its lease.
      await transaction.query(
        `UPDATE tasks SET lease_expires_at = now() WHERE id IN (
           SELECT id FROM tasks WHERE machine_id = $1 AND holds_slot AND lease_expires_at > now() FOR NO KEY UPDATE SKIP LOCKED)`,
        [machineId],
      );
      await registerRuntimes(transaction, machineId, enrolment, tools, accepting);
      return true;
    });
  }

  /** Fails what an earlier boot took and left no trace of. Returns the tasks it holds that are no longer its own. */
  private async reconcile({ boot_id, held }: MachineStatus, assigned: Assigned[]): Promise<string[]> {
    const onMachine = new Set(held);
    const lost = assigned.filter((task) => task.boot_id !== boot_id && !onMachine.has(task.id)).map(({ id }) => id);
    if (lost.length > 0) {
      await this.ledger.advance(['t.id = ANY($1) AND t.holds_slot', [lost]], (task) =>
        fenceOff(task, {
          status: 'failed',
          failure_reason: 'runtime_recovery',
          error: 'The daemon restarted before this run could end.',
        }),
      );
    }
    for (const { id } of assigned) onMachine.delete(id);
    return [...onMachine];
  }
}
