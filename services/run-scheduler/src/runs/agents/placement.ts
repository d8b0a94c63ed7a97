import type { AgentPlacement } from '@retinue/contracts';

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
