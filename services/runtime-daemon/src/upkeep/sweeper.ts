import { randomUUID } from 'node:crypto';
import { existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { MAX_SWEEP_CONVERSATIONS, type ConversationState, type Downlink } from '@retinue/contracts';
import { Coalescer } from '@retinue/flow';
import { privateDirectory, type KeptDirectory } from '@retinue/home';
import type { Link } from '../link/link.js';
import { discardUnusedCaches } from '../packages/caches.js';
import { Git } from '../repositories/git.js';
import type { RunContext } from '../runs/run-context.js';
import { removeTree } from '../system/trees.js';
import { ownDirectories, ownDirectory, type OwnDirectory } from './own-directories.js';
import { unsavedWorkIn } from './unsaved-work.js';

/** Removes the directories of conversations that are over, unless they hold work that exists nowhere else, and unused caches. */
export class Sweeper {
  /** As they were when the server was asked. Its answer says nothing of a run that came since. */
  private asked = new Map<string, OwnDirectory>();
  private readonly due = new Map<string, OwnDirectory>();
  private readonly keptFor = new Map<string, KeptDirectory>();
  private readonly stopping = new AbortController();
  private readonly remover: Coalescer<void>;
  private readonly trash: string;

  constructor(
    private readonly context: Pick<RunContext, 'settings' | 'machine' | 'pool' | 'log'>,
    private readonly link: Link,
    private readonly isActive: (conversationId: string) => boolean,
  ) {
    this.trash = join(context.machine.sandbox.workRoot, '.trash');
    this.remover = new Coalescer<void>(
      () => this.removeDue(),
      (err) => context.log.warn({ err }, 'clean-up failed'),
    );
  }

  get kept(): KeptDirectory[] {
    return [...this.keptFor.values()].filter(({ path }) => existsSync(path));
  }

  async ask(): Promise<void> {
    const resting = (await ownDirectories(this.context.machine.sandbox)).filter(
      ({ conversationId }) => !this.isActive(conversationId),
    );
    this.asked = new Map(resting.map((directory) => [directory.conversationId, directory]));
    for (const id of this.keptFor.keys()) if (!this.asked.has(id)) this.keptFor.delete(id);
    const ids = [...this.asked.keys()];
    while (ids.length > 0) this.link.send('sweep', { conversation_ids: ids.splice(0, MAX_SWEEP_CONVERSATIONS) });
    this.remover.poke();
  }

  hear({ conversations }: Downlink['sweep']): void {
    for (const { id, state } of conversations) {
      const directory = this.asked.get(id);
      this.asked.delete(id);
      if (directory && this.isOver(directory, state)) this.due.set(id, directory);
      else if (directory) for (const list of [this.due, this.keptFor]) list.delete(id);
    }
    this.remover.poke();
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await this.remover.idle();
  }

  private isOver({ lastRunAt }: OwnDirectory, state: ConversationState): boolean {
    return (
      state === 'closed' || (state === 'idle' && Date.now() - lastRunAt > this.context.settings.daemon_keep_idle_for)
    );
  }

  private isUntouched({ conversationId, lastRunAt }: OwnDirectory): boolean {
    const now = ownDirectory(this.context.machine.sandbox, conversationId);
    return now?.lastRunAt === lastRunAt && !this.isActive(conversationId) && !this.stopping.signal.aborted;
  }

  private async removeDue(): Promise<void> {
    const { log } = this.context;
    const { signal } = this.stopping;
    for (const [id, directory] of this.due) {
      this.due.delete(id);
      await this.remove(directory).catch((err: unknown) =>
        log.warn({ err, path: directory.path }, 'directory not removed'),
      );
    }
    discardUnusedCaches(this.context.machine.sandbox, this.trash);
    // A large tree must not hold up the daemon's stop. The next daemon removes the rest.
    await removeTree(this.trash, signal).catch((error: unknown) => {
      if (!signal.aborted) throw error;
    });
  }

  private async reasonToKeep(directory: OwnDirectory): Promise<string | undefined> {
    const { machine, settings } = this.context;
    if (Date.now() - directory.lastRunAt > (settings.daemon_keep_unsaved_for ?? Infinity)) return undefined;
    return unsavedWorkIn(new Git(machine.sandbox, this.stopping.signal), directory).catch(
      ({ message }: Error) => `it could not be checked: ${message.split('\n')[0]}`,
    );
  }

  private async remove(directory: OwnDirectory): Promise<void> {
    const { pool, log } = this.context;
    const { conversationId, path } = directory;
    if (!this.isUntouched(directory)) return;
    await pool.retire(conversationId);
    const work = join(path, 'work');
    const reason = await this.reasonToKeep(directory);

    // Nothing waits between this check and the rename, so a run finds the whole directory or starts a new one.
    if (!this.isUntouched(directory)) return;
    if (reason) {
      if (!this.keptFor.has(conversationId)) log.info({ path: work, reason }, 'kept a directory');
      this.keptFor.set(conversationId, { path: work, reason });
      return;
    }
    renameSync(path, join(privateDirectory(this.trash), randomUUID()));
    this.keptFor.delete(conversationId);
    log.info({ path }, 'removed a directory');
  }
}
