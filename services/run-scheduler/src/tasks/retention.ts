import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { PeriodicWork } from '@retinue/flow';
import { Store } from '@retinue/store';
import { SchedulerSettings } from '../settings.js';

const TASKS_PER_BATCH = 1_000;
/** A transcript goes whole or not at all, so a batch's last one may take it past this. */
const MESSAGES_PER_BATCH = 20_000;

/** Deletes the transcripts of tasks that ended long ago, if the operator has set a retention. The tasks stay. */
@Injectable()
export class Retention implements OnApplicationBootstrap {
  constructor(
    private readonly store: Store,
    private readonly periodic: PeriodicWork,
    private readonly settings: SchedulerSettings,
  ) {}

  onApplicationBootstrap(): void {
    const { transcript_retention } = this.settings;
    if (transcript_retention)
      this.periodic.every(1_000, 'expire transcripts', () => this.expireBatch(transcript_retention));
  }

  private async expireBatch(retentionMs: number): Promise<void> {
    await this.store.query(
      `WITH due AS (
         SELECT id, completed_at, message_count FROM tasks
         WHERE completed_at < now() - $1 * interval '1 ms' AND transcript_expired_at IS NULL AND NOT holds_slot
         ORDER BY completed_at LIMIT ${TASKS_PER_BATCH} FOR NO KEY UPDATE SKIP LOCKED
       ), batch AS (
         SELECT array_agg(id) AS ids FROM (
           SELECT id, sum(message_count) OVER (ORDER BY completed_at, id) - message_count AS messages_before FROM due
         ) measured WHERE messages_before < ${MESSAGES_PER_BATCH}
       ), deleted AS (DELETE FROM messages WHERE task_id = ANY((SELECT ids FROM batch)::uuid[]))
       UPDATE tasks SET transcript_expired_at = now() WHERE id = ANY((SELECT ids FROM batch)::uuid[])`,
      [retentionMs],
    );
  }
}
