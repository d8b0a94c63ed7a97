import { chmodSync, existsSync, mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { Spawnable } from '../machine/isolation.js';
import type { InstalledTool } from '../machine/machine.js';
import type { Sandbox } from '../machine/sandbox.js';
import { handOver, makeOwnedDirectory } from '../machine/tool-user.js';

/**
 * Short-lived files lie apart from the conversation's, so that a restarted daemon finds them by task.
 * The name is short, because programs put sockets in `TMPDIR` and a socket's path ends at 107 bytes.
 */
const scratchOf = ({ workRoot }: Sandbox, taskId: string): string =>
  join(workRoot, '.runs', basename(taskId.slice(-12)));

export const removeScratch = (sandbox: Sandbox, taskId: string): Promise<void> =>
  rm(scratchOf(sandbox, taskId), { recursive: true, force: true });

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
  readonly scratch: string;
  private readonly conversation: string;
  private readonly temporary: string;

  constructor(
    readonly sandbox: Sandbox,
    conversationId: string,
    taskId: string,
  ) {
    this.conversation = makeParent(join(sandbox.workRoot, basename(conversationId)));
    makeParent(join(sandbox.workRoot, '.runs'));
    this.work = join(this.conversation, 'work');
    this.scratch = makeParent(scratchOf(sandbox, taskId));
    this.temporary = join(this.scratch, 'tmp');
    for (const path of [this.work, this.temporary]) makeOwnedDirectory(sandbox.user, path);
  }

  /** A file for the tool alone, for what must not show in its arguments. Returns its path. */
  writePrivate(name: string, content: string): string {
    const path = join(this.scratch, name);
    writeFileSync(path, content, { mode: 0o600, flag: 'wx' });
    handOver(this.sandbox.user, path);
    return path;
  }

  /** The tool, working here, with this conversation's own session stores in place of the machine's. */
  confine(tool: InstalledTool, args: string[], env: Record<string, string>): Spawnable {
    const { sandbox, work, scratch, temporary } = this;
    const { launcher } = tool.descriptor;
    const sessions = launcher.paths(tool.env).sessionStores.map((store) => {
      const own = join(this.conversation, `tool-${basename(store)}`);
      for (const path of [store, own]) makeOwnedDirectory(sandbox.user, path);
      return { store: realpathSync(store), own };
    });
    return sandbox.confine({
      command: [tool.path, ...tool.fixedArgs, ...args],
      env: { ...env, ...launcher.env, TMPDIR: temporary, TMP: temporary, TEMP: temporary },
      cwd: work,
      readable: [tool.installation, scratch],
      writable: [work, temporary],
      sessions,
    });
  }
}
