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
import { Store, type Transaction } from '@retinue/store';
import { needsApproval } from '../library/approvals.js';
import { AssignmentRow } from '../library/assignment.entity.js';
import { LibraryServerRow } from '../library/library-server.entity.js';
import { serverNotFound } from '../library/server-views.js';
import { AgentGate } from './agent-gate.js';
import { assignedServers, notAssigned } from './agent-servers.js';

type Change = 'assigned' | 'enabled' | 'disabled' | 'removed';

/** Makes a change to an assignment that exists, and says whether it differed. */
async function changeExisting(
  { manager }: Transaction,
  { agent_id, server_id, enabled }: AssignmentRow,
  change: Change,
): Promise<boolean> {
  if (change === 'assigned' || change === (enabled ? 'enabled' : 'disabled')) return false;
  if (change === 'removed') await manager.delete(AssignmentRow, { agent_id, server_id });
  else await manager.update(AssignmentRow, { agent_id, server_id }, { enabled: !enabled });
  return true;
}

/** An admin who assigns a server that takes no credentials anywhere has not agreed to a later one that does. */
const approvedBy = (actor: Member, server: LibraryServerRow, machineOwners: string[]): string[] =>
  isAdmin(actor) ? machineOwners.filter((id) => needsApproval(server) || id === actor.user_id) : [];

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
    change: Change,
    { workspace_id, agent_id, server_id, approve = true }: AssignServer,
    actor: Member,
  ) {
    const adds = change === 'assigned';
    let items: AssignedServer[] = [];
    await this.gate.change(
      { agent_id, actor, adds, field: 'mcp_assignments' },
      async (transaction, { machineOwners }) => {
        const { manager } = transaction;
        const server = await manager.findOne(LibraryServerRow, {
          where: { id: server_id, workspace_id },
          lock: { mode: 'for_key_share' },
        });
        if (!server) throw serverNotFound();
        const existing = await manager.findOneBy(AssignmentRow, { agent_id, server_id });
        if (!existing) {
          if (!adds) throw notAssigned();
          const approved_for = approve ? approvedBy(actor, server, machineOwners) : [];
          await manager.insert(AssignmentRow, { agent_id, server_id, approved_for });
        }
        const changed = !existing || (await changeExisting(transaction, existing, change));
        items = await assignedServers(transaction, agent_id, machineOwners);
        if (items.length > MAX_ASSIGNMENTS)
          throw RetinueError.invalid(
            'server_id',
            `would be one more than the ${MAX_ASSIGNMENTS} that an agent can have`,
          );
        if (changed) transaction.emit('agent.mcp_assignment_changed', causedBy(actor), { agent_id, server_id, change });
        return changed;
      },
    );
    return { items };
  }
}
