import { canonicalUrl, RetinueError, type Repository } from '@retinue/contracts';
import { derivedId, type Sql } from '@retinue/store';

export const urlKeyOf = (url: string): string => derivedId(canonicalUrl(url));

/** The URL is not repeated, as one that was never accepted may hold a secret. */
export const repositoryNotFound = () =>
  new RetinueError(
    'repository_not_found',
    'This workspace has no such repository. An admin can add it with "retinue repo add".',
  );

export async function repositoryAt(sql: Sql, workspaceId: string, url: string): Promise<Repository> {
  const [repository] = await sql.query<Repository>(
    'SELECT * FROM repositories WHERE workspace_id = $1 AND url_key = $2',
    [workspaceId, urlKeyOf(url)],
  );
  if (!repository) throw repositoryNotFound();
  return repository;
}
