import { Controller } from '@nestjs/common';
import { Answers, Bus, OnEvent } from '@retinue/bus';
import { followPlacement, placeAgent, schedulerHandlers, type DomainEvent, type QueryInput } from '@retinue/contracts';
import { WorkSignals } from '../runs/work-signals.js';
import { Placements } from './placements.js';

/** Hears of the changes to agents, workspaces, runtimes and budgets that can move or release waiting work. */
@Controller()
export class ReactionsController {
  constructor(
    private readonly bus: Bus,
    private readonly placements: Placements,
    private readonly signals: WorkSignals,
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

  @OnEvent(schedulerHandlers.followOwner)
  followOwner({ workspace_id, details }: DomainEvent<'agent.owner_changed'>) {
    return this.placements.followOwner(workspace_id, details.agent_id);
  }

  @OnEvent(schedulerHandlers.followWorkspace)
  async followWorkspace({ workspace_id, details }: DomainEvent<'workspace.updated'>) {
    if (details.network) await this.placements.followWorkspace(workspace_id);
  }

  /** A runtime or a budget of the workspace has changed, so `admit` may now answer differently for its agents. */
  @OnEvent(schedulerHandlers.reconsiderWaitingWork)
  reconsider({ workspace_id, details }: DomainEvent) {
    // The machines of a large fleet come and go often, and each concerns only the agents that list its runtimes.
    const { runtime_ids } = details as { runtime_ids?: string[] };
    this.signals.emit('agentsChanged', { workspace_id, runtime_ids });
    return Promise.resolve();
  }
}
