import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import { cancelByOrigin, eraseByOrigin, type Member } from '@retinue/contracts';
import { PeriodicWork } from '@retinue/flow';
import { Store } from '@retinue/store';
import { Feed, type Writing } from '../live/feed.js';

/** How long a directory outlives its issue or chat. */
export const DIRECTORY_GRACE = `interval '24 hours'`;

interface Removal {
  id: string;
  kind: 'issue' | 'chat';
}

/** Deletes issues and chats, and sees to it that their tasks end, even if the scheduler is away just then. */
@Injectable()
export class Removals implements OnModuleInit {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly periodic: PeriodicWork,
    private readonly feed: Feed,
  ) {}

  onModuleInit(): void {
    this.periodic.every(1_000, "end deleted things' tasks", async () => {
      for (const removal of await this.store.query<Removal>(
        'SELECT id, kind FROM removals WHERE NOT tasks_ended LIMIT 100',
      ))
        await this.endTasks(removal);
    });
    this.periodic.every(600_000, 'forget old removals', () =>
      this.store.query(`DELETE FROM removals WHERE tasks_ended AND created_at < now() - ${DIRECTORY_GRACE}`),
    );
  }

  /** @param announce Runs in the transaction, unless another call has deleted it first. */
  async remove(removal: Removal, actor: Member, announce: (writing: Writing) => void): Promise<void> {
    await this.feed.write(actor, async (writing) => {
      const [removed] = await writing.query(
        `WITH gone AS (DELETE FROM ${removal.kind === 'issue' ? 'issues' : 'chats'} WHERE id = $1 RETURNING id)
         INSERT INTO removals (id, kind) SELECT id, $2 FROM gone ON CONFLICT (id) DO UPDATE SET tasks_ended = false RETURNING 1`,
        [removal.id, removal.kind],
      );
      if (removed) announce(writing);
    });
    await this.endTasks(removal, actor).catch((err: unknown) => this.bus.log.warn({ err }, 'tasks left for repair'));
  }

  async endTasksAgain(id: string): Promise<void> {
    await this.store.query('UPDATE removals SET tasks_ended = false WHERE id = $1', [id]);
  }

  private async endTasks({ id, kind }: Removal, actor?: Member): Promise<void> {
    const end = kind === 'chat' ? eraseByOrigin : cancelByOrigin;
    await this.bus.command(end, { origin: { kind, id }, error: `Its ${kind} was deleted.`, actor });
    await this.store.query('UPDATE removals SET tasks_ended = true WHERE id = $1', [id]);
  }
}
