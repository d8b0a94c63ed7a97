import { posix } from 'node:path';
import { RetinueError } from '@retinue/contracts/errors';
import type { SkillEntry } from './skill-entry.js';
import { assertFileCount, isAbsolutePath, MAX_PATH_DEPTH, segmentsOf } from './skill.js';
import { quoted } from './text.js';

const MAX_HOPS = 8;
const MAX_TARGET_BYTES = 1024;

/** Replaces each link with a copy of the file or folder it points at, so that no link is ever stored or written. */
export async function withLinksCopied(entries: SkillEntry[], field: string): Promise<SkillEntry[]> {
  const refuse = (link: string, problem: string) =>
    RetinueError.invalid(field, `has a link, ${quoted(link)}, that ${problem}`);
  const LEAVES = "leaves the skill's folder";

  const targets = new Map<string, string>();
  for (const link of entries.filter(({ kind }) => kind === 'link')) {
    if (link.size > MAX_TARGET_BYTES) throw refuse(link.path, 'points at nothing');
    const target = (await link.read()).toString();
    if (isAbsolutePath(target)) throw refuse(link.path, LEAVES);
    targets.set(link.path, target);
  }

  /** Follows a link one name at a time, as a file system does: `..` after another link is not undone by spelling. */
  function resolve(link: string): string {
    const pending = segmentsOf(link).toReversed();
    const reached: string[] = [];
    for (let hops = 0; pending.length > 0;) {
      const name = pending.pop()!;
      if (name === '..') {
        if (reached.pop() === undefined) throw refuse(link, LEAVES);
        continue;
      }
      if (reached.length > MAX_PATH_DEPTH) throw refuse(link, 'points at nothing');
      const target = targets.get([...reached, name].join('/'));
      if (target === undefined) reached.push(name);
      else if (++hops > MAX_HOPS) throw refuse(link, 'loops');
      else pending.push(...segmentsOf(target).toReversed());
    }
    return reached.join('/');
  }

  const resolved = new Map([...targets.keys()].map((link) => [link, resolve(link)]));
  const copies: SkillEntry[] = [];
  function copy(entry: SkillEntry, path: string, via: string[]): void {
    if (entry.kind !== 'link') {
      // SKILL.md is among the copies, and is not counted.
      assertFileCount(copies.length, field);
      copies.push({ ...entry, path });
      return;
    }
    const target = resolved.get(entry.path)!;
    if (target === '' || via.includes(entry.path) || via.length > MAX_HOPS) throw refuse(entry.path, 'loops');
    const reached = entries.filter((other) => other.path === target || other.path.startsWith(`${target}/`));
    if (reached.length === 0) throw refuse(entry.path, 'points at nothing');
    for (const other of reached) copy(other, posix.join(path, other.path.slice(target.length)), [...via, entry.path]);
  }
  for (const entry of entries) copy(entry, entry.path, []);
  return copies;
}
