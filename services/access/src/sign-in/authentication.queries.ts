import type { Role } from '@retinue/contracts';
import type { Sql } from '@retinue/store';

export interface Presented {
  hash: Buffer;
  workspace_id: string | null;
  /** A workspace can also be named by its slug, or by the first four or more characters of its id. */
  workspace_name: string | null;
}

export interface TokenHolder {
  token_id: string;
  user_id: string;
  /** The id is null unless the person is a member of the workspace that was named. */
  workspace_id: string | null;
  role: Role;
}

/** Every request starts here. Returns the holder of each token, in order, or nothing for one that is not valid. */
export async function holdersOf(sql: Sql, presented: Presented[]): Promise<(TokenHolder | undefined)[]> {
  const rows = await sql.query<TokenHolder & { index: number }>(
    `SELECT asked.index::integer - 1 AS index, t.id AS token_id, t.user_id, m.workspace_id, m.role
     FROM unnest($1::bytea[], $2::uuid[], $3::text[]) WITH ORDINALITY AS asked (hash, workspace_id, name, index)
     JOIN tokens t ON t.hash = asked.hash AND (t.expires_at IS NULL OR t.expires_at > now())
     LEFT JOIN members m ON m.user_id = t.user_id AND m.workspace_id = coalesce(
       asked.workspace_id,
       (SELECT id FROM workspaces WHERE slug = asked.name),
       (SELECT min(workspace_id::text)::uuid FROM members
        WHERE user_id = t.user_id AND length(asked.name) >= 4 AND starts_with(workspace_id::text, asked.name)
        HAVING count(*) = 1))`,
    [
      presented.map(({ hash }) => hash),
      presented.map(({ workspace_id }) => workspace_id),
      presented.map(({ workspace_name }) => workspace_name),
    ],
  );
  const byIndex = new Map(rows.map((row) => [row.index, row]));
  return presented.map((_, index) => byIndex.get(index));
}
