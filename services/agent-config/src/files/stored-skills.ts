import type { JsonObject } from '@retinue/contracts';
import { isClutter, type SkillBundle } from '@retinue/formats';
import type { Sql } from '@retinue/store';
import { readBlobs } from '../skills/blobs.js';
import type { StoredSkill } from './snapshot.queries.js';

/** What an operating system leaves in a folder is never read from one, so it is neither exported nor missed. */
export const ownFiles = ({ files }: StoredSkill): StoredSkill['files'] =>
  files.filter(({ path }) => !isClutter(path)).toSorted((a, b) => (a.path < b.path ? -1 : 1));

export async function bundleOf(sql: Sql, skill: StoredSkill): Promise<SkillBundle> {
  const { name, description, config, content_hash } = skill;
  const files = ownFiles(skill);
  const blobs = await readBlobs(sql, [content_hash, ...files.map(({ hash }) => hash)]);
  return {
    name,
    description,
    config: config as JsonObject,
    content: blobs.get(content_hash)!.toString(),
    files: files.map(({ path, executable, hash }) => ({ path, executable, content: blobs.get(hash)! })),
  };
}
