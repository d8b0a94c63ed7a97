import { Controller } from '@nestjs/common';
import { Handles } from '@retinue/bus';
import {
  agentNotFound,
  causedBy,
  RetinueError,
  setAgentOwner,
  type Member,
  type SetAgentOwner,
} from '@retinue/contracts';
import { Store } from '@retinue/store';
import { MemberRow } from '../workspaces/member.entity.js';
import { ONLY_OWNER } from './access-rules.js';
import { GrantRow } from './grant.entity.js';

@Controller()
export class OwnersController {
  constructor(private readonly store: Store) {}

  /** Access starts again, because those whom the former owner let in would now be spending the new one's credentials. */
  @Handles(setAgentOwner)
  set({ workspace_id, agent_id, owner_id }: SetAgentOwner, actor: Member) {
    return this.store.transaction(async (transaction) => {
      const { manager } = transaction;
      // The member is locked before the grant, as a removal locks them, or the two could deadlock.
      const heir = await manager.findOne(MemberRow, {
        where: { workspace_id, user_id: owner_id },
        lock: { mode: 'for_key_share' },
      });
      const grant = await manager.findOne(GrantRow, {
        where: { workspace_id, agent_id },
        lock: { mode: 'pessimistic_write' },
      });
      if (!grant) throw agentNotFound();
      if (!heir) throw new RetinueError('member_not_found', 'The new owner must be a member of this workspace.');
      const { owner_id: former_owner_id } = grant;
      if (former_owner_id === owner_id) return { agent_id, owner_id };
      if (await manager.existsBy(MemberRow, { workspace_id, user_id: former_owner_id }))
        throw new RetinueError('forbidden', 'An agent gets a new owner only after its owner has left the workspace.');
      await manager.update(GrantRow, { agent_id }, { ...ONLY_OWNER, owner_id });
      transaction.emit('agent.owner_changed', causedBy(actor), { agent_id, owner_id, former_owner_id });
      transaction.emit('agent.access_changed', causedBy(actor), { agent_id, ...ONLY_OWNER });
      return { agent_id, owner_id };
    });
  }
}
