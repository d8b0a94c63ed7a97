import { posix } from 'node:path';
import { RetinueError } from '@retinue/contracts/errors';
import pMap from 'p-map';
import type { SkillEntry } from './skill-entry.js';
import { withLinksCopied } from './skill-links.js';
import { decodeSkillMarkdown } from './skill-markdown.js';
import {
  assertFileCount,
  assertSizesFit,
  isSkillFile,
  leavesFolder,
  MAX_PATH_DEPTH,
  pathProblem,
  segmentsOf,
  SKILL_FILE,
  type SkillBundle,
} from './skill.js';
import { quoted } from './text.js';

const CLUTTER = /(?:^|\/)(?:(?:__MACOSX|\.DS_Store|\.git)(?:\/|$)|\._)/i;
const MAX_ENTRIES = 50_000;
const MAX_ENTRY_PATH = 1024;
const CONCURRENT_READS = 16;
const SKILLS_LISTED = 20;

export const isClutter = (path: string): boolean => CLUTTER.test(path);

/** Gathers a listing, and stops one that would go on and on. */
export async function collectEntries(listing: AsyncIterable<SkillEntry>, field: string): Promise<SkillEntry[]> {
  const entries: SkillEntry[] = [];
  for await (const entry of listing) {
    if (entries.push(entry) > MAX_ENTRIES)
      throw RetinueError.invalid(field, `has over ${MAX_ENTRIES} files: give the skill's own folder`);
  }
  return entries;
}

/** The path of each skill's SKILL.md. One inside another skill's folder is only a file of that skill. */
export function findSkills(entries: SkillEntry[]): string[] {
  const named = entries.filter(({ path }) => !isClutter(path) && isSkillFile(posix.basename(path)));
  const files = named.filter(({ kind }) => kind === 'file');
  const candidates = named.filter(({ kind, path }) => kind === 'file' || files.length === 0 || !path.includes('/'));
  const byFolder = new Map(candidates.map(({ path }) => [posix.dirname(path), path]));
  const hasSkillAbove = (folder: string): boolean =>
    folder !== '.' && (byFolder.has(posix.dirname(folder)) || hasSkillAbove(posix.dirname(folder)));
  return [...byFolder].flatMap(([folder, path]) => (hasSkillAbove(folder) ? [] : [path])).toSorted();
}

function onlySkill(entries: SkillEntry[], field: string): string {
  const skills = findSkills(entries);
  if (skills.length === 0) throw RetinueError.invalid(field, `has no ${SKILL_FILE}`);
  if (skills.length === 1) return skills[0]!;
  const listed = skills.slice(0, SKILLS_LISTED).map((path) => quoted(posix.dirname(path)));
  if (skills.length > SKILLS_LISTED) listed.push('…');
  throw RetinueError.invalid(field, `holds ${skills.length} skills; import one at a time: ${listed.join(', ')}`);
}

function tidied(listing: SkillEntry[], field: string): SkillEntry[] {
  return listing.flatMap((entry) => {
    const path = segmentsOf(entry.path).join('/');
    if (leavesFolder(entry.path))
      throw RetinueError.invalid(field, `has a path, ${quoted(entry.path)}, that leaves the skill's folder`);
    if (path.length > MAX_ENTRY_PATH || path.split('/').length > MAX_PATH_DEPTH)
      throw RetinueError.invalid(field, `has a path, ${quoted(path)}, that is too long`);
    return isClutter(path) ? [] : [{ ...entry, path }];
  });
}

/** Finds the one skill in a listing. Limits apply to its folder alone, and are checked before any file is read. */
export async function readSkillEntries(
  listing: SkillEntry[],
  fallbackName: string,
  field: string,
): Promise<SkillBundle> {
  const entries = tidied(listing, field);
  const skillFile = onlySkill(entries, field);
  const markdownName = posix.basename(skillFile);
  const prefix = skillFile.slice(0, -markdownName.length);
  const inFolder = entries
    .filter(({ path }) => path.startsWith(prefix))
    .map((entry) => ({ ...entry, path: entry.path.slice(prefix.length) }));
  assertFileCount(inFolder.length - 1, field);

  const copies = await withLinksCopied(inFolder, field);
  const special = copies.find(({ kind }) => kind !== 'file');
  if (special) throw RetinueError.invalid(field, `has ${quoted(special.path)}, which is not an ordinary file`);
  const markdown = copies.find(({ path }) => path === markdownName);
  if (!markdown) throw RetinueError.invalid(field, `has no ${SKILL_FILE}`);
  const files = copies.filter((entry) => entry !== markdown).toSorted((a, b) => (a.path < b.path ? -1 : 1));
  for (const { path } of files) {
    const problem = pathProblem(path);
    if (problem) throw RetinueError.invalid(field, `has a path, ${quoted(path)}, that ${problem}`);
  }
  assertSizesFit(markdown.size, files, field);

  return {
    ...decodeSkillMarkdown(await markdown.read(), posix.basename(prefix) || fallbackName, field),
    files: await pMap(
      files,
      async (file) => ({ path: file.path, content: await file.read(), executable: file.executable }),
      { concurrency: CONCURRENT_READS },
    ),
  };
}
