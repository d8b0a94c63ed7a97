import { Controller } from '@nestjs/common';
import { Handles } from '@retinue/bus';
import {
  causedBy,
  DEFAULT_PAGE_SIZE,
  listMembers,
  manages,
  removeMember,
  RetinueError,
  setMemberRole,
  toPage,
  type Member,
  type MemberRef,
  type PagedInWorkspace,
  type Role,
  type SetMemberRole,
  type WorkspaceMember,
} from '@retinue/contracts';
import { Store, type Transaction } from '@retinue/store';
import { CredentialIssuer } from '../machines/credential-issuer.js';
import { ENROLLED, unenrol, type MachineRow } from '../machines/enrolments.js';
import { MemberRow } from './workspaces.entities.js';

type MemberView = WorkspaceMember & { position: string };

const MEMBERS = 'SELECT m.*, u.email, u.name FROM members m JOIN users u ON u.id = m.user_id WHERE m.workspace_id = $1';

/** Someone who is no longer an admin must not keep a way in through what they issued as one. */
async function withdrawCodesOf(transaction: Transaction, { workspace_id, user_id }: MemberView): Promise<void> {
  await transaction.query('DELETE FROM invitations WHERE workspace_id = $1 AND invited_by = $2', [
    workspace_id,
    user_id,
  ]);
  await transaction.query('DELETE FROM join_tokens WHERE workspace_id = $1 AND created_by = $2', [
    workspace_id,
    user_id,
  ]);
}

@Controller()
export class MembersController {
  constructor(
    private readonly store: Store,
    private readonly issuer: CredentialIssuer,
  ) {}

  @Handles(listMembers)
  async list({ workspace_id, cursor = '0', limit = DEFAULT_PAGE_SIZE }: PagedInWorkspace) {
    const rows = await this.store.query<MemberView>(`${MEMBERS} AND m.position > $2 ORDER BY m.position LIMIT $3`, [
      workspace_id,
      cursor,
      limit + 1,
    ]);
    return toPage(rows, limit);
  }

  @Handles(setMemberRole)
  setRole({ workspace_id, user_id, role }: SetMemberRole, actor: Member) {
    return this.store.transaction(async (transaction) => {
      const member = await this.lockForChange(transaction, actor, user_id, role);
      if (member.role !== role) {
        await transaction.manager.update(MemberRow, { workspace_id, user_id }, { role });
        transaction.emit('member.role_changed', causedBy(actor), { user_id, from: member.role, to: role });
      }
      if (role === 'member') await withdrawCodesOf(transaction, member);
      return { ...member, role };
    });
  }

  @Handles(removeMember)
  async remove({ workspace_id, user_id }: MemberRef, actor: Member) {
    if (!manages(actor, user_id))
      throw new RetinueError('forbidden', 'Only workspace owners and admins can remove someone else.');
    const removed = await this.store.transaction(async (transaction) => {
      const member = await this.lockForChange(transaction, actor, user_id);
      await transaction.manager.delete(MemberRow, { workspace_id, user_id });
      await withdrawCodesOf(transaction, member);
      // Erased, so that joining again brings none of them back.
      await transaction.query(
        'UPDATE grants SET member_ids = array_remove(member_ids, $2) WHERE workspace_id = $1 AND $2 = ANY(member_ids)',
        [workspace_id, user_id],
      );
      await unenrol(
        transaction,
        await transaction.query<MachineRow>(`${ENROLLED} AND m.namespace = $2 FOR UPDATE`, [workspace_id, user_id]),
        actor,
      );
      transaction.emit('member.removed', causedBy(actor), { user_id });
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
    await transaction.query('SELECT FROM workspaces WHERE id = $1 FOR NO KEY UPDATE', [workspace_id]);
    const [member] = await transaction.query<MemberView>(`${MEMBERS} AND m.user_id = $2`, [workspace_id, userId]);
    if (!member) throw new RetinueError('member_not_found', 'This workspace has no such member.');
    if ((member.role === 'owner' || newRole === 'owner') && actor.role !== 'owner') {
      throw new RetinueError('forbidden', 'Only owners can give or take the owner role.');
    }
    const losesOwner = member.role === 'owner' && newRole !== 'owner';
    if (losesOwner && (await transaction.manager.countBy(MemberRow, { workspace_id, role: 'owner' })) === 1) {
      throw new RetinueError('last_owner', 'A workspace needs an owner. Make someone else one first.');
    }
    return member;
  }
}
