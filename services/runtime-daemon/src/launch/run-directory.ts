import { existsSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { RunSandbox, type SandboxOrder } from '../sandbox/run-sandbox.js';
import type { Sandbox } from '../sandbox/sandbox.js';
import { makeParent, scratchOf } from '../sandbox/scratch.js';
import { makeOwnedDirectory } from '../system/tool-user.js';
import type { InstalledTool } from '../tool-settings/installed-tool.js';
import { PROVIDERS, type Occupant } from './provisions.js';

export interface Enclosed extends Omit<Occupant, 'directory' | 'scratch'>, Pick<SandboxOrder, 'policy' | 'serving'> {
  /** The id of the task that starts it, which all its processes carry. */
  processId: string;
}

const ownerFile = (directory: string): string => join(directory, 'owner');

/** The daemon that last ran there, if the directory says. */
export const ownerOf = (directory: string): string | undefined =>
  existsSync(ownerFile(directory)) ? readFileSync(ownerFile(directory), 'utf8') : undefined;

/** What a conversation has on disk, which lasts from run to run. Its modification time is that of its last run. */
export class RunDirectory {
  readonly path: string;
  readonly work: string;

  constructor(
    readonly sandbox: Sandbox,
    conversationId: string,
  ) {
    this.path = join(sandbox.workRoot, basename(conversationId));
    this.work = join(this.path, 'work');
  }

  /** Creates what is missing of it, and marks it as used now. */
  make(): this {
    const { sandbox, path } = this;
    if (ownerOf(makeParent(path)) !== sandbox.owner) writeFileSync(ownerFile(path), sandbox.owner, { mode: 0o600 });
    utimesSync(path, new Date(), new Date());
    makeOwnedDirectory(sandbox.user, this.work);
    return this;
  }

  /** The conversation's own directory for this tool, and the one within it that stands for the tool's home. */
  homeFor({ descriptor: { id, home } }: InstalledTool): { root: string; home: string } {
    const root = join(this.path, `home-${id}`);
    makeOwnedDirectory(this.sandbox.user, root);
    return { root, home: home.variableNamesParent ? join(root, home.path) : root };
  }

  makeScratch(processId: string): string {
    makeParent(join(this.sandbox.workRoot, '.runs'));
    const scratch = makeParent(scratchOf(this.sandbox, processId));
    makeOwnedDirectory(this.sandbox.user, join(scratch, 'tmp'));
    return scratch;
  }

  /** A sandbox for one process of the tool, working here. A `ToolHome` gives it the tool's settings. The caller must close it. */
  async enclose({ tool, variables, repositories, policy, serving, processId }: Enclosed): Promise<RunSandbox> {
    const { sandbox, work } = this;
    const scratch = this.make().makeScratch(processId);
    const [home, temporary] = [join(this.path, 'home'), join(scratch, 'tmp')];
    const box = await RunSandbox.open(sandbox, { policy, serving, env: tool.env, home, temporary });
    try {
      box.provide({ readable: [scratch], writable: [work, this.homeFor(tool).root] });
      if (box.isIsolated)
        for (const provider of PROVIDERS)
          box.provide(await provider(box, { tool, variables, repositories, scratch, directory: this }));
      return box;
    } catch (error) {
      await box.close();
      throw error;
    }
  }
}
