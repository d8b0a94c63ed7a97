import { Controller } from '@nestjs/common';
import { Answers, Handles } from '@retinue/bus';
import {
  DEFAULT_PAGE_SIZE,
  listMembers,
  manages,
  namePeople,
  removeMember,
  RetinueError,
  setMemberRole,
  toPage,
  type Member,
  type MemberRef,
  type PagedInWorkspace,
  type QueryInput,
  type Role,
  type SetMemberRole,
  type WorkspaceMember,
} from '@retinue/contracts';
import { Store, type Sql, type Transaction } from '@retinue/store';
import { Any, MoreThan, type FindOptionsWhere } from 'typeorm';
import { CredentialIssuer } from '../machines/credential-issuer.js';
import { UserRow } from '../people/user.entity.js';
import { MemberRow } from '../workspaces/member.entity.js';
import { WorkspaceRow } from '../workspaces/workspace.entity.js';
import { changeRole, dropMember, isLastOwner } from './memberships.js';

type MemberView = WorkspaceMember & { position: string };

async function findMembers({ manager }: Sql, where: FindOptionsWhere<MemberRow>, limit = 1): Promise<MemberView[]> {
  const members = await manager
    .createQueryBuilder(MemberRow, 'm')
    .innerJoin('m.user', 'u')
    .addSelect(['u.email', 'u.name'])
    .where(where)
    .orderBy('m.position')
    .limit(limit)
    .getMany();
  return members.map(({ user, ...member }) => ({ ...member, email: user!.email, name: user!.name }));
}

@Controller()
export class MembersController {
  constructor(
    private readonly store: Store,
    private readonly issuer: CredentialIssuer,
  ) {}

  @Handles(listMembers)
  async list({ workspace_id, cursor = '0', limit = DEFAULT_PAGE_SIZE }: PagedInWorkspace) {
    return toPage(await findMembers(this.store, { workspace_id, position: MoreThan(cursor) }, limit + 1), limit);
  }

  @Answers(namePeople)
  name({ user_ids }: QueryInput<typeof namePeople>) {
    return this.store.manager.find(UserRow, {
      select: { id: true, name: true, email: true },
      where: { id: Any(user_ids) },
    });
  }

  @Handles(setMemberRole)
  setRole({ user_id, role }: SetMemberRole, actor: Member) {
    return this.store.transaction(async (transaction) => {
      const member = await this.lockForChange(transaction, actor, user_id, role);
      await changeRole(transaction, member, role, actor);
      return { ...member, role };
    });
  }

  @Handles(removeMember)
  async remove({ user_id }: MemberRef, actor: Member) {
    if (!manages(actor, user_id))
      throw new RetinueError('forbidden', 'Only workspace owners and admins can remove someone else.');
    const removed = await this.store.transaction(async (transaction) => {
      const member = await this.lockForChange(transaction, actor, user_id);
      await dropMember(transaction, member, actor);
      return member;
    });
    await this.issuer.announceNewRevocations();
    return removed;
  }

  /** Locks the workspace, so that two owners cannot demote each other at the same moment. */
  private async lockForChange(
    transaction: Transaction,
    actor: Member,
    userId: string,
    newRole?: Role,
  ): Promise<MemberView> {
    const { workspace_id } = actor;
    await transaction.manager.findOne(WorkspaceRow, {
      where: { id: workspace_id },
      lock: { mode: 'for_no_key_update' },
    });
    const [member] = await findMembers(transaction, { workspace_id, user_id: userId });
    if (!member) throw new RetinueError('member_not_found', 'This workspace has no such member.');
    if ((member.role === 'owner' || newRole === 'owner') && actor.role !== 'owner') {
      throw new RetinueError('forbidden', 'Only owners can give or take the owner role.');
    }
    if (newRole !== 'owner' && (await isLastOwner(transaction, member))) {
      throw new RetinueError('last_owner', 'A workspace needs an owner. Make someone else one first.');
    }
    return member;
  }
}
