import { RetinueError, type CreateWorkspace, type Person } from '@retinue/contracts';
import { insertIfNew, type Transaction } from '@retinue/store';
import { MemberRow } from './member.entity.js';
import { WorkspaceRow } from './workspace.entity.js';

/** The slug is empty for a name with no Latin letter or digit. */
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
  const issue_prefix = input.issue_prefix ?? slug.replaceAll('-', '').slice(0, 3).toUpperCase();
  if (!(await insertIfNew(transaction, WorkspaceRow, { id, name, slug, issue_prefix, description, context }))) {
    if (await transaction.manager.existsBy(WorkspaceRow, { id })) return;
    throw new RetinueError('workspace_slug_taken', `The slug "${slug}" is taken. Choose another.`);
  }
  await transaction.manager.insert(MemberRow, { workspace_id: id, user_id: actor.user_id, role: 'owner' });
  transaction.emit('workspace.created', { workspace_id: id, actor }, { name, slug });
}
