import { Controller } from '@nestjs/common';
import { Handles } from '@retinue/bus';
import { causedBy, DeleteWorkspace, deleteWorkspace, RetinueError, type Member } from '@retinue/contracts';
import { Store } from '@retinue/store';
import { GrantRow } from '../grants/grant.entity.js';
import { CredentialIssuer } from '../machines/credential-issuer.js';
import { lockMachinesIn, unenrol } from '../machines/enrolments.js';
import { JoinTokenRow } from '../machines/join-token.entity.js';
import { MemberRow } from '../workspaces/member.entity.js';
import { workspaceHistory } from '../workspaces/workspace-history.js';
import { viewWorkspace } from '../workspaces/workspace-view.js';
import { WorkspaceRow } from '../workspaces/workspace.entity.js';
import { InvitationRow } from './invitation.entity.js';

@Controller()
export class WorkspaceDeletionController {
  constructor(
    private readonly store: Store,
    private readonly issuer: CredentialIssuer,
  ) {}

  /** This ends every way into the workspace. The other services delete their parts when they hear of it, but the audit log stays. */
  @Handles(deleteWorkspace)
  async delete({ workspace_id, confirm }: DeleteWorkspace, actor: Member) {
    if (actor.role !== 'owner') throw new RetinueError('forbidden', 'Only owners can delete a workspace.');
    const workspace = await viewWorkspace(this.store, actor);
    if (confirm !== workspace.slug) throw RetinueError.invalid('confirm', "must be the workspace's slug");
    await this.store.transaction(async (transaction) => {
      const { manager } = transaction;
      await manager.update(WorkspaceRow, { id: workspace_id }, { description: '', context: '' });
      await workspaceHistory.erase(transaction, workspace_id);
      for (const entity of [MemberRow, InvitationRow, JoinTokenRow, GrantRow])
        await manager.delete(entity, { workspace_id });
      await unenrol(transaction, await lockMachinesIn(transaction, workspace_id), causedBy(actor));
      transaction.emit('workspace.deleted', causedBy(actor), { slug: workspace.slug });
    });
    await this.issuer.announceNewRevocations();
    return workspace;
  }
}
