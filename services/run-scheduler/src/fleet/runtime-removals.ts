import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import {
  causedBy,
  countAgents,
  DEFAULT_PAGE_SIZE,
  describeMachine,
  isAdmin,
  toPage,
  type Cause,
  type Member,
  type PagedInWorkspace,
  type Runtime,
} from '@retinue/contracts';
import { Jobs } from '@retinue/service';
import { OlderThan, Store, type Transaction } from '@retinue/store';
import { MoreThan } from 'typeorm';
import { DeletedRuntimeRow, MachineRow, RuntimeRow } from './fleet.entity.js';

const ABANDONED_AFTER = '7 days';
const SEARCH_EVERY_MS = 10_000;

/** Those who could delete a runtime can restore it. */
const restorableBy = (actor: Member) => {
  const { workspace_id, user_id } = actor;
  return isAdmin(actor) ? { workspace_id } : { workspace_id, owner_id: user_id, runtime_mode: 'local' as const };
};

/** Picks out what a runtime keeps while it is deleted. */
function lastingPartsOf(runtime: Runtime | DeletedRuntimeRow) {
  const { id, workspace_id, machine_id, provider, profile_id, name, custom_name, owner_id, runtime_mode, metadata } =
    runtime;
  return { id, workspace_id, machine_id, provider, profile_id, name, custom_name, owner_id, runtime_mode, metadata };
}

/** Has the machine registered again at its next heartbeat. This locks it too, so no registration is under way meanwhile. */
const reconsiderMachine = ({ manager }: Transaction, id: string) =>
  manager.update(MachineRow, { id }, { fingerprint: null });

/** Says whether the runtime was still there. */
async function remove(
  transaction: Transaction,
  { id, name }: Pick<Runtime, 'id' | 'name'>,
  cause: Cause,
): Promise<boolean> {
  const { affected } = await transaction.manager.delete(RuntimeRow, { id });
  if (affected) transaction.emit('runtime.deleted', cause, { runtime_id: id, name });
  return Boolean(affected);
}

/**
 * Deletes and restores runtimes. One that a person deletes stays away, whatever its daemon reports. One that is removed
 * for having long been offline with no agents comes back with its daemon.
 */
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

  /** A machine that has left the workspace cannot register the runtime again, so nothing of that one is kept. */
  async delete(runtime: Runtime, actor: Member): Promise<void> {
    const machine = await this.bus.ask(describeMachine, { machine_id: runtime.machine_id });
    await this.store.transaction(async (transaction) => {
      await reconsiderMachine(transaction, runtime.machine_id);
      const wasThere = await remove(transaction, runtime, causedBy(actor));
      if (wasThere && machine?.workspace_ids.includes(runtime.workspace_id))
        await transaction.manager.insert(DeletedRuntimeRow, lastingPartsOf(runtime));
    });
  }

  async listDeleted({ cursor = '0', limit = DEFAULT_PAGE_SIZE }: PagedInWorkspace, actor: Member) {
    const where = { ...restorableBy(actor), position: MoreThan(cursor) };
    return toPage(
      await this.store.manager.find(DeletedRuntimeRow, { where, order: { position: 'ASC' }, take: limit + 1 }),
      limit,
    );
  }

  /** Does nothing unless the member may restore a runtime with this id. Sharing it again is left to its owner. */
  async restore(id: string, actor: Member): Promise<void> {
    const deleted = await this.store.manager.findOneBy(DeletedRuntimeRow, { id, ...restorableBy(actor) });
    if (!deleted) return;
    await this.store.transaction(async (transaction) => {
      await reconsiderMachine(transaction, deleted.machine_id);
      const { affected } = await transaction.manager.delete(DeletedRuntimeRow, { id });
      if (!affected) return;
      await transaction.manager.insert(RuntimeRow, {
        ...lastingPartsOf(deleted),
        visibility: deleted.runtime_mode === 'cloud' ? 'public' : 'private',
        offline_since: () => 'now()',
      });
      transaction.emit('runtime.restored', causedBy(actor), { runtime_id: id, name: deleted.name });
    });
  }

  /** A machine that is enrolled again later starts afresh, with all its tools. */
  async forgetDeleted(machine_id: string, workspace_id: string): Promise<void> {
    await this.store.manager.delete(DeletedRuntimeRow, { machine_id, workspace_id });
  }

  private async removeAbandoned(): Promise<void> {
    const runtimes = await this.store.manager.find(RuntimeRow, {
      select: { id: true, workspace_id: true, name: true },
      where: { offline_since: OlderThan(ABANDONED_AFTER) },
    });
    if (runtimes.length === 0) return;
    const counts = await this.bus.ask(countAgents, { runtime_ids: runtimes.map(({ id }) => id) });
    const inUse = new Set(counts.map(({ runtime_id }) => runtime_id));
    for (const runtime of runtimes.filter(({ id }) => !inUse.has(id)))
      await this.store.transaction((transaction) =>
        remove(transaction, runtime, { workspace_id: runtime.workspace_id }),
      );
  }
}
