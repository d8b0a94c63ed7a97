/**
 * Whole directory trees, through the system's own programs. Those follow no link, manage any depth, and leave the
 * daemon's thread free.
 */
import { delimiter } from 'node:path';
import { execa } from 'execa';

const system = execa({
  env: { PATH: ['/usr/bin', '/bin', process.env.PATH].join(delimiter), LC_ALL: 'C' },
  extendEnv: false,
  stdin: 'ignore',
});

export async function removeTree(path: string): Promise<void> {
  if (!(await system('rm', ['-rf', path], { reject: false, stderr: 'ignore' })).failed) return;
  // Go's module cache, for one, is read-only. Files keep their modes, as a hard link shares its mode with one outside.
  await system('find', [path, '-type', 'd', '!', '-perm', '-700', '-exec', 'chmod', 'u+rwx', '{}', ';']);
  await system('rm', ['-rf', path]);
}
