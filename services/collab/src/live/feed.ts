import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import { workspaceChanged, type ChangeNote } from '@retinue/contracts';
import { PeriodicWork } from '@retinue/flow';
import { Store, type Sql, type Transaction } from '@retinue/store';

export interface Writing extends Transaction {
  /** Stored with this transaction, and announced on the live stream once it has committed. */
  note(change: ChangeNote): void;
}

/** The head's lock is held until the commit, so positions appear in order and a reader's cursor skips none. */
function append(sql: Sql, workspaceId: string, changes: ChangeNote[]): Promise<unknown> {
  const distinct = [
    ...new Map(changes.map((change) => [`${change.type} ${change.id ?? workspaceId}`, change])).values(),
  ];
  return sql.query(
    `WITH feed AS (
       INSERT INTO feeds (workspace_id, head) VALUES ($1, $3)
       ON CONFLICT (workspace_id) DO UPDATE SET head = feeds.head + $3 WHERE NOT feeds.is_closed RETURNING head - $3 AS before
     )
     INSERT INTO changes (workspace_id, position, type, id, issue_id, chat_id, agent_id, readers, admins_too)
     SELECT $1, before + ordinality, type, id, issue_id, chat_id, agent_id, readers, admins_too
     FROM feed, json_populate_recordset(NULL::changes, $2) WITH ORDINALITY
     ON CONFLICT (workspace_id, type, coalesce(id, workspace_id)) DO UPDATE SET position = excluded.position, created_at = now()`,
    [workspaceId, JSON.stringify(distinct), distinct.length],
  );
}

/** Each workspace's recent changes, in order, from which its live stream is read. */
@Injectable()
export class Feed implements OnModuleInit {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly periodic: PeriodicWork,
  ) {}

  onModuleInit(): void {
    this.periodic.every(60_000, 'forget old changes', () => this.forgetOld());
  }

  /** A transaction that can note changes. The feed's lock is the last that it takes. */
  async write<Result>(
    { workspace_id }: { workspace_id: string },
    work: (writing: Writing) => Promise<Result>,
  ): Promise<Result> {
    const changes: ChangeNote[] = [];
    const result = await this.store.transaction(async (transaction) => {
      const outcome = await work({ ...transaction, note: (change) => void changes.push(change) });
      if (changes.length > 0) await append(transaction, workspace_id, changes);
      return outcome;
    });
    if (changes.length > 0) this.bus.publish(workspaceChanged(workspace_id));
    return result;
  }

  /** Adds changes that another service has made. */
  async add(workspaceId: string, changes: ChangeNote[]): Promise<void> {
    if (changes.length === 0) return;
    await append(this.store, workspaceId, changes);
    this.bus.publish(workspaceChanged(workspaceId));
  }

  /** For a deleted workspace. Its row stays, to turn away the changes that are still on their way. */
  async close(workspaceId: string): Promise<void> {
    await this.store.query(
      `INSERT INTO feeds (workspace_id, head, is_closed) VALUES ($1, 0, true)
       ON CONFLICT (workspace_id) DO UPDATE SET is_closed = true`,
      [workspaceId],
    );
    await this.store.query('DELETE FROM changes WHERE workspace_id = $1', [workspaceId]);
  }

  async resetAll(): Promise<void> {
    const feeds = await this.store.query<{ workspace_id: string }>(
      'UPDATE feeds SET head = head + 1, floor = head + 1 WHERE NOT is_closed RETURNING workspace_id',
    );
    for (const { workspace_id } of feeds) this.bus.publish(workspaceChanged(workspace_id));
  }

  private async forgetOld(): Promise<void> {
    const stale = await this.store.query<{ workspace_id: string; floor: string }>(
      `SELECT workspace_id, max(position) AS floor FROM changes WHERE created_at < now() - interval '1 hour' GROUP BY 1`,
    );
    for (const { workspace_id, floor } of stale) {
      await this.store.query(
        `WITH feed AS (UPDATE feeds SET floor = greatest(floor, $2) WHERE workspace_id = $1 RETURNING floor)
         DELETE FROM changes WHERE workspace_id = $1 AND position <= (SELECT floor FROM feed)`,
        [workspace_id, floor],
      );
    }
  }
}
