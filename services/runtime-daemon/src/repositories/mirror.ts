import { randomUUID } from 'node:crypto';
import { existsSync, renameSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { PlacedFiles } from '../sandbox/placed-files.js';
import { makeParent, scratchOf } from '../sandbox/scratch.js';
import { handOver, makeOwnedDirectory } from '../system/tool-user.js';
import { removeTree } from '../system/trees.js';
import { isAgentsBranch } from './branch.js';
import { settingsText, type Setting } from './config-file.js';
import { GitFailure, type Git, type Place } from './git.js';
import { isMirrored, listingIn, mirroredIn, objectFormatOf, type Listing } from './listing.js';
import { namedBetween, sumOfNamed } from './named-addresses.js';
import { diskPathOf, type Remote } from './remote.js';
import type { Notes, RepositoryCache } from './repository-cache.js';

const FIRST_ANSWER_MS = 30_000;

/** One repository's entry in the cache, and the daemon's dealings with its remote. */
export class Mirror {
  readonly entry: string;
  /** What git is given for the remote. */
  readonly address: string;

  constructor(
    private readonly cache: RepositoryCache,
    readonly git: Git,
    workspaceId: string,
    readonly remote: Remote,
  ) {
    this.entry = cache.entryFor(workspaceId, remote);
    this.address = remote.path ?? remote.url;
  }

  get notes(): Notes {
    return this.cache.notesOn(this.entry);
  }

  /** Brings the entry up to date, and returns the remote's refs. Those who waited together share one fetch. */
  refresh(): Promise<Listing> {
    const { fetch: refusal } = this.remote.refusals;
    if (refusal) return Promise.reject(new GitFailure(refusal));
    const askedAt = performance.now();
    return this.cache.inTurn(this.entry, this.git, async (queue) => {
      const at = performance.now();
      if (!queue.fresh || queue.fresh.at < askedAt) queue.fresh = { listing: await this.update(), at };
      return queue.fresh.listing;
    });
  }

  /** Does work during which the entry does not change. */
  holding<T>(work: () => Promise<T>): Promise<T> {
    return this.cache.inTurn(this.entry, this.git, work);
  }

  /** Fetches refs or objects that no branch or tag leads to, and returns the first one's object. */
  fetch(names: string[]): Promise<string> {
    return this.holding(async () => {
      const place = { ...this.contact(this.entry), input: `${names.join('\n')}\n` };
      await this.git.run(place, '--git-dir=.', 'fetch', '--progress', '--no-tags', '--stdin', ...this.remoteArguments);
      return this.run('', 'rev-parse', '--verify', 'FETCH_HEAD');
    });
  }

  /** Makes sure that the entry has these objects, with their history. */
  async obtain(ids: string[], listing: Listing): Promise<void> {
    const mirrored = new Set(mirroredIn(listing).map(([, id]) => id));
    const others = [...new Set(ids)].filter((id) => !mirrored.has(id));
    if (others.length === 0) return;
    const check = ['rev-list', '--objects', '--quiet', '--stdin', '--not', '--all'];
    if ((await this.ask(`${others.join('\n')}\n`, ...check)) !== undefined) return;
    // Not every server gives an object by its id.
    const names = new Map([...listing.refs].map(([name, id]) => [id, name.replace('^{}', '')]));
    await this.fetch(others.map((id) => names.get(id) ?? id));
  }

  /** The server that the default branch's `.lfsconfig` names, if the repository's own history does. */
  async lfsServer(): Promise<string | undefined> {
    const { lfsServers } = this.notes;
    if (lfsServers.length === 0 || this.remote.isConfined) return undefined;
    const named = await this.ask('', 'config', '--no-includes', '--blob', 'HEAD:.lfsconfig', 'lfs.url');
    return lfsServers.find((url) => url === named && !diskPathOf(url));
  }

  /** Runs git in the entry. */
  run(input: string, ...args: string[]): Promise<string> {
    return this.git.run({ cwd: this.entry, asOwner: true, input }, '--git-dir=.', ...args);
  }

  ask(input: string, ...args: string[]): Promise<string | undefined> {
    return this.git.ask({ cwd: this.entry, asOwner: true, input }, '--git-dir=.', ...args);
  }

  /** The place for a git that talks to the remote from this directory. */
  contact(cwd: string, writable = [cwd]): Place {
    return { cwd, writable, readable: [cwd, this.entry], asOwner: !this.remote.isConfined };
  }

  /**
   * Lends an empty repository that reads the entry's objects and has the remote for its `origin`. What a run sends goes
   * there and no further, so no other conversation can get it except from the remote.
   */
  async withQuarantine<T>(listing: Listing, work: (path: string) => Promise<T>): Promise<T> {
    const { sandbox } = this.git;
    const noted = PlacedFiles.begin(sandbox, randomUUID());
    try {
      makeParent(join(sandbox.workRoot, '.runs'));
      const path = join(makeParent(scratchOf(sandbox, noted.processId)), 'quarantine.git');
      const settings: Setting[] = [
        ['core.repositoryFormatVersion', '1'],
        ['core.bare', 'true'],
        ['extensions.objectFormat', objectFormatOf(listing)],
        ['remote.origin.url', this.address],
      ];
      for (const name of ['refs', 'objects/info', 'objects/pack']) makeOwnedDirectory(sandbox.user, join(path, name));
      for (const [name, content] of Object.entries({
        HEAD: 'ref: refs/heads/none\n',
        config: settingsText(settings),
        'objects/info/alternates': `${this.entry}/objects\n`,
      })) {
        writeFileSync(join(path, name), content);
        handOver(sandbox.user, join(path, name));
      }
      return await work(path);
    } finally {
      await noted.remove();
    }
  }

  /** Git refuses to read a repository on this disk that another user owns, though serving one runs none of its code. */
  private get remoteArguments(): string[] {
    return [...(this.remote.path ? ["--upload-pack=git -c 'safe.directory=*' upload-pack"] : []), '--', this.address];
  }

  private async update(): Promise<Listing> {
    const { git, entry } = this;
    makeParent(this.cache.directory);
    const listOwn = async () => listingIn((await this.ask('', 'ls-remote', '--symref', '.')) ?? '');
    const place = { ...this.contact('/', []), readable: [], silenceMs: FIRST_ANSWER_MS };
    const asked = git.run(place, 'ls-remote', '--symref', ...this.remoteArguments).catch((error: Error) => {
      const advice = `Check the address, and that the user ${git.sandbox.user.name} on that machine can fetch from it with no prompt.`;
      throw error instanceof GitFailure ? new GitFailure(`${error.message}\n${advice}`) : error;
    });
    const looked = existsSync(entry) ? listOwn() : undefined;
    await Promise.allSettled([asked, looked]);
    const theirs = listingIn(await asked);
    let own = await looked;

    if (own) utimesSync(entry, new Date(), new Date());
    if (!own || !isDeepStrictEqual(new Map(mirroredIn(own)), new Map(mirroredIn(theirs)))) {
      // The remote answers, so an entry that cannot be updated is damaged, as by a lock that a killed git left.
      if (!own || !(await this.fetchMirrored())) await this.cloneAnew();
      own = await listOwn();
    }
    if (theirs.head && theirs.head !== own.head) await this.run('', 'symbolic-ref', 'HEAD', theirs.head);
    await this.readHistory(own);

    // The remote may have moved on between the two questions, and what counts is what the entry holds.
    const head = own.refs.get(theirs.head ?? '') ?? theirs.refs.get('HEAD');
    const others = [...theirs.refs].filter(([name]) => name !== 'HEAD' && !isMirrored(name));
    return {
      head: theirs.head,
      refs: new Map([...(head ? [['HEAD', head] as const] : []), ...mirroredIn(own), ...others]),
    };
  }

  private async fetchMirrored(): Promise<boolean> {
    const refs = ['+refs/heads/*:refs/heads/*', '+refs/tags/*:refs/tags/*'];
    const command = ['--git-dir=.', 'fetch', '--progress', '--prune', ...this.remoteArguments, ...refs];
    return (await this.git.ask(this.contact(this.entry), ...command)) !== undefined;
  }

  private async cloneAnew(): Promise<void> {
    const draft = `${this.entry}.draft`;
    try {
      await removeTree(draft);
      makeOwnedDirectory(this.git.sandbox.user, draft);
      const flags = ['--bare', '--no-local', '--progress'];
      await this.git.run(this.contact(draft), 'clone', ...flags, ...this.remoteArguments, '.');
      await this.cache.remove(this.entry);
      renameSync(draft, this.entry);
    } finally {
      await removeTree(draft);
    }
  }

  private async readHistory(own: Listing): Promise<void> {
    const { notes } = this;
    // Runs push the agents' branches, so what those name is not the repository's own word.
    const tips = [...new Set(mirroredIn(own).flatMap(([name, id]) => (isAgentsBranch(name) ? [] : [id])))];
    if (isDeepStrictEqual(tips, notes.tips)) return;
    const named = await namedBetween(this.run.bind(this), this.remote.url, { tips, known: notes.tips });
    this.git.signal.throwIfAborted();
    this.cache.note(this.entry, { ...sumOfNamed(named, notes), tips });
  }
}
