import type { Sql } from '@retinue/store';
import { SkillRow } from './skill.entity.js';

export type NamedSkill = Pick<SkillRow, 'id' | 'name' | 'description'>;

/** Getting or listing agents reads this much of their skills. */
export const namedSkills = (sql: Sql, workspaceId: string, ids: string[]): Promise<NamedSkill[]> =>
  sql.query('SELECT id, name, description FROM skills WHERE workspace_id = $1 AND id = ANY($2)', [workspaceId, ids]);

/** Marks the blobs that no skill or earlier revision uses, and deletes those marked some hours ago. Runs picked up before an edit need them until then. */
export async function collectUnusedBlobs(sql: Sql): Promise<void> {
  await sql.query(
    `UPDATE blobs b SET unused_since = CASE WHEN unused_since IS NULL THEN now() END
     WHERE (unused_since IS NOT NULL) = (
       EXISTS (SELECT FROM skill_files WHERE hash = b.hash)
       OR EXISTS (SELECT FROM skill_revisions WHERE replaced->>'hash' = b.hash)
       OR EXISTS (SELECT FROM skills WHERE hash = b.hash) OR EXISTS (SELECT FROM skills WHERE content_hash = b.hash))`,
  );
  await sql.query(
    `DELETE FROM blobs b WHERE unused_since < now() - interval '6 hours'
       AND NOT EXISTS (SELECT FROM skill_files WHERE hash = b.hash)
       AND NOT EXISTS (SELECT FROM skill_revisions WHERE replaced->>'hash' = b.hash)
       AND NOT EXISTS (SELECT FROM skills WHERE hash = b.hash) AND NOT EXISTS (SELECT FROM skills WHERE content_hash = b.hash)`,
  );
}
