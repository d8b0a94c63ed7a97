import { Controller } from '@nestjs/common';
import { Answers } from '@retinue/bus';
import {
  agentNotFound,
  causedBy,
  changeGrant,
  createGrant,
  dropGrants,
  RetinueError,
  type AgentAccess,
  type QueryInput,
} from '@retinue/contracts';
import { insertIfNew, Store, type Transaction } from '@retinue/store';
import { Any } from 'typeorm';
import { MemberRow } from '../workspaces/member.entity.js';
import { commonTo, isSame } from './access-rules.js';
import { GrantRow } from './grant.entity.js';

/** Holds the named members until the commit: a removal then waits, and erases the grant that it would have missed. */
async function lockMembers(transaction: Transaction, workspaceId: string, { member_ids }: AgentAccess): Promise<void> {
  if (member_ids.length === 0) return;
  const members = await transaction.manager.find(MemberRow, {
    where: { workspace_id: workspaceId, user_id: Any(member_ids) },
    lock: { mode: 'for_key_share' },
  });
  const stranger = member_ids.find((id) => !members.some(({ user_id }) => user_id === id));
  if (stranger)
    throw RetinueError.invalid('invocation_targets', `names ${stranger}, who is not a member of this workspace`);
}

/** Writes grants, as agent-config asks. */
@Controller()
export class GrantsController {
  constructor(private readonly store: Store) {}

  @Answers(createGrant)
  async create({ actor, agent_id, access }: QueryInput<typeof createGrant>) {
    await this.store.transaction(async (transaction) => {
      await lockMembers(transaction, actor.workspace_id, access);
      const { workspace_id, user_id: owner_id } = actor;
      await insertIfNew(transaction, GrantRow, { ...access, agent_id, workspace_id, owner_id });
    });
    return null;
  }

  @Answers(changeGrant)
  change({ actor, agent_id, access: wanted, only_narrow }: QueryInput<typeof changeGrant>) {
    return this.store.transaction(async (transaction) => {
      // Members are locked before the grant, as a removal locks them, or the two could deadlock.
      await lockMembers(transaction, actor.workspace_id, wanted);
      const grant = await transaction.manager.findOne(GrantRow, {
        where: { agent_id, workspace_id: actor.workspace_id },
        lock: { mode: 'pessimistic_write' },
      });
      if (!grant) throw agentNotFound();
      if (isSame(grant, wanted)) return { changed: false };
      if (grant.owner_id !== actor.user_id)
        throw new RetinueError('forbidden', "Only an agent's owner can change who may run it.");
      const access = only_narrow ? commonTo(grant, wanted) : wanted;
      if (isSame(grant, access)) return { changed: false };
      await transaction.manager.update(GrantRow, { agent_id }, access);
      transaction.emit('agent.access_changed', causedBy(actor), { agent_id, ...access });
      return { changed: true };
    });
  }

  @Answers(dropGrants)
  async drop({ agent_ids }: QueryInput<typeof dropGrants>) {
    await this.store.manager.delete(GrantRow, { agent_id: Any(agent_ids) });
    return null;
  }
}
