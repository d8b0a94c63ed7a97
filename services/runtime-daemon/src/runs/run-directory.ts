import { chmodSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { Machine } from '../machine/machine.js';
import { handOver, makeOwnedDirectory } from '../machine/tool-user.js';

/** Short-lived files lie apart from the conversation's, so that a restarted daemon finds them by task. */
const scratchOf = ({ workRoot }: Machine, taskId: string): string => join(workRoot, '.runs', basename(taskId));

export const removeScratch = (machine: Machine, taskId: string): Promise<void> =>
  rm(scratchOf(machine, taskId), { recursive: true, force: true });

/** The parent stays the daemon's, so a tool cannot swap what is in it for a link. */
function makeParent(path: string): string {
  if (existsSync(path)) return path;
  mkdirSync(path);
  chmodSync(path, 0o711);
  return path;
}

/** What a run has on disk: its conversation's lasting directories, and its own scratch space. */
export class RunDirectory {
  readonly work: string;
  readonly sessions: string;
  readonly scratch: string;
  readonly temporary: string;

  constructor(
    private readonly machine: Machine,
    conversationId: string,
    taskId: string,
  ) {
    const conversation = makeParent(join(machine.workRoot, basename(conversationId)));
    makeParent(join(machine.workRoot, '.runs'));
    this.work = join(conversation, 'work');
    this.sessions = join(conversation, 'sessions');
    this.scratch = makeParent(scratchOf(machine, taskId));
    this.temporary = join(this.scratch, 'tmp');
    for (const path of [this.work, this.sessions, this.temporary]) makeOwnedDirectory(machine.user, path);
  }

  /** A file for the tool alone, for what must not show in its arguments. Returns its path. */
  writePrivate(name: string, content: string): string {
    const path = join(this.scratch, name);
    writeFileSync(path, content, { mode: 0o600, flag: 'wx' });
    handOver(this.machine.user, path);
    return path;
  }
}
