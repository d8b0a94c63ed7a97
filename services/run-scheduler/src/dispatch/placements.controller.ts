import { Controller } from '@nestjs/common';
import { Answers, Bus, OnEvent } from '@retinue/bus';
import {
  agentActivity,
  followPlacement,
  placeAgent,
  schedulerHandlers,
  type Agent,
  type DomainEvent,
  type QueryInput,
} from '@retinue/contracts';
import { Store } from '@retinue/store';
import { Placements } from './placements.js';

/** Keeps the scheduler and agent-config in step about where each agent works. */
@Controller()
export class PlacementsController {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly placements: Placements,
  ) {}

  @Answers(followPlacement)
  async follow(placement: QueryInput<typeof followPlacement>) {
    await this.placements.follow(placement, placement.actor);
    return null;
  }

  /** The agent is read as it is now, since it may have changed again. */
  @OnEvent(schedulerHandlers.followAgent)
  async followAgent({ workspace_id, details }: DomainEvent<'agent.updated' | 'agent.archived'>) {
    const placement = await this.bus.ask(placeAgent, { workspace_id, agent_id: details.agent_id });
    if (placement) await this.placements.follow(placement);
  }

  @OnEvent(schedulerHandlers.followWorkspace)
  async followWorkspace({ workspace_id, details }: DomainEvent<'workspace.updated'>) {
    if (details.network) await this.placements.followWorkspace(workspace_id);
  }

  @Answers(agentActivity)
  activity({ agents }: QueryInput<typeof agentActivity>) {
    return this.store.query<Pick<Agent, 'status' | 'runtime_mode' | 'running_tasks' | 'queued_tasks'>>(
      `SELECT coalesce(r.runtime_mode, '') AS runtime_mode, running_tasks,
         (SELECT count(*)::integer FROM tasks t WHERE t.agent_id = agent.id AND t.status = 'queued') AS queued_tasks, CASE
         WHEN running_tasks > 0 THEN 'working'
         WHEN r.id IS NOT NULL AND r.offline_since IS NULL THEN 'idle'
         WHEN r.id IS NOT NULL AND EXISTS (SELECT FROM runtimes WHERE id = ANY(fallback_ids) AND offline_since IS NULL) THEN 'idle'
         ELSE 'offline' END AS status
       FROM ROWS FROM (json_to_recordset($1::text::json) AS (agent_id uuid, runtime_id uuid, fallback_ids uuid[]))
         WITH ORDINALITY AS agent (id, runtime_id, fallback_ids, index)
       CROSS JOIN LATERAL (SELECT count(*)::integer AS running_tasks FROM tasks t
         WHERE t.agent_id = agent.id AND t.holds_slot AND t.completed_at IS NULL) running
       LEFT JOIN runtimes r ON r.id = agent.runtime_id ORDER BY index`,
      [JSON.stringify(agents)],
    );
  }
}
