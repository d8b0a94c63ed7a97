import { Controller, type OnModuleInit } from '@nestjs/common';
import { Answers, Bus, Handles, OnEvent } from '@retinue/bus';
import {
  causedBy,
  countAgents,
  deleteRuntime,
  describeWorkspace,
  findRuntime,
  listRuntimes,
  renameRuntime,
  RetinueError,
  schedulerHandlers,
  setRuntimeVisibility,
  unbindAgents,
  type Cause,
  type DeleteRuntime,
  type DomainEvent,
  type Member,
  type PagedInWorkspace,
  type QueryInput,
  type RenameRuntime,
  type Runtime,
  type SetRuntimeVisibility,
} from '@retinue/contracts';
import { PeriodicWork, until } from '@retinue/flow';
import { Store } from '@retinue/store';
import { Dispatcher } from '../dispatch/dispatcher.js';
import { RUNTIME_DELETED } from '../dispatch/placements.js';
import { Presence } from '../machines/presence.js';
import { Cancellations } from '../tasks/cancellations.js';
import { RuntimeViews } from './runtime-views.js';

const LONG_OFFLINE = `offline_since < now() - interval '7 days'`;

@Controller()
export class RuntimesController implements OnModuleInit {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly periodic: PeriodicWork,
    private readonly views: RuntimeViews,
    private readonly presence: Presence,
    private readonly dispatcher: Dispatcher,
    private readonly cancellations: Cancellations,
  ) {}

  onModuleInit(): void {
    this.periodic.every(10_000, 'remove abandoned runtimes', () => this.removeAbandoned());
  }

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
      await transaction.query('UPDATE runtimes SET visibility = $2, updated_at = now() WHERE id = $1', [
        runtime_id,
        visibility,
      ]);
      transaction.emit('runtime.visibility_changed', causedBy(actor), { runtime_id, visibility });
    });
    this.dispatcher.wake(runtime.machine_id);
    return this.views.get(workspace_id, runtime_id);
  }

  @Handles(renameRuntime)
  async rename({ workspace_id, runtime_id, name, machine }: RenameRuntime, actor: Member) {
    const { machine_id } = await this.views.getManaged(runtime_id, actor);
    await this.store.transaction(async (transaction) => {
      const renamed = await transaction.query<{ id: string }>(
        `UPDATE runtimes SET custom_name = nullif($3, ''), updated_at = now() WHERE workspace_id = $1 AND (id = $2 OR machine_id = $4) RETURNING id`,
        [workspace_id, runtime_id, name, machine ? machine_id : null],
      );
      transaction.emit('runtime.renamed', causedBy(actor), { runtime_ids: renamed.map(({ id }) => id), name });
    });
    return this.views.get(workspace_id, runtime_id);
  }

  @Handles(deleteRuntime)
  async delete({ workspace_id, runtime_id, cascade }: DeleteRuntime, actor: Member) {
    const runtime = await this.views.getManaged(runtime_id, actor);
    const [agents] = await this.bus.ask(countAgents, { runtime_ids: [runtime_id] });
    if (agents?.active && !cascade) {
      throw new RetinueError(
        'runtime_in_use',
        `Agents still use this runtime: ${agents.active}. Move them, or cascade to leave them without one.`,
      );
    }
    await this.bus.command(unbindAgents, { workspace_id, runtime_id, actor });
    await this.cancellations.cancel(
      [
        't.workspace_id = $2 AND coalesce(t.runtime_id, (SELECT coalesce(runtime_ids[1], runtime_id) FROM lanes WHERE agent_id = t.agent_id), $1) = $1',
        [runtime_id, workspace_id],
      ],
      { error: RUNTIME_DELETED, actor },
    );
    await this.remove(runtime, causedBy(actor));
    return runtime;
  }

  @OnEvent(schedulerHandlers.withdrawMachine)
  withdrawMachine({ workspace_id, details }: DomainEvent<'machine.revoked'>) {
    return this.presence.withdraw(details.machine_id, workspace_id);
  }

  /** Their machines have been revoked already. This has the agents on them archived. */
  @OnEvent(schedulerHandlers.deactivateRuntimes)
  async deactivateRuntimes({ workspace_id, details }: DomainEvent<'member.removed'>) {
    // A replay or a restore can bring the event days later, when they are back and at work.
    const asked = { workspace_id, user_id: null, user_ids: [details.user_id], agent_ids: [] };
    if ((await this.bus.ask(describeWorkspace, asked)).people[0]?.is_member) return;
    await this.store.transaction(async (transaction) => {
      const runtimes = await transaction.query<{ id: string }>(
        `UPDATE runtimes SET visibility = 'private' WHERE workspace_id = $1 AND owner_id = $2 AND runtime_mode = 'local' RETURNING id`,
        [workspace_id, details.user_id],
      );
      for (const { id } of runtimes) transaction.emit('runtime.deactivated', { workspace_id }, { runtime_id: id });
    });
  }

  private async removeAbandoned(): Promise<void> {
    const runtimes = await this.store.query<Runtime>(
      `SELECT id, workspace_id, name FROM runtimes WHERE ${LONG_OFFLINE}`,
    );
    if (runtimes.length === 0) return;
    const inUse = new Set(
      (await this.bus.ask(countAgents, { runtime_ids: runtimes.map(({ id }) => id) })).map(
        ({ runtime_id }) => runtime_id,
      ),
    );
    for (const runtime of runtimes)
      if (!inUse.has(runtime.id)) await this.remove(runtime, { workspace_id: runtime.workspace_id });
  }

  private remove({ id, name }: Runtime, cause: Cause): Promise<void> {
    return this.store.transaction(async (transaction) => {
      const [removed] = await transaction.query('DELETE FROM runtimes WHERE id = $1 RETURNING 1', [id]);
      if (removed) transaction.emit('runtime.deleted', cause, { runtime_id: id, name });
    });
  }
}
