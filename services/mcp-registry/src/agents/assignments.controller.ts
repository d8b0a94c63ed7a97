import { Controller } from '@nestjs/common';
import { Handles } from '@retinue/bus';
import {
  assignServer,
  causedBy,
  isAdmin,
  listAssignedServers,
  MAX_ASSIGNMENTS,
  RetinueError,
  switchAssignment,
  unassignServer,
  type AgentRef,
  type AssignedServer,
  type AssignmentRef,
  type AssignServer,
  type Member,
  type SwitchAssignment,
} from '@retinue/contracts';
import { Store } from '@retinue/store';
import { serverNotFound } from '../library/library.controller.js';
import { AgentGate } from './agent-gate.js';
import { assignedServers, notAssigned } from './agent-servers.js';
import { APPROVE, NEEDS_APPROVAL } from './approvals.js';

/** Each takes the agent as $1 and the server as $2, and returns a row if it changed one. */
const CHANGES = {
  assigned: 'INSERT INTO assignments (agent_id, server_id) VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING 1',
  enabled: 'UPDATE assignments SET enabled = true WHERE agent_id = $1 AND server_id = $2 AND NOT enabled RETURNING 1',
  disabled: 'UPDATE assignments SET enabled = false WHERE agent_id = $1 AND server_id = $2 AND enabled RETURNING 1',
  removed: 'DELETE FROM assignments WHERE agent_id = $1 AND server_id = $2 RETURNING 1',
};

/** Assignments say which library servers an agent has. */
@Controller()
export class AssignmentsController {
  constructor(
    private readonly store: Store,
    private readonly gate: AgentGate,
  ) {}

  @Handles(listAssignedServers)
  async list({ agent_id }: AgentRef, actor: Member) {
    const { machineOwners } = await this.gate.reach(agent_id, actor);
    return { items: await assignedServers(this.store, agent_id, machineOwners) };
  }

  @Handles(assignServer)
  assign(input: AssignServer, actor: Member) {
    return this.apply('assigned', input, actor);
  }

  @Handles(switchAssignment)
  switch(input: SwitchAssignment, actor: Member) {
    return this.apply(input.enabled ? 'enabled' : 'disabled', input, actor);
  }

  @Handles(unassignServer)
  unassign(input: AssignmentRef, actor: Member) {
    return this.apply('removed', input, actor);
  }

  private async apply(
    change: keyof typeof CHANGES,
    { workspace_id, agent_id, server_id, approve = true }: AssignServer,
    actor: Member,
  ) {
    const adds = change === 'assigned';
    let items: AssignedServer[] = [];
    await this.gate.change(
      { agent_id, actor, adds, field: 'mcp_assignments' },
      async (transaction, { machineOwners }) => {
        const [server] = await transaction.query<{ assigned: boolean; needs_approval: boolean }>(
          `SELECT EXISTS (SELECT FROM assignments WHERE server_id = $1 AND agent_id = $3) AS assigned,
           ${NEEDS_APPROVAL} AS needs_approval
         FROM library_servers s WHERE id = $1 AND workspace_id = $2 FOR KEY SHARE`,
          [server_id, workspace_id, agent_id],
        );
        if (!server) throw serverNotFound();
        if (!adds && !server.assigned) throw notAssigned();
        const [changed] = await transaction.query(CHANGES[change], [agent_id, server_id]);
        if (adds && changed && approve && isAdmin(actor)) {
          // An admin who assigns a server that takes no credentials anywhere has not agreed to a later one that does.
          const trusted = machineOwners.filter((id) => server.needs_approval || id === actor.user_id);
          await transaction.query(APPROVE, [agent_id, server_id, trusted]);
        }
        items = await assignedServers(transaction, agent_id, machineOwners);
        if (items.length > MAX_ASSIGNMENTS)
          throw RetinueError.invalid(
            'server_id',
            `would be one more than the ${MAX_ASSIGNMENTS} that an agent can have`,
          );
        if (changed) transaction.emit('agent.mcp_assignment_changed', causedBy(actor), { agent_id, server_id, change });
        return changed !== undefined;
      },
    );
    return { items };
  }
}
