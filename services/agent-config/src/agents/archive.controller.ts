import { Controller } from '@nestjs/common';
import { Bus, Handles, OnEvent } from '@retinue/bus';
import {
  agentConfigHandlers,
  allRuntimeIds,
  archiveAgent,
  mayUse,
  restoreAgent,
  restoreNeedsOwnerOf,
  RetinueError,
  type AgentRef,
  type DomainEvent,
  type Member,
} from '@retinue/contracts';
import { Store } from '@retinue/store';
import { IsNull } from 'typeorm';
import { AgentEditor, type Author } from './agent-editor.js';
import { AgentViews } from './agent-views.js';
import { AgentRow } from './agent.entity.js';
import { assertMayPlaceOn, loadRuntime } from './runtime-choice.js';

@Controller()
export class ArchiveController {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly editor: AgentEditor,
    private readonly views: AgentViews,
  ) {}

  @Handles(archiveAgent)
  async archive({ agent_id }: AgentRef, actor: Member) {
    await this.views.findForChange(agent_id, actor);
    await this.editor.tellScheduler(await this.markArchived(agent_id, actor), actor);
    return this.views.get(agent_id, actor);
  }

  /** Restoring puts the agent back on its runtimes, and so needs the right to. Otherwise, move it first. */
  @Handles(restoreAgent)
  async restore({ agent_id }: AgentRef, actor: Member) {
    const { agent } = await this.views.findForChange(agent_id, actor);
    if (agent.archived_at) await this.assertMayRestore(agent, actor);
    await this.editor.edit(agent_id, actor, ({ archived_at }) => ({
      columns: { archived_at: null, archived_by: null },
      changed: archived_at ? ['archived'] : [],
      event: 'agent.restored',
    }));
    return this.views.get(agent_id, actor);
  }

  /** The runtime's owner has left the workspace. */
  @OnEvent(agentConfigHandlers.archiveAgentsOfRuntime)
  async archiveAgentsOfRuntime({ workspace_id, details }: DomainEvent<'runtime.deactivated'>) {
    const agents = await this.store.manager.find(AgentRow, {
      select: { id: true },
      where: { runtime_id: details.runtime_id, archived_at: IsNull() },
    });
    for (const { id } of agents) await this.markArchived(id, { workspace_id });
  }

  private async assertMayRestore(agent: AgentRow, actor: Member): Promise<void> {
    for (const runtimeId of allRuntimeIds(agent)) {
      const runtime = await loadRuntime(this.bus, actor, runtimeId);
      if (runtime && !mayUse(runtime, actor)) throw new RetinueError('runtime_private', restoreNeedsOwnerOf(runtime));
      assertMayPlaceOn(runtime, actor);
    }
  }

  private markArchived(id: string, author: Author) {
    return this.editor.edit(id, author, ({ archived_at }) => ({
      columns: { archived_at: new Date().toISOString(), archived_by: author.kind ? author.user_id : null },
      changed: archived_at ? [] : ['archived'],
      event: 'agent.archived',
    }));
  }
}
