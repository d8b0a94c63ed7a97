import { allowed, Workspace, type Member, type Role } from '@retinue/contracts';
import type { Sql } from '@retinue/store';
import { WorkspaceRow } from './workspace.entity.js';

export const seenAs = (role: Role, workspace: WorkspaceRow): Workspace => ({
  ...workspace,
  role,
  can: allowed({ administer: role !== 'member', own: role === 'owner' }),
});

export const viewWorkspace = async (
  { manager }: Sql,
  { workspace_id, role }: Pick<Member, 'workspace_id' | 'role'>,
): Promise<Workspace> => seenAs(role, await manager.findOneByOrFail(WorkspaceRow, { id: workspace_id }));
