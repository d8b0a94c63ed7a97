import { setTimeout as delay } from 'node:timers/promises';
import { Injectable, type BeforeApplicationShutdown, type OnApplicationBootstrap } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import { hasCode, noteChanges, taskChanged, type QueryInput } from '@retinue/contracts';
import { PeriodicWork, Coalescer } from '@retinue/flow';
import { Store } from '@retinue/store';

/** Viewers can wait this long. A run then never shares its start with their reads, and a busy second makes few writes. */
const GATHER_MS = 50;
const MAX_WAITING = 20_000;

/** An agent's status follows its tasks and its runtime. */
const NOTES = `
  WITH changed AS (SELECT t.*, CASE WHEN origin_kind = 'issue' THEN origin_id END AS issue_id,
    CASE WHEN origin_kind = 'chat' THEN origin_id END AS chat_id, l.owner_id, l.hidden FROM tasks t JOIN lanes l USING (agent_id) WHERE t.id = ANY($1))
  SELECT workspace_id, 'task' AS type, id, issue_id, chat_id, agent_id, chat_id IS NULL AS admins_too,
    CASE WHEN chat_id IS NOT NULL THEN ARRAY[originator_id] WHEN issue_id IS NULL THEN ARRAY[originator_id, owner_id] END AS readers
  FROM changed
  UNION ALL SELECT DISTINCT workspace_id, 'agent', agent_id, NULL::uuid, NULL::uuid, NULL::uuid, false, NULL::uuid[] FROM changed WHERE NOT hidden
  UNION ALL SELECT workspace_id, 'runtime', id, NULL, NULL, NULL, false, NULL FROM runtimes WHERE machine_id = ANY($2)
  UNION ALL SELECT DISTINCT workspace_id, 'agent', NULL::uuid, NULL::uuid, NULL::uuid, NULL::uuid, false, NULL::uuid[]
  FROM runtimes WHERE machine_id = ANY($2)`;

/**
 * Tells the workspaces' live streams which tasks and runtimes have changed. Notes wait in memory only,
 * so a scheduler that starts, or runs out of room, has the streams reset.
 */
@Injectable()
export class LiveNotes implements OnApplicationBootstrap, BeforeApplicationShutdown {
  private readonly waiting = { task: new Set<string>(), machine: new Set<string>() };
  private missed = true;
  private readonly sending = new Coalescer<void>(
    () => this.send(),
    (err) => this.bus.log[hasCode(err, 'unavailable') ? 'debug' : 'warn']({ err }, 'live notes put off'),
  );

  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly periodic: PeriodicWork,
  ) {}

  onApplicationBootstrap(): void {
    this.sending.poke();
    this.periodic.every(1_000, 'send leftover live notes', () => this.sending.poke());
  }

  beforeApplicationShutdown(): Promise<void> {
    return this.sending.idle();
  }

  /** Also wakes those who follow that one task. */
  statusChanged(taskId: string): void {
    this.bus.publish(taskChanged(taskId));
    this.note('task', taskId);
  }

  note(kind: 'task' | 'machine', id: string): void {
    this.keep(kind, id);
    this.sending.poke();
  }

  private keep(kind: 'task' | 'machine', id: string): void {
    if (this.waiting[kind].size < MAX_WAITING) this.waiting[kind].add(id);
    else this.missed = true;
  }

  private async send(): Promise<void> {
    const { task, machine } = this.waiting;
    if (!this.missed && task.size + machine.size === 0) return;
    await delay(GATHER_MS);
    const [taskIds, machineIds, missed] = [[...task], [...machine], this.missed];
    task.clear();
    machine.clear();
    this.missed = false;
    try {
      const notes = await this.store.query<QueryInput<typeof noteChanges>['notes'][number]>(NOTES, [
        taskIds,
        machineIds,
      ]);
      await this.bus.command(noteChanges, { notes, missed });
    } catch (error) {
      for (const id of taskIds) this.keep('task', id);
      for (const id of machineIds) this.keep('machine', id);
      this.missed ||= missed;
      throw error;
    }
  }
}
