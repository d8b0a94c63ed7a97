import { Controller } from '@nestjs/common';
import { Answers, OnEvent } from '@retinue/bus';
import {
  agentConfigHandlers,
  configureRun,
  countAgents,
  describeAgents,
  noteChange,
  placeAgent,
  reachAgent,
  TOOL_SETTING_NAMES,
  unbindAgents,
  type AgentPlacement,
  type DomainEvent,
  type QueryInput,
  type RunConfiguration,
} from '@retinue/contracts';
import { Keyring } from '@retinue/secrets';
import { Store } from '@retinue/store';
import { ENABLED_SKILL_HASHES } from '../skills/bindings.js';
import { openVariables } from '../variables/variables.js';
import { AgentEditor, type Author } from './agent-editor.js';
import { AgentViews } from './agent-views.js';

const PLACEMENT =
  'id AS agent_id, workspace_id, runtime_id, fallback_runtimes, budget, network, archived_at IS NOT NULL AS archived, max_concurrent_tasks, revision';

/** SQL: the agents that have one of the runtimes $1 as their first or as a fallback. */
const USES_OF_RUNTIMES = `(
  SELECT id, runtime_id, archived_at IS NULL AS is_active FROM agents WHERE runtime_id = ANY($1)
  UNION ALL SELECT id, fallback.runtime_id, false FROM agents, jsonb_to_recordset(fallback_runtimes) AS fallback (runtime_id uuid)
  WHERE fallback_runtimes <> '[]' AND fallback.runtime_id = ANY($1)) uses`;

/** Answers other services. What the scheduler asks calls nobody, so the two cannot wait on each other. */
@Controller()
export class ServiceQueriesController {
  constructor(
    private readonly store: Store,
    private readonly keyring: Keyring,
    private readonly editor: AgentEditor,
    private readonly views: AgentViews,
  ) {}

  @Answers(placeAgent)
  async place({ workspace_id, agent_id }: QueryInput<typeof placeAgent>) {
    const [placement] = await this.store.query<AgentPlacement>(
      `SELECT ${PLACEMENT} FROM agents WHERE id = $1 AND workspace_id = $2`,
      [agent_id, workspace_id],
    );
    return placement ?? null;
  }

  @Answers(describeAgents)
  describe({ workspace_id, agent_ids }: QueryInput<typeof describeAgents>) {
    return this.store.query<AgentPlacement & { name: string; avatar_url: string }>(
      `SELECT ${PLACEMENT}, name, avatar_url FROM agents WHERE id = ANY($1) AND workspace_id = $2`,
      [agent_ids, workspace_id],
    );
  }

  @Answers(configureRun)
  async configure({ workspace_id, agent_id }: QueryInput<typeof configureRun>) {
    const [row] = await this.store.query<Omit<RunConfiguration, 'custom_env'> & { sealed_env: string | null }>(
      `SELECT ${PLACEMENT}, ${TOOL_SETTING_NAMES.join()}, name, inherit_runtime_mcp, allowed_hosts, sealed_env,
         ${ENABLED_SKILL_HASHES} AS skills
       FROM agents a WHERE id = $1 AND workspace_id = $2`,
      [agent_id, workspace_id],
    );
    if (!row) return null;
    const { sealed_env, ...configuration } = row;
    return { ...configuration, custom_env: openVariables(this.keyring, { id: agent_id, sealed_env }) };
  }

  @Answers(countAgents)
  count({ runtime_ids }: QueryInput<typeof countAgents>) {
    return this.store.query<{ runtime_id: string; total: number; active: number }>(
      `SELECT runtime_id, count(*)::integer AS total, count(*) FILTER (WHERE is_active)::integer AS active
       FROM ${USES_OF_RUNTIMES} GROUP BY runtime_id`,
      [runtime_ids],
    );
  }

  @Answers(unbindAgents)
  async unbind({ runtime_id, actor }: QueryInput<typeof unbindAgents>) {
    await this.unbindFrom(runtime_id, actor);
    return null;
  }

  /** For an agent that was put on the runtime while it was being deleted. */
  @OnEvent(agentConfigHandlers.unbindAgentsOfRuntime)
  unbindAgentsOfRuntime({ workspace_id, details }: DomainEvent<'runtime.deleted'>) {
    return this.unbindFrom(details.runtime_id, { workspace_id });
  }

  @Answers(reachAgent)
  async reach({ agent_id, actor, manage }: QueryInput<typeof reachAgent>) {
    const { agent, grant } = await (manage
      ? this.views.findManaged(agent_id, actor)
      : this.views.find(agent_id, actor));
    const { runtime_id, fallback_runtimes, inherit_runtime_mcp } = agent;
    return { runtime_id, fallback_runtimes, inherit_runtime_mcp, owner_id: grant.owner_id };
  }

  @Answers(noteChange)
  async note({ agent_id, actor, field }: QueryInput<typeof noteChange>) {
    await this.editor.edit(agent_id, actor, () => ({ columns: {}, changed: [field] }));
    return null;
  }

  private async unbindFrom(runtimeId: string, author: Author): Promise<void> {
    for (const { id } of await this.store.query<{ id: string }>(`SELECT id FROM ${USES_OF_RUNTIMES}`, [[runtimeId]])) {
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
