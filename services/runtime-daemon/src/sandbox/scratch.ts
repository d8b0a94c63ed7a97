import { chmodSync, existsSync, mkdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Sandbox } from './sandbox.js';

/**
 * A process's short-lived files lie apart from the conversation's, under the id of the task that started it.
 * The name is short, because programs put sockets in `TMPDIR` and a socket's path ends at 107 bytes.
 */
export const scratchOf = ({ workRoot }: Sandbox, processId: string): string =>
  join(workRoot, '.runs', basename(processId.slice(-12)));

/** The parent stays the daemon's, so a tool cannot swap what is in it for a link. */
export function makeParent(path: string): string {
  if (existsSync(path)) return path;
  mkdirSync(path);
  chmodSync(path, 0o711);
  return path;
}
