import { Injectable } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import { describeWorkspace, type Actor, type AgentPlacement } from '@retinue/contracts';
import { Store } from '@retinue/store';
import { LessThan } from 'typeorm';
import { RestrictedWorkspaceRow, ScheduledAgentRow } from '../runs/agents/agents.entity.js';
import { placementColumns } from '../runs/agents/placement.js';
import { Cancellations, RUNTIME_DELETED } from '../runs/cancellations.js';
import { WorkSignals } from '../runs/work-signals.js';

/** Keeps the scheduler's copies of what agent-config and access have decided about where agents work. */
@Injectable()
export class Placements {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly cancellations: Cancellations,
    private readonly signals: WorkSignals,
  ) {}

  /** Moves the agent's waiting work with it, or cancels its tasks if it can no longer run. */
  async follow(placement: AgentPlacement, actor?: Actor): Promise<void> {
    const { agent_id, archived, runtime_id, revision } = placement;
    // Placements can arrive out of order, so only a later revision replaces the stored one.
    const older = { agent_id, revision: LessThan(revision) };
    const { affected } = await this.store.manager.update(ScheduledAgentRow, older, placementColumns(placement));
    if (archived || !runtime_id) {
      // If a later revision is stored, the agent has been restored since, and its new tasks must stay.
      const error = archived ? 'The agent was archived.' : RUNTIME_DELETED;
      await this.cancellations.cancelAll({ agent_id, agent: { revision } }, { error, actor });
    } else if (affected) this.signals.emit('agentsChanged', { agent_ids: [agent_id] });
  }

  /** The owner decides who reads the agent's tasks, and which private runtimes it may use. */
  async followOwner(workspace_id: string, agent_id: string): Promise<void> {
    const asked = { workspace_id, user_id: null, user_ids: [], agent_ids: [agent_id] };
    const [grant] = (await this.bus.ask(describeWorkspace, asked)).grants;
    if (!grant) return;
    await this.store.manager.update(ScheduledAgentRow, { agent_id }, { owner_id: grant.owner_id });
    this.signals.emit('agentsChanged', { agent_ids: [agent_id] });
  }

  /** Notes whether the workspace requires a restricted network. */
  async followWorkspace(workspace_id: string): Promise<void> {
    await this.store.transaction(async (transaction) => {
      // Replicas take turns, so that an older answer is never stored over a newer one.
      await transaction.lock(`network.${workspace_id}`);
      const asked = { workspace_id, user_id: null, user_ids: [], agent_ids: [] };
      const { network } = await this.bus.ask(describeWorkspace, asked);
      if (network === 'restricted') await transaction.manager.save(RestrictedWorkspaceRow, { workspace_id });
      else await transaction.manager.delete(RestrictedWorkspaceRow, { workspace_id });
    });
    this.signals.emit('agentsChanged', { workspace_id });
  }
}
