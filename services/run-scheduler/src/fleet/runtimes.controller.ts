import { Controller } from '@nestjs/common';
import { Answers, Bus, Handles, OnEvent } from '@retinue/bus';
import {
  causedBy,
  describeWorkspace,
  findRuntime,
  listDeletedRuntimes,
  listRuntimes,
  renameRuntime,
  restoreRuntime,
  RetinueError,
  schedulerHandlers,
  setRuntimeVisibility,
  type DomainEvent,
  type Member,
  type PagedInWorkspace,
  type QueryInput,
  type RenameRuntime,
  type RuntimeRef,
  type SetRuntimeVisibility,
} from '@retinue/contracts';
import { until } from '@retinue/flow';
import { Store, type Sql } from '@retinue/store';
import { In, type FindOptionsWhere } from 'typeorm';
import { RuntimeRow } from './fleet.entity.js';
import { RuntimeRemovals } from './runtime-removals.js';
import { RuntimeViews } from './runtime-views.js';

/** Returns the ids of the runtimes that it changed. */
async function updateRuntimes(
  { manager }: Sql,
  where: FindOptionsWhere<RuntimeRow>,
  changes: Partial<Pick<RuntimeRow, 'visibility' | 'custom_name'>>,
): Promise<string[]> {
  const ids = (await manager.find(RuntimeRow, { select: { id: true }, where })).map(({ id }) => id);
  await manager.update(RuntimeRow, { id: In(ids) }, { ...changes, updated_at: () => 'now()' });
  return ids;
}

@Controller()
export class RuntimesController {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly views: RuntimeViews,
    private readonly removals: RuntimeRemovals,
  ) {}

  @Handles(listRuntimes)
  list(input: PagedInWorkspace, actor: Member) {
    return this.views.list(input, actor);
  }

  @Answers(findRuntime)
  async find({ workspace_id, runtime_id, awaits_return }: QueryInput<typeof findRuntime>) {
    const { runtime } = await until('the runtime to come back or stay away', async () => {
      const found = await this.views.find(workspace_id, runtime_id);
      return !(awaits_return && found?.has_just_gone) && { runtime: found ?? null };
    });
    return runtime;
  }

  @Handles(setRuntimeVisibility)
  async setVisibility({ workspace_id, runtime_id, visibility }: SetRuntimeVisibility, actor: Member) {
    const runtime = await this.views.getOwned(runtime_id, actor);
    if (runtime.runtime_mode === 'cloud' && visibility === 'private')
      throw RetinueError.invalid('visibility', 'of a cloud runtime is always public');
    await this.store.transaction(async (transaction) => {
      await transaction.manager.update(RuntimeRow, { id: runtime_id }, { visibility, updated_at: () => 'now()' });
      transaction.emit('runtime.visibility_changed', causedBy(actor), { runtime_id, visibility });
    });
    return this.views.get(workspace_id, runtime_id);
  }

  @Handles(renameRuntime)
  async rename({ workspace_id, runtime_id, name, machine }: RenameRuntime, actor: Member) {
    const { machine_id } = await this.views.getManaged(runtime_id, actor);
    await this.store.transaction(async (transaction) => {
      const chosen = machine ? { workspace_id, machine_id } : { id: runtime_id };
      const runtime_ids = await updateRuntimes(transaction, chosen, { custom_name: name || null });
      transaction.emit('runtime.renamed', causedBy(actor), { runtime_ids, name });
    });
    return this.views.get(workspace_id, runtime_id);
  }

  @Handles(listDeletedRuntimes)
  listDeleted(input: PagedInWorkspace, actor: Member) {
    return this.removals.listDeleted(input, actor);
  }

  @Handles(restoreRuntime)
  async restore({ runtime_id }: RuntimeRef, actor: Member) {
    await this.removals.restore(runtime_id, actor);
    return this.views.getManaged(runtime_id, actor);
  }

  /** The member's machines have been revoked already. The event that this emits has the agents on them archived. */
  @OnEvent(schedulerHandlers.deactivateRuntimes)
  async deactivateRuntimes({ workspace_id, details }: DomainEvent<'member.removed'>) {
    // A replay or a restore can bring the event days later, when they are back and at work.
    const asked = { workspace_id, user_id: null, user_ids: [details.user_id], agent_ids: [] };
    if ((await this.bus.ask(describeWorkspace, asked)).people[0]?.is_member) return;
    await this.store.transaction(async (transaction) => {
      const theirs = { workspace_id, owner_id: details.user_id, runtime_mode: 'local' } as const;
      for (const runtime_id of await updateRuntimes(transaction, theirs, { visibility: 'private' }))
        transaction.emit('runtime.deactivated', { workspace_id }, { runtime_id });
    });
  }
}
