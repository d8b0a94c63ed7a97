import type { Sql } from '@retinue/store';
import { AvatarRow } from '../avatars/avatar.entity.js';
import { SkillFileRow } from '../skills/skill-file.entity.js';
import { SkillRow } from '../skills/skill.entity.js';

export type StoredSkill = SkillRow & { files: Pick<SkillFileRow, 'path' | 'hash' | 'size' | 'executable'>[] };

/** One statement reads both, so that each skill's files are those of its hash. */
export const skillsWithFiles = (sql: Sql, workspaceId: string): Promise<StoredSkill[]> =>
  sql.query(
    `SELECT s.*, (
       SELECT coalesce(json_agg(f), '[]') FROM (SELECT path, hash, size, executable FROM skill_files WHERE skill_id = s.id) f
     ) AS files
     FROM skills s WHERE workspace_id = $1 ORDER BY name_key`,
    [workspaceId],
  );

type Measured = Pick<AvatarRow, 'id' | 'media_type'> & { hash: string; size: number };

/** Postgres hashes and measures the images, so that none has to be read here. */
export const measureAvatars = (sql: Sql, workspaceId: string, ids: string[]): Promise<Measured[]> =>
  sql.query(
    `SELECT id, media_type, encode(sha256(content), 'hex') AS hash, length(content) AS size
     FROM avatars WHERE workspace_id = $1 AND id = ANY($2)`,
    [workspaceId, ids],
  );
