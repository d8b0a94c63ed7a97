import { RetinueError, type CreateWorkspace, type Person } from '@retinue/contracts';
import type { Transaction } from '@retinue/store';
import { MemberRow, WorkspaceRow } from './workspaces.entities.js';

/** Empty for a name with no Latin letter or digit. */
const slugOf = (name: string): string =>
  (
    name
      .normalize('NFKD')
      .replaceAll(/\p{M}/gu, '')
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? []
  )
    .join('-')
    .slice(0, 32)
    .replace(/-$/, '');

/** Does nothing if a workspace with this id exists already. */
export async function addWorkspace(
  transaction: Transaction,
  id: string,
  input: CreateWorkspace,
  actor: Person,
): Promise<void> {
  const { name, description = '', context = '' } = input;
  const slug = input.slug ?? (slugOf(name) || `workspace-${id.slice(0, 8)}`);
  const prefix = input.issue_prefix ?? slug.replaceAll('-', '').slice(0, 3).toUpperCase();
  const [created] = await transaction.query(
    `INSERT INTO workspaces (id, name, slug, issue_prefix, description, context) VALUES ($1, $2, $3, $4, $5, $6)
     ON CONFLICT DO NOTHING RETURNING id`,
    [id, name, slug, prefix, description, context],
  );
  if (!created) {
    if (await transaction.manager.existsBy(WorkspaceRow, { id })) return;
    throw new RetinueError('workspace_slug_taken', `The slug "${slug}" is taken. Choose another.`);
  }
  await transaction.manager.insert(MemberRow, { workspace_id: id, user_id: actor.user_id, role: 'owner' });
  transaction.emit('workspace.created', { workspace_id: id, actor }, { name, slug });
}
