/** Which of the machine's files and folders a sandboxed run sees of its tool's home. */
import { statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { expandPath, words, type MachineFiles, type SignIn, type ToolHome } from '@retinue/harnesses';
import { entriesOf } from '../system/paths.js';

const EVERY_TOOL_HAS = '*.md skills commands rules prompts hooks scripts';

/** Neither a wildcard nor a mention in the settings shows these. A backup holds the keys that its original had. */
const PAST_WORK =
  /session|history|conversation|transcript|memor(y|ies)|^\.?projects\b|\b(logs?|bak|backups?|old|orig)\b/i;

export const isPastWork = (path: string): boolean => path.split('/').some((name) => PAST_WORK.test(name));

export interface Entry {
  path: string;
  isDirectory: boolean;
}

export function entryAt(path: string): Entry | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats?.isFile() || stats?.isDirectory() ? { path, isDirectory: stats.isDirectory() } : undefined;
  } catch {
    // A path through a file, or one that the daemon may not look at, counts as missing.
    return undefined;
  }
}

/** The paths that a pattern stands for. Those with no wildcard need not exist. */
function matching(pattern: string): string[] {
  if (!pattern.includes('*')) return [pattern];
  const name = basename(pattern);
  const wanted = new RegExp(`^${name.replaceAll(/[^\w*]/g, '\\$&').replaceAll('*', '.*')}$`);
  return matching(dirname(pattern)).flatMap((parent) =>
    (name.includes('*') ? entriesOf(parent).filter((found) => wanted.test(found) && !isPastWork(found)) : [name]).map(
      (found) => join(parent, found),
    ),
  );
}

/** The sign-ins that each file holds, by its path. */
export function signInsOf({ signIns = [] }: ToolHome, source: string, env: Record<string, string>) {
  const files = new Map<string, SignIn[]>();
  for (const signIn of signIns)
    for (const path of matching(resolve(source, expandPath(signIn.file, env))))
      files.set(path, [...(files.get(path) ?? []), signIn]);
  return files;
}

/** @param source The tool's home that is in use. */
export function declaredEntries(home: ToolHome, source: string, machine: MachineFiles): Entry[] {
  const inHome = [...words(`${EVERY_TOOL_HAS} ${home.shows}`), home.skills ?? 'skills'];
  const beside = ['~/.agents/skills', ...(home.beside?.(machine) ?? [])]
    .map((path = '') => expandPath(path, machine.env))
    .filter((path) => isAbsolute(path));
  const patterns = [...inHome, ...beside].map((path) => resolve(source, path));
  return [...new Set(patterns.flatMap(matching))].flatMap((path) => entryAt(path) ?? []);
}
