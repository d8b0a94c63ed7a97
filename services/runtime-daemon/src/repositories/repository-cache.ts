import { existsSync, renameSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { makeParent } from '../launch/run-directory.js';
import { entriesOf } from '../machine/own-skills.js';
import type { Sandbox } from '../sandbox/sandbox.js';
import { makeOwnedDirectory } from '../sandbox/tool-user.js';
import { digest } from '../runs/continuity.js';
import { removeTree } from '../upkeep/trees.js';
import { GitFailure, remoteArguments, type Git } from './git.js';

const UNUSED_FOR_MS = 14 * 24 * 3_600_000;
const FIRST_ANSWER_MS = 30_000;

interface Queue {
  /** Settles once all who are in the queue have had their turn. */
  tail: Promise<unknown>;
  /** When the last update that succeeded began. */
  freshAt: number;
}

/**
 * A bare copy of each repository for each workspace, where runs cannot see it. Clones take copies of its files, so
 * nothing that a run does reaches it, and an entry can go at any time.
 */
export class RepositoryCache {
  readonly directory: string;
  private readonly queues = new Map<string, Queue>();

  /** @param machineId Keeps apart the entries of daemons that share a workspaces root. */
  constructor(
    private readonly sandbox: Sandbox,
    private readonly machineId: string,
  ) {
    this.directory = join(sandbox.workRoot, '.repositories');
  }

  /** Clones the repository as it is now into an empty directory, with no files checked out. */
  cloneInto(git: Git, workspaceId: string, url: string, target: string): Promise<void> {
    const entry = join(makeParent(this.directory), digest([this.machineId, workspaceId, url]));
    const askedAt = performance.now();
    return this.inTurn(entry, git, async (queue) => {
      git.signal.throwIfAborted();
      // Those who waited together share one fetch.
      if (queue.freshAt < askedAt) {
        const beganAt = performance.now();
        await this.update(git, url, entry);
        queue.freshAt = beganAt;
      }
      const flags = ['--no-checkout', '--no-hardlinks', '--origin=origin', '--config=push.autoSetupRemote=true'];
      await git.run({ cwd: target, readable: [entry] }, 'clone', ...flags, entry, '.');
    });
  }

  async prune(): Promise<void> {
    for (const entry of entriesOf(this.directory).map((name) => join(this.directory, name))) {
      const usedAt = statSync(entry, { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
      if (Date.now() - usedAt > UNUSED_FOR_MS && !this.queues.has(entry))
        await this.inTurn(entry, undefined, () => removeTree(entry));
    }
  }

  /** One whose git is stopped is let in at once, and must then leave the entry alone. */
  private inTurn(entry: string, git: Git | undefined, work: (queue: Queue) => Promise<void>): Promise<void> {
    const queue = this.queues.get(entry) ?? { tail: Promise.resolve(), freshAt: -1 };
    const done = (git?.unlessStopped(queue.tail) ?? queue.tail).then(() => work(queue));
    const tail: Promise<unknown> = Promise.allSettled([queue.tail, done]).then(
      () => queue.tail === tail && this.queues.delete(entry),
    );
    this.queues.set(entry, Object.assign(queue, { tail }));
    return done;
  }

  private async update(git: Git, url: string, entry: string): Promise<void> {
    const remote = remoteArguments(url);
    const head = await git
      .run({ cwd: '/', writable: [], silenceMs: FIRST_ANSWER_MS }, 'ls-remote', '--symref', ...remote, 'HEAD')
      .catch((error: Error) => {
        const advice = `Check the address, and that the user ${this.sandbox.user.name} on that machine can fetch from it with no prompt.`;
        throw error instanceof GitFailure ? new GitFailure(`${error.message}\n${advice}`) : error;
      });

    if (existsSync(entry)) {
      utimesSync(entry, new Date(), new Date());
      const inEntry = (...args: string[]) => git.ask({ cwd: entry }, '--git-dir=.', ...args);
      const refs = ['+refs/heads/*:refs/heads/*', '+refs/tags/*:refs/tags/*'];
      const defaultBranch = /^ref: (refs\/heads\/\S+)\tHEAD$/m.exec(head)?.[1];
      const isFresh =
        (await inEntry('fetch', '--progress', '--prune', ...remote, ...refs)) !== undefined &&
        (!defaultBranch || (await inEntry('symbolic-ref', 'HEAD', defaultBranch)) !== undefined);
      if (isFresh) return;
    }

    // The remote answers, so an entry that cannot be updated is damaged, as by a lock that a killed git left.
    const draft = `${entry}.draft`;
    try {
      await removeTree(draft);
      makeOwnedDirectory(this.sandbox.user, draft);
      await git.run({ cwd: draft }, 'clone', '--bare', '--no-local', '--progress', ...remote, '.');
      await removeTree(entry);
      renameSync(draft, entry);
    } finally {
      await removeTree(draft);
    }
  }
}
