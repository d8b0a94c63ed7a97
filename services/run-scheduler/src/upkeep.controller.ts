import { Controller } from '@nestjs/common';
import { Answers, OnEvent } from '@retinue/bus';
import { RESEAL, schedulerHandlers, type DomainEvent } from '@retinue/contracts';
import { Keyring } from '@retinue/secrets';
import { reseal, Store } from '@retinue/store';
import { SEALED_DISPATCH } from './dispatch/pick-up.js';
import { Cancellations } from './tasks/cancellations.js';

const FORGET_BATCH = 1_000;

@Controller()
export class UpkeepController {
  constructor(
    private readonly store: Store,
    private readonly keyring: Keyring,
    private readonly cancellations: Cancellations,
  ) {}

  @Answers(RESEAL['run-scheduler'])
  reseal({ key_id }: { key_id: string }) {
    return reseal(this.store, this.keyring, key_id, [SEALED_DISPATCH]);
  }

  /** A run's token carries its originator's Access, and so is one more credential of theirs. */
  @OnEvent(schedulerHandlers.stopEarlierWork)
  async stopEarlierWork({ workspace_id, created_at, details }: DomainEvent<'member.identity_linked'>) {
    if (!details.credentials_revoked) return;
    await this.cancellations.cancel(
      [
        't.workspace_id = $1 AND t.originator_id = $2 AND t.created_at < $3',
        [workspace_id, details.user_id, created_at],
      ],
      { error: "Its originator's earlier credentials were revoked at their first sign-in through the provider." },
    );
  }

  @OnEvent(schedulerHandlers.forgetWorkspace)
  async forgetWorkspace({ workspace_id }: DomainEvent<'workspace.deleted'>) {
    await this.cancellations.cancel(['t.workspace_id = $1', [workspace_id]], {
      error: 'Its workspace was deleted.',
      release: true,
    });
    await this.forgetTasks(workspace_id);
    for (const table of ['lanes', 'runtimes', 'profiles', 'spending', 'workspace_budgets', 'restricted_workspaces'])
      await this.store.longTransaction((sql) =>
        sql.query(`DELETE FROM ${table} WHERE workspace_id = $1`, [workspace_id]),
      );
  }

  /** In parts: while one long statement ran, Postgres could not clear ended tasks from the indexes that dispatch reads. */
  private async forgetTasks(workspaceId: string): Promise<void> {
    let forgotten;
    do {
      forgotten = await this.store.query(
        `WITH batch AS (SELECT array(SELECT id FROM tasks WHERE workspace_id = $1 ORDER BY position LIMIT ${FORGET_BATCH}) AS ids),
           transcripts AS (DELETE FROM messages WHERE task_id = ANY((SELECT ids FROM batch)::uuid[]))
         DELETE FROM tasks WHERE id = ANY((SELECT ids FROM batch)::uuid[]) RETURNING 1`,
        [workspaceId],
      );
    } while (forgotten.length > 0);
  }
}
