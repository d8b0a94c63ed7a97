import { Injectable } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import { workspaceChanged, type ChangeNote } from '@retinue/contracts';
import { Batcher } from '@retinue/flow';
import { Sweep } from '@retinue/service';
import { Store } from '@retinue/store';
import { ChangeRow } from './change.entity.js';
import { FeedRow } from './feed.entity.js';
import { appendChanges, forgetChanges, raiseFloors, staleFloors } from './feeds.queries.js';

interface Addition {
  workspaceId: string;
  changes: ChangeNote[];
}

/** Keeps each workspace's recent changes in order, and wakes the streams that follow them. */
@Injectable()
export class Feeds {
  private readonly batcher = new Batcher<Addition>((additions) => this.write(additions), { max: 500 });

  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    sweep: Sweep,
  ) {
    sweep.add('forget old changes', () => this.forgetOld());
  }

  async add(workspaceId: string, changes: ChangeNote[]): Promise<void> {
    if (changes.length > 0) await this.batcher.add({ workspaceId, changes });
  }

  /** Has the readers of a workspace read everything again. */
  async reset(workspaceId: string): Promise<void> {
    for (const id of await raiseFloors(this.store, workspaceId)) this.bus.publish(workspaceChanged(id));
  }

  async close(workspace_id: string): Promise<void> {
    await this.store.manager.upsert(FeedRow, { workspace_id, head: '0', floor: '0', is_closed: true }, [
      'workspace_id',
    ]);
    await this.store.manager.delete(ChangeRow, { workspace_id });
  }

  private async write(additions: Addition[]): Promise<void> {
    const workspaceIds = [...new Set(additions.map(({ workspaceId }) => workspaceId))];
    const appending = workspaceIds.map(async (workspaceId) => {
      const changes = additions.filter((addition) => addition.workspaceId === workspaceId).flatMap((a) => a.changes);
      // One statement cannot change a row twice.
      const distinct = new Map(changes.map((change) => [`${change.type} ${change.id ?? workspaceId}`, change]));
      await appendChanges(this.store, workspaceId, [...distinct.values()]);
      this.bus.publish(workspaceChanged(workspaceId));
    });
    await Promise.all(appending);
  }

  private async forgetOld(): Promise<void> {
    for (const { workspace_id, floor } of await staleFloors(this.store))
      await forgetChanges(this.store, workspace_id, floor);
  }
}
