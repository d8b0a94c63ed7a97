import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import { countAgents, type Cause, type Runtime } from '@retinue/contracts';
import { Jobs } from '@retinue/service';
import { OlderThan, Store } from '@retinue/store';
import { RuntimeRow } from './fleet.entity.js';

const ABANDONED_AFTER = '7 days';
const SEARCH_EVERY_MS = 10_000;

/** Removes runtimes, on request or when they have long been offline and no agent names them. */
@Injectable()
export class RuntimeRemovals implements OnModuleInit {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly jobs: Jobs,
  ) {}

  onModuleInit(): void {
    this.jobs.repeating('remove abandoned runtimes', SEARCH_EVERY_MS, () => this.removeAbandoned());
  }

  remove({ id, name }: Pick<Runtime, 'id' | 'name'>, cause: Cause): Promise<void> {
    return this.store.transaction(async (transaction) => {
      const { affected } = await transaction.manager.delete(RuntimeRow, { id });
      if (affected) transaction.emit('runtime.deleted', cause, { runtime_id: id, name });
    });
  }

  private async removeAbandoned(): Promise<void> {
    const runtimes = await this.store.manager.find(RuntimeRow, {
      select: { id: true, workspace_id: true, name: true },
      where: { offline_since: OlderThan(ABANDONED_AFTER) },
    });
    if (runtimes.length === 0) return;
    const counts = await this.bus.ask(countAgents, { runtime_ids: runtimes.map(({ id }) => id) });
    const inUse = new Set(counts.map(({ runtime_id }) => runtime_id));
    for (const runtime of runtimes)
      if (!inUse.has(runtime.id)) await this.remove(runtime, { workspace_id: runtime.workspace_id });
  }
}
