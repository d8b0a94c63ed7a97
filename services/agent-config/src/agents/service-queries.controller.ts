import { Controller } from '@nestjs/common';
import { Answers, Bus, OnEvent } from '@retinue/bus';
import {
  agentConfigHandlers,
  configureRun,
  countAgents,
  describeAgents,
  findRuntime,
  noteChange,
  placeAgent,
  reachAgent,
  toolSettingsOf,
  unbindAgents,
  type DomainEvent,
  type QueryInput,
  type RunConfiguration,
} from '@retinue/contracts';
import { BatchedReads } from '@retinue/flow';
import { Keyring } from '@retinue/secrets';
import { Store } from '@retinue/store';
import { AgentEditor, type Author } from './agent-editor.js';
import { AgentViews } from './agent-views.js';
import { agentsWithSkillHashes, describedAgents, usesOfRuntimes } from './agents.queries.js';
import { placementOf } from './placement.js';
import { openVariables } from './variables.js';

/** Answers other services. What the scheduler asks calls nobody, so the two cannot wait on each other. */
@Controller()
export class ServiceQueriesController {
  private readonly described = new BatchedReads(
    (ids) => describedAgents(this.store, ids),
    ({ agent_id }) => agent_id,
  );
  private readonly configured = new BatchedReads(
    (ids) => agentsWithSkillHashes(this.store, ids),
    ({ id }) => id,
  );

  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly keyring: Keyring,
    private readonly editor: AgentEditor,
    private readonly views: AgentViews,
  ) {}

  @Answers(placeAgent)
  async place({ workspace_id, agent_id }: QueryInput<typeof placeAgent>) {
    const agent = await this.described.one(agent_id);
    if (agent?.workspace_id !== workspace_id) return null;
    const { name: _name, avatar_url: _avatar, ...placement } = agent;
    return placement;
  }

  @Answers(describeAgents)
  async describe({ workspace_id, agent_ids }: QueryInput<typeof describeAgents>) {
    return (await this.described.many(agent_ids)).filter((agent) => agent.workspace_id === workspace_id);
  }

  @Answers(configureRun)
  async configure({ workspace_id, agent_id }: QueryInput<typeof configureRun>): Promise<RunConfiguration | null> {
    const agent = await this.configured.one(agent_id);
    if (agent?.workspace_id !== workspace_id) return null;
    return {
      ...placementOf(agent),
      ...toolSettingsOf(agent),
      name: agent.name,
      inherit_runtime_mcp: agent.inherit_runtime_mcp,
      allowed_hosts: agent.allowed_hosts,
      skills: agent.skill_hashes,
      custom_env: openVariables(this.keyring, agent),
      secrets_approved_for: agent.secrets_approved_for,
    };
  }

  @Answers(countAgents)
  async count({ runtime_ids }: QueryInput<typeof countAgents>) {
    const uses = await usesOfRuntimes(this.store, runtime_ids);
    return uses.map(({ runtime_id, agent_ids, active }) => ({ runtime_id, total: agent_ids.length, active }));
  }

  @Answers(unbindAgents)
  async unbind({ runtime_id, actor }: QueryInput<typeof unbindAgents>) {
    await this.unbindFrom(runtime_id, actor);
    return null;
  }

  /** An agent may have been put on the runtime while it was being deleted. The runtime may also be back by now. */
  @OnEvent(agentConfigHandlers.unbindAgentsOfRuntime)
  async unbindAgentsOfRuntime({ workspace_id, details: { runtime_id } }: DomainEvent<'runtime.deleted'>) {
    if (!(await this.bus.ask(findRuntime, { workspace_id, runtime_id })))
      await this.unbindFrom(runtime_id, { workspace_id });
  }

  @Answers(reachAgent)
  async reach({ agent_id, actor, manage }: QueryInput<typeof reachAgent>) {
    const { agent, grant } = await (manage
      ? this.views.findManaged(agent_id, actor)
      : this.views.find(agent_id, actor));
    const { runtime_id, fallback_runtimes, inherit_runtime_mcp, secrets_approved_for } = agent;
    return { runtime_id, fallback_runtimes, inherit_runtime_mcp, secrets_approved_for, owner_id: grant.owner_id };
  }

  @Answers(noteChange)
  async note({ agent_id, actor, field }: QueryInput<typeof noteChange>) {
    await this.editor.edit(agent_id, actor, () => ({ columns: {}, changed: [field] }));
    return null;
  }

  private async unbindFrom(runtimeId: string, author: Author): Promise<void> {
    const [use] = await usesOfRuntimes(this.store, [runtimeId]);
    for (const id of use?.agent_ids ?? []) {
      await this.editor.edit(id, author, ({ runtime_id, fallback_runtimes }) => {
        if (runtime_id === runtimeId) return { columns: { runtime_id: null }, changed: ['runtime_id'] };
        const left = fallback_runtimes.filter((fallback) => fallback.runtime_id !== runtimeId);
        return {
          columns: { fallback_runtimes: left },
          changed: left.length < fallback_runtimes.length ? ['fallback_runtimes'] : [],
        };
      });
    }
  }
}
