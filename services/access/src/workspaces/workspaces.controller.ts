import { Controller } from '@nestjs/common';
import { Handles } from '@retinue/bus';
import {
  allowed,
  causedBy,
  createWorkspace,
  deleteWorkspace,
  getWorkspace,
  listWorkspaces,
  RetinueError,
  updateWorkspace,
  type CreateWorkspace,
  type DeleteWorkspace,
  type Empty,
  type InWorkspace,
  type Member,
  type Person,
  type Role,
  type UpdateWorkspace,
  type Workspace,
} from '@retinue/contracts';
import { claimId, Store } from '@retinue/store';
import { CredentialIssuer } from '../machines/credential-issuer.js';
import { ENROLLED, unenrol, type MachineRow } from '../machines/enrolments.js';
import { addWorkspace } from './new-workspace.js';
import { WorkspaceRow } from './workspaces.entities.js';

const actionsOf = (role: Role) => allowed({ administer: role !== 'member', own: role === 'owner' });

@Controller()
export class WorkspacesController {
  constructor(
    private readonly store: Store,
    private readonly issuer: CredentialIssuer,
  ) {}

  @Handles(createWorkspace)
  async create(input: CreateWorkspace, actor: Person) {
    const { id } = await claimId(this.store, createWorkspace, input, actor);
    await this.store.transaction((transaction) => addWorkspace(transaction, id, input, actor));
    return this.view({ workspace_id: id, role: 'owner' });
  }

  @Handles(listWorkspaces)
  async list(_: Empty, actor: Person) {
    const items = await this.store.query<Workspace>(
      'SELECT w.*, m.role FROM members m JOIN workspaces w ON w.id = m.workspace_id WHERE m.user_id = $1 ORDER BY m.position',
      [actor.user_id],
    );
    return { items: items.map((workspace) => ({ ...workspace, can: actionsOf(workspace.role) })) };
  }

  @Handles(getWorkspace)
  get(_: InWorkspace, actor: Member) {
    return this.view(actor);
  }

  @Handles(updateWorkspace)
  async update({ workspace_id: id, ...changes }: UpdateWorkspace, actor: Member) {
    const fields = Object.keys(changes);
    if (fields.length > 0) {
      await this.store.transaction(async (transaction) => {
        await transaction.manager.update(WorkspaceRow, { id }, { ...changes, updated_at: () => 'now()' });
        transaction.emit('workspace.updated', causedBy(actor), {
          fields,
          ...(changes.network && { network: changes.network }),
        });
      });
    }
    return this.view(actor);
  }

  /** The other services delete their parts when they hear of it. The audit log stays. */
  @Handles(deleteWorkspace)
  async delete({ workspace_id, confirm }: DeleteWorkspace, actor: Member) {
    if (actor.role !== 'owner') throw new RetinueError('forbidden', 'Only owners can delete a workspace.');
    const workspace = await this.view(actor);
    if (confirm !== workspace.slug) throw RetinueError.invalid('confirm', "must be the workspace's slug");
    await this.store.transaction(async (transaction) => {
      await transaction.manager.update(WorkspaceRow, { id: workspace_id }, { description: '', context: '' });
      for (const table of ['members', 'invitations', 'join_tokens', 'grants']) {
        await transaction.query(`DELETE FROM ${table} WHERE workspace_id = $1`, [workspace_id]);
      }
      await unenrol(
        transaction,
        await transaction.query<MachineRow>(`${ENROLLED} FOR UPDATE`, [workspace_id]),
        causedBy(actor),
      );
      transaction.emit('workspace.deleted', causedBy(actor), { slug: workspace.slug });
    });
    await this.issuer.announceNewRevocations();
    return workspace;
  }

  private async view({ workspace_id, role }: Pick<Member, 'workspace_id' | 'role'>): Promise<Workspace> {
    return Object.assign(await this.store.manager.findOneByOrFail(WorkspaceRow, { id: workspace_id }), {
      role,
      can: actionsOf(role),
    });
  }
}
