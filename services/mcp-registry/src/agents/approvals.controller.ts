import { Controller } from '@nestjs/common';
import { Bus, Handles } from '@retinue/bus';
import {
  approveAssignment,
  causedBy,
  describeAgents,
  listWaitingAssignments,
  ownersOf,
  RetinueError,
  type ApproveAssignment,
  type AssignedServer,
  type InWorkspace,
  type Member,
  type WaitingAssignment,
} from '@retinue/contracts';
import { Store } from '@retinue/store';
import { Any } from 'typeorm';
import { needsApproval, waitsForApproval } from '../library/approvals.js';
import { AssignmentRow } from '../library/assignment.entity.js';
import { LibraryServerRow } from '../library/library-server.entity.js';
import { AgentGate } from './agent-gate.js';
import { assignedServers, findAssignments, notAssigned } from './agent-servers.js';

/** An admin decides on the assignments that would take credentials to a machine. */
@Controller()
export class ApprovalsController {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly gate: AgentGate,
  ) {}

  @Handles(listWaitingAssignments)
  async list({ workspace_id }: InWorkspace) {
    const servers = await this.store.manager.findBy(LibraryServerRow, { workspace_id });
    const rows = await findAssignments(this.store, {
      server_id: Any(servers.filter(needsApproval).map(({ id }) => id)),
    });
    if (rows.length === 0) return { items: [] };
    const described = await this.bus.ask(describeAgents, {
      workspace_id,
      agent_ids: rows.map(({ agent_id }) => agent_id),
    });
    const agents = new Map(described.map((agent) => [agent.agent_id, agent]));
    const runtimesOf = await this.gate.runtimesOf(workspace_id, described);
    const items = rows.flatMap((row): WaitingAssignment[] => {
      const agent = agents.get(row.agent_id);
      if (!agent || agent.archived) return [];
      const runtimes = runtimesOf(agent);
      if (runtimes.length === 0 || !waitsForApproval(row.server, row, ownersOf(runtimes))) return [];
      const runtime_names = runtimes.map(({ name }) => name);
      const { agent_id, server_id, server } = row;
      return [
        {
          agent_id,
          server_id,
          server_name: server.name,
          agent_name: agent.name,
          runtime_names,
          machine_owner_ids: ownersOf(runtimes),
        },
      ];
    });
    return { items };
  }

  @Handles(approveAssignment)
  async approve({ agent_id, server_id, machine_owner_ids: seen }: ApproveAssignment, actor: Member) {
    let items: AssignedServer[] = [];
    await this.gate.change(
      { agent_id, actor, adds: false, field: 'mcp_assignments' },
      async (transaction, { machineOwners }) => {
        if (machineOwners.length === 0)
          throw new RetinueError('agent_unbound', 'The agent has no runtime, so there is no machine to approve.');
        if (seen?.length && machineOwners.some((id) => !seen.includes(id)))
          throw new RetinueError(
            'revision_stale',
            "The agent has moved to someone else's machine meanwhile. Look again.",
          );
        items = await assignedServers(transaction, agent_id, machineOwners);
        const server = items.find(({ id }) => id === server_id);
        if (!server) throw notAssigned();
        if (!server.waits_for_approval) return false;
        server.waits_for_approval = false;
        const { approved_for } = await transaction.manager.findOneByOrFail(AssignmentRow, { agent_id, server_id });
        const everyone = [...new Set([...(approved_for ?? []), ...machineOwners])];
        await transaction.manager.update(AssignmentRow, { agent_id, server_id }, { approved_for: everyone });
        transaction.emit('agent.mcp_assignment_approved', causedBy(actor), {
          agent_id,
          server_id,
          machine_owner_ids: machineOwners,
        });
        return true;
      },
    );
    return { items };
  }
}
