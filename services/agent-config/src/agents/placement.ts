import type { AgentPlacement } from '@retinue/contracts';
import { AgentRow } from './agent.entity.js';

/** Picks out what the scheduler needs to queue an agent's work. */
export const placementOf = (agent: AgentRow): Required<AgentPlacement> => ({
  agent_id: agent.id,
  workspace_id: agent.workspace_id,
  runtime_id: agent.runtime_id,
  fallback_runtimes: agent.fallback_runtimes,
  budget: agent.budget,
  network: agent.network,
  max_concurrent_tasks: agent.max_concurrent_tasks,
  revision: agent.revision,
  archived: agent.archived_at !== null,
});
