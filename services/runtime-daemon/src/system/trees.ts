/**
 * Whole directory trees, through the system's own programs. Those follow no link, manage any depth, and leave the
 * daemon's thread free.
 */
import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { delimiter, dirname } from 'node:path';
import { execa } from 'execa';

const system = execa({
  env: { PATH: ['/usr/bin', '/bin', process.env.PATH].join(delimiter), LC_ALL: 'C' },
  extendEnv: false,
  stdin: 'ignore',
});

export async function removeTree(path: string, cancelSignal?: AbortSignal): Promise<void> {
  const run = system({ cancelSignal });
  if (!existsSync(path) || !(await run('rm', ['-rf', path], { reject: false, stderr: 'ignore' })).failed) return;
  // Go's module cache, for one, is read-only. Files keep their modes, as a hard link shares its mode with one outside.
  await run('find', [path, '-type', 'd', '!', '-perm', '-700', '-exec', 'chmod', 'u+rwx', '{}', ';']);
  await run('rm', ['-rf', path]);
}

/** Some caches hold an empty file named `.git`, which is no repository. */
export async function repositoriesIn(path: string): Promise<string[]> {
  if (!existsSync(path) || (await readdir(path)).length === 0) return [];
  const { stdout } = await system('find', [path, '-name', '.git', '-prune', '!', '-empty', '-print0']);
  return stdout.split('\0').filter(Boolean).map(dirname);
}

/** Finds a file that is not empty, outside these folders and anything whose name fits one of these patterns. */
export async function firstFileIn(
  path: string,
  except: { names: string[]; folders: string[] },
): Promise<string | undefined> {
  if (!existsSync(path) || (await readdir(path)).length === 0) return undefined;
  const tests = [
    ...except.names.map((name) => ['-name', name]),
    ...except.folders.map((folder) => ['-samefile', folder]),
  ];
  const passedOver = tests.flatMap((test) => [...test, '-prune', '-o']);
  const { stdout } = await system('find', [path, ...passedOver, '-type', 'f', '!', '-empty', '-print', '-quit']);
  return stdout || undefined;
}

/** Files come and go while it counts, so it counts what it can. */
export async function bytesOf(paths: string[]): Promise<Map<string, number>> {
  const { stdout } = await system('du', ['-sk', ...paths], { reject: false, stderr: 'ignore' });
  return new Map([...stdout.matchAll(/^(\d+)\t(.*)$/gm)].map(([, kib, path]) => [path!, Number(kib) * 1024]));
}
