import { lstatSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { setImmediate as letOthersRun } from 'node:timers/promises';
import { isUUID } from 'class-validator';
import { ownerOf } from '../launch/run-directory.js';
import type { Sandbox } from '../sandbox/sandbox.js';

export interface OwnDirectory {
  conversationId: string;
  path: string;
  lastRunAt: number;
  madeAt: Date;
}

/**
 * A conversation's directory, if it is this daemon's to remove: the root may be shared with another daemon, or hold a
 * person's own files. One that names no owner was made with no word of being removed, and stays.
 */
export function ownDirectory({ workRoot, owner }: Sandbox, conversationId: string): OwnDirectory | undefined {
  const path = join(workRoot, conversationId);
  try {
    const stats = isUUID(conversationId) ? lstatSync(path, { throwIfNoEntry: false }) : undefined;
    if (!stats?.isDirectory()) return undefined;
    return ownerOf(path) === owner
      ? { conversationId, path, lastRunAt: stats.mtimeMs, madeAt: stats.birthtime }
      : undefined;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EACCES') return undefined;
    throw error;
  }
}

export async function ownDirectories(sandbox: Sandbox): Promise<OwnDirectory[]> {
  const found: OwnDirectory[] = [];
  for (const name of await readdir(sandbox.workRoot)) {
    const directory = ownDirectory(sandbox, name);
    if (directory) found.push(directory);
    await letOthersRun();
  }
  return found;
}
