import type { AgentPlacement, StartRun } from '@retinue/contracts';

/** Gives the columns of a scheduled agent that follow its placement. */
export function placementColumns(placement: AgentPlacement) {
  const { revision, runtime_id, fallback_runtimes = [], max_concurrent_tasks, budget, network } = placement;
  return {
    revision,
    runtime_id,
    // No fallback takes the place of a runtime that was deleted.
    fallback_ids: runtime_id ? fallback_runtimes.map((fallback) => fallback.runtime_id) : [],
    max_concurrent_tasks,
    budget: budget && Object.keys(budget).length > 0 ? budget : null,
    network: network ?? 'internet',
  };
}

export type AgentToSchedule = Pick<StartRun, 'placement' | 'owner_id' | 'hidden'>;

export const scheduledAgentOf = ({ placement, owner_id, hidden = false }: AgentToSchedule) => ({
  ...placementColumns(placement),
  agent_id: placement.agent_id,
  workspace_id: placement.workspace_id,
  owner_id,
  hidden,
});
