import { EventEmitter } from 'node:events';
import { Injectable } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import { describeWorkspace, type Actor, type AgentPlacement } from '@retinue/contracts';
import { Store } from '@retinue/store';
import { reroute } from '../fallbacks/choices.js';
import { Cancellations } from '../tasks/cancellations.js';
import { runtimeIdsOf, updatePlacement } from './scheduled-agents.js';

export const RUNTIME_DELETED = "The agent's runtime was deleted.";

/** `placed` names the machine that may now have work to take: the agent moved there, or its cap was raised. */
@Injectable()
export class Placements extends EventEmitter<{ placed: [machineId: string | null] }> {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly cancellations: Cancellations,
  ) {
    super();
  }

  async follow(placement: AgentPlacement, actor?: Actor): Promise<void> {
    const { agent_id, archived, runtime_id, revision } = placement;
    const current = await updatePlacement(this.store, placement);
    const machineId = (runtimeIdsOf(placement) && (await reroute(this.store, agent_id))) ?? current;
    if (!archived && runtime_id) return void this.emit('placed', machineId);
    // If the scheduler has seen a later revision, the agent has been restored since, and its new tasks must stay.
    await this.cancellations.cancel(
      ['t.agent_id = $1 AND (SELECT revision FROM lanes WHERE agent_id = $1) = $2', [agent_id, revision]],
      {
        error: archived ? 'The agent was archived.' : RUNTIME_DELETED,
        actor,
      },
    );
  }

  /** Notes whether the workspace requires a restricted network. Work that this releases is found by the repair of queues. */
  async followWorkspace(workspace_id: string): Promise<void> {
    await this.store.transaction(async (transaction) => {
      // Replicas go one at a time, so that an older answer is never stored over a newer one.
      await transaction.lock(`network.${workspace_id}`);
      const { network } = await this.bus.ask(describeWorkspace, {
        workspace_id,
        user_id: null,
        user_ids: [],
        agent_ids: [],
      });
      await transaction.query(
        network === 'restricted'
          ? 'INSERT INTO restricted_workspaces VALUES ($1) ON CONFLICT DO NOTHING'
          : 'DELETE FROM restricted_workspaces WHERE workspace_id = $1',
        [workspace_id],
      );
    });
  }
}
