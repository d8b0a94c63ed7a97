import { statSync } from 'node:fs';
import { join } from 'node:path';
import { readJsonFile, writeJsonFile } from '@retinue/home';
import type { Sandbox } from '../sandbox/sandbox.js';
import { digest } from '../system/digest.js';
import { entriesOf } from '../system/paths.js';
import { removeTree } from '../system/trees.js';
import type { Carrier } from './carrier.js';
import type { Git } from './git.js';
import type { Listing } from './listing.js';
import type { Named } from './named-addresses.js';
import type { Remote } from './remote.js';

const UNUSED_FOR_MS = 14 * 24 * 3_600_000;

export interface Queue {
  /** Settles once all who are in the queue have had their turn. */
  tail: Promise<unknown>;
  /** What the last update that succeeded found, and when it began. */
  fresh?: { listing: Listing; at: number };
}

/** What is known of an entry's history. */
export interface Notes extends Named {
  /** The commits up to which it has been read. */
  tips: string[];
}

const notesFile = (entry: string): string => join(entry, 'retinue.json');

/**
 * A bare copy of each repository for each workspace, where runs cannot see it. It holds only what came from the remote.
 * Clones take copies of its files, so an entry can go at any time.
 */
export class RepositoryCache {
  readonly directory: string;
  /** Those of the live sandboxes, by conversation. */
  readonly carriers = new Map<string, Carrier>();
  private readonly queues = new Map<string, Queue>();
  private readonly notes = new Map<string, Notes>();

  /** @param machineId Keeps apart the entries of daemons that share a workspaces root. */
  constructor(
    sandbox: Sandbox,
    private readonly machineId: string,
  ) {
    this.directory = join(sandbox.workRoot, '.repositories');
  }

  /** What was read with the owner's rights is kept apart from what was read with a sandbox's. */
  entryFor(workspaceId: string, { url, isConfined }: Remote): string {
    return join(this.directory, digest([this.machineId, workspaceId, url, ...(isConfined ? ['confined'] : [])]));
  }

  notesOn(entry: string): Notes {
    if (!this.notes.has(entry))
      this.notes.set(entry, readJsonFile<Notes>(notesFile(entry)) ?? { tips: [], submodules: [], lfsServers: [] });
    return this.notes.get(entry)!;
  }

  note(entry: string, notes: Notes): void {
    writeJsonFile(notesFile(entry), notes);
    this.notes.set(entry, notes);
  }

  async remove(entry: string): Promise<void> {
    await removeTree(entry);
    this.notes.delete(entry);
  }

  async prune(): Promise<void> {
    for (const entry of entriesOf(this.directory).map((name) => join(this.directory, name))) {
      const usedAt = statSync(entry, { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
      if (Date.now() - usedAt > UNUSED_FOR_MS && !this.queues.has(entry))
        await this.inTurn(entry, undefined, () => this.remove(entry));
    }
  }

  /** One whose git is stopped leaves the queue at once. */
  inTurn<T>(entry: string, git: Git | undefined, work: (queue: Queue) => Promise<T>): Promise<T> {
    const queue = this.queues.get(entry) ?? { tail: Promise.resolve() };
    const done = (git?.unlessStopped(queue.tail) ?? queue.tail).then(() => {
      git?.signal.throwIfAborted();
      return work(queue);
    });
    const tail: Promise<unknown> = Promise.allSettled([queue.tail, done]).then(
      () => queue.tail === tail && this.queues.delete(entry),
    );
    this.queues.set(entry, Object.assign(queue, { tail }));
    return done;
  }
}
