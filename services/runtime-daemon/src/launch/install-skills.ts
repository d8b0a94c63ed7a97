import { readdir, readFile } from 'node:fs/promises';
import { join, relative } from 'node:path';
import type { PlacedFiles } from '../sandbox/placed-files.js';
import type { CachedSkill } from './skill-cache.js';

export interface InstalledSkill {
  name: string;
  description: string;
  folder: string;
}

/** Tools want a skill's folder and its name to be the same short slug. */
function freeSlug(name: string, taken: Set<string>): string {
  const slug = (name.toLowerCase().match(/[a-z0-9]+/g) ?? ['skill']).join('-').slice(0, 50).replace(/-$/, '');
  let free = slug;
  for (let count = 1; taken.has(free); count += 1) free = `${slug}-retinue${count > 1 ? `-${count}` : ''}`;
  taken.add(free);
  return free;
}

/**
 * Copies skills into a directory, each under a name that none of the `others` has.
 * @param mayBeTracked The directory may lie in a repository, whose git is then told to ignore each folder whole.
 */
export async function installSkills(
  skills: CachedSkill[],
  { directory, others, mayBeTracked }: { directory: string; others: string[]; mayBeTracked: boolean },
  placed: PlacedFiles,
): Promise<InstalledSkill[]> {
  const { withSkillName } = await import('@retinue/formats');
  const taken = new Set(others.map((name) => name.toLowerCase()));
  const installed: InstalledSkill[] = [];
  for (const { name, description, files } of skills) {
    const slug = freeSlug(name, taken);
    const folder = join(directory, slug);
    if (mayBeTracked) placed.write(join(folder, '.gitignore'), '*\n');
    const markdown = await readFile(join(files, 'SKILL.md'), 'utf8');
    placed.write(join(folder, 'SKILL.md'), withSkillName(markdown, slug, description || name));
    for (const entry of await readdir(files, { recursive: true, withFileTypes: true })) {
      const source = join(entry.parentPath, entry.name);
      const path = relative(files, source);
      if (!entry.isFile() || (mayBeTracked && path === '.gitignore')) continue;
      if (path !== 'SKILL.md') await placed.copy(source, join(folder, path));
      if (mayBeTracked) placed.spareIfChanged(join(folder, path));
    }
    installed.push({ name: slug, description: description || name, folder });
  }
  return installed;
}
