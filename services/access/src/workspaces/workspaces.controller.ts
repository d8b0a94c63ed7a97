import { Controller } from '@nestjs/common';
import { Handles } from '@retinue/bus';
import {
  causedBy,
  createWorkspace,
  diffWorkspaceRevisions,
  getWorkspace,
  listWorkspaceRevisions,
  listWorkspaces,
  rollBackWorkspace,
  updateWorkspace,
  type CreateWorkspace,
  type Empty,
  type InputOf,
  type InWorkspace,
  type Member,
  type Person,
  type UpdateWorkspace,
} from '@retinue/contracts';
import { claimId, Store } from '@retinue/store';
import { MemberRow } from './member.entity.js';
import { addWorkspace } from './new-workspace.js';
import { workspaceHistory } from './workspace-history.js';
import { seenAs, viewWorkspace } from './workspace-view.js';
import { WorkspaceRow } from './workspace.entity.js';

@Controller()
export class WorkspacesController {
  constructor(private readonly store: Store) {}

  @Handles(createWorkspace)
  async create(input: CreateWorkspace, actor: Person) {
    const { id } = claimId(input);
    await this.store.transaction((transaction) => addWorkspace(transaction, id, input, actor));
    return viewWorkspace(this.store, { workspace_id: id, role: 'owner' });
  }

  @Handles(listWorkspaces)
  async list(_: Empty, actor: Person) {
    const members = await this.store.manager.find(MemberRow, {
      where: { user_id: actor.user_id },
      relations: { workspace: true },
      order: { position: 'ASC' },
    });
    return { items: members.map(({ workspace, role }) => seenAs(role, workspace!)) };
  }

  @Handles(getWorkspace)
  get(_: InWorkspace, actor: Member) {
    return viewWorkspace(this.store, actor);
  }

  @Handles(updateWorkspace)
  async update({ workspace_id: id, base_revision, ...changes }: UpdateWorkspace, actor: Member) {
    const fields = Object.keys(changes);
    if (fields.length > 0) {
      await this.store.transaction(async (transaction) => {
        const { manager } = transaction;
        const locked = await manager.findOneOrFail(WorkspaceRow, {
          where: { id },
          lock: { mode: 'for_no_key_update' },
        });
        const edit = { author_id: actor.user_id, base_revision };
        const revision = await workspaceHistory.revise(transaction, locked, { ...locked, ...changes }, edit);
        await manager.update(WorkspaceRow, { id }, { ...changes, revision, updated_at: () => 'now()' });
        transaction.emit('workspace.updated', causedBy(actor), {
          fields,
          ...(changes.network && { network: changes.network }),
        });
      });
    }
    return viewWorkspace(this.store, actor);
  }

  @Handles(listWorkspaceRevisions)
  async listRevisions(input: InputOf<typeof listWorkspaceRevisions>, actor: Member) {
    return workspaceHistory.list(this.store, await viewWorkspace(this.store, actor), input);
  }

  @Handles(diffWorkspaceRevisions)
  async diff(input: InputOf<typeof diffWorkspaceRevisions>, actor: Member) {
    return workspaceHistory.diff(this.store, await viewWorkspace(this.store, actor), input);
  }

  @Handles(rollBackWorkspace)
  async rollBack({ revision, ...input }: InputOf<typeof rollBackWorkspace>, actor: Member) {
    const texts = await workspaceHistory.textsAt(this.store, await viewWorkspace(this.store, actor), revision);
    return this.update({ ...input, ...texts }, actor);
  }
}
