import { posix } from 'node:path';
import { RetinueError } from '@retinue/contracts/errors';
import {
  findSkills,
  readSkillEntries,
  readSkillMarkdown,
  SKILL_LIMITS,
  type SkillBundle,
  type SkillEntry,
} from '@retinue/formats';
import { pMapIterable } from 'p-map';
import { badUrl } from './answers.js';
import type { GithubRepository } from './github.js';

const MAX_SKILLS_OPENED = 500;

/** skills.sh makes a slug of a name by changing only its case and punctuation. */
const bare = (name: string): string => name.toLowerCase().replaceAll(/[^a-z0-9]/g, '');
const folderName = ({ path }: SkillEntry): string => posix.basename(posix.dirname(path));
/** Repositories often keep copies of a skill in each tool's hidden folder; the plain one is the original. */
const distance = ({ path }: SkillEntry): number => path.split('/').length + (path.startsWith('.') ? 100 : 0);

async function firstNamed(slug: string, candidates: SkillEntry[]): Promise<SkillEntry | undefined> {
  const isNamed = async (entry: SkillEntry): Promise<boolean> => {
    const text = (await entry.read()).toString();
    try {
      return bare(readSkillMarkdown(text, folderName(entry)).name) === bare(slug);
    } catch (error) {
      // Another skill's broken SKILL.md is no reason to refuse this one.
      if (error instanceof RetinueError) return false;
      throw error;
    }
  };
  const opened = pMapIterable(candidates, async (entry) => (await isNamed(entry)) && entry, { concurrency: 8 });
  for await (const match of opened) if (match) return match;
  return undefined;
}

/** skills.sh indexes GitHub. It lists a skill by the name in its front matter, which need not be its folder's. */
export async function readListedSkill(repository: GithubRepository, slug: string): Promise<SkillBundle> {
  const { commit } = await repository.locate([]);
  const entries = await repository.list(commit, '');
  if (!entries) return repository.readSkill(commit, `skills/${slug}`);

  // A SKILL.md at the root would hide the others, which skills.sh lists as well.
  const paths = new Set([...findSkills(entries), ...findSkills(entries.filter(({ path }) => path.includes('/')))]);
  const skills = entries
    .filter(({ path, size }) => paths.has(path) && size <= SKILL_LIMITS.fileBytes)
    .toSorted((a, b) => distance(a) - distance(b));
  const likely = skills.filter((entry) => bare(folderName(entry)) === bare(slug));
  const found =
    (await firstNamed(slug, likely)) ?? (await firstNamed(slug, skills.slice(0, MAX_SKILLS_OPENED))) ?? likely[0];
  if (!found) throw badUrl('names a skill that was not found in its repository: give the URL of its folder on GitHub');
  const prefix = found.path.slice(0, found.path.lastIndexOf('/') + 1);
  return readSkillEntries(
    entries.filter(({ path }) => path.startsWith(prefix)),
    slug,
    'url',
  );
}
