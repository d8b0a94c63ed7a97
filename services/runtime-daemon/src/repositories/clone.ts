import { pathToFileURL } from 'node:url';
import type { Dispatch } from '@retinue/contracts';
import { branchesIn, clashes, isSpellingOf, spellingFor } from './branch.js';
import { settingsIn } from './config-file.js';
import { GitFailure, type Git, type Place } from './git.js';
import { fetchLargeFilesAt } from './large-files.js';
import type { Listing } from './listing.js';
import type { Mirror } from './mirror.js';
import { ownerSettings } from './owner-settings.js';

/** The commit that the conversation's branch started from. Whatever else is on the branch is the agent's work. */
export const BASE_REF = 'refs/retinue/base';

const REMOTE_BRANCHES = 'refs/remotes/origin';

class MissingRef extends GitFailure {}

/** A conversation's own clone of one repository, and its branch there. Git has only the cache to fetch from in there. */
export class Clone {
  /** The conversation's branch, as this clone spells it once it is set up. */
  branch: string;
  private readonly git: Git;
  private readonly place: Place;

  /** @param within The directory that holds it and that git may write, by a path that no tool can have swapped for a link. */
  constructor(
    private readonly mirror: Mirror,
    private readonly path: string,
    private readonly dispatch: Pick<Dispatch, 'branch' | 'agent_id' | 'agent_name' | 'has_history'>,
    within = path,
  ) {
    this.branch = dispatch.branch;
    this.git = mirror.git;
    this.place = { cwd: within, readable: [mirror.entry] };
  }

  /** Clones into the empty directory. Returns a note if the branch does not start at `ref`. */
  async setUp(ref: string | null): Promise<string | undefined> {
    const { mirror } = this;
    const listing = await mirror.refresh();
    const branch = (this.branch = spellingFor(this.branch, listing));
    const pushed = listing.refs.get(`refs/heads/${branch}`);
    const { commit, note } = await this.startOf(ref, pushed, listing);
    if (commit) await fetchLargeFilesAt(mirror, listing, commit);

    const settings = ['push.autoSetupRemote=true', ...(await this.identity())].map((pair) => `--config=${pair}`);
    const flags = ['--no-checkout', '--no-hardlinks', '--origin=origin', ...settings];
    await mirror.holding(() => this.git.run(this.place, 'clone', ...flags, mirror.entry, '.'));
    const fromPushed = ['checkout', '--progress', '-B', branch, '--track', `${REMOTE_BRANCHES}/${branch}`];
    const unborn = ['symbolic-ref', 'HEAD', `refs/heads/${branch}`];
    await this.runAll(
      ['config', 'remote.origin.url', mirror.remote.url],
      ...(pushed ? [fromPushed] : commit ? this.startAt(commit) : [unborn]),
    );
    return note;
  }

  /** Starts the branch again at another ref. If it has work on it, it stays, and this returns a note that says so. */
  async moveTo(ref: string | null): Promise<string | undefined> {
    const listing = await this.mirror.refresh();
    const commit = await this.resolve(ref ?? 'HEAD', listing);
    await this.fetch(listing, commit);
    const [base, head, current, changes] = await Promise.all([
      this.commitAt(BASE_REF),
      this.commitAt('HEAD'),
      this.ask('symbolic-ref', '--quiet', 'HEAD'),
      this.runAll(['--no-optional-locks', 'status', '--porcelain', '--untracked-files=normal']),
    ]);
    if (commit === base) return undefined;
    if (head !== base || !isSpellingOf(this.branch, current) || changes)
      return `The checkout has work in it, so it was not moved to ${ref ?? 'the default branch'}. That was fetched, as commit ${commit}: merge it or rebase on it as needed.`;
    await fetchLargeFilesAt(this.mirror, listing, commit);
    this.branch = spellingFor(this.branch, listing);
    await this.runAll(...this.startAt(commit));
    return undefined;
  }

  /** Takes in what the conversation pushed from another machine. Where work here is in the way, this returns a note. */
  async catchUp(): Promise<string | undefined> {
    const listing = await this.mirror.refresh();
    const branch = spellingFor(this.branch, listing);
    await this.fetch(listing);
    const pushed = listing.refs.get(`refs/heads/${branch}`);
    if (!pushed) return undefined;
    await fetchLargeFilesAt(this.mirror, listing, pushed);
    const isOnBranch = isSpellingOf(branch, await this.ask('symbolic-ref', '--quiet', 'HEAD'));
    const merge = ['merge', '--ff-only', '--no-autostash', '--no-overwrite-ignore', `${REMOTE_BRANCHES}/${branch}`];
    if (isOnBranch && (await this.ask(...merge)) !== undefined) return undefined;
    return `The checkout of ${this.mirror.remote.url} has earlier work in it, so it was not moved to what has been pushed since. That was fetched, as origin/${branch}: merge it or rebase on it as needed.`;
  }

  private async startOf(
    ref: string | null,
    pushed: string | undefined,
    listing: Listing,
  ): Promise<{ commit?: string; note?: string }> {
    if (!ref) return { commit: pushed ?? (await this.defaultCommit(listing)) };
    if (pushed)
      return {
        commit: pushed,
        note: `The branch ${this.branch} was pushed before, so it goes on from there and not from ${ref}.`,
      };
    try {
      return { commit: await this.resolve(ref, listing) };
    } catch (error) {
      // A branch is often deleted once it is merged, and the conversation that began on it goes on.
      if (!(error instanceof MissingRef && this.dispatch.has_history)) throw error;
      return {
        commit: await this.defaultCommit(listing),
        note: `The remote does not have ${ref}, so this checkout starts at its default branch.`,
      };
    }
  }

  /** Its branch follows no other, so a plain `git push` can never land on the one that it started from. */
  private startAt(commit: string): string[][] {
    return [
      ['checkout', '--progress', '--no-recurse-submodules', '--no-overwrite-ignore', '-B', this.branch, commit, '--'],
      ['update-ref', BASE_REF, commit],
    ];
  }

  private async resolve(ref: string, listing: Listing): Promise<string> {
    const { mirror } = this;
    const names = [
      `refs/heads/${ref}`,
      `refs/tags/${ref}^{}`,
      ref.replace(/^origin\//, 'refs/heads/'),
      `refs/tags/${ref}`,
    ];
    const listed = (
      ref === 'HEAD' || ref === 'origin/HEAD' ? ['HEAD'] : names.filter((name) => name.startsWith('refs/'))
    )
      .map((name) => listing.refs.get(`${name}^{}`) ?? listing.refs.get(name))
      .find(Boolean);
    if (listed) return mirror.obtain([listed], listing).then(() => listed);
    const commitOf = (name: string) => mirror.ask('', 'rev-parse', '--verify', '--quiet', `${name}^{commit}`);
    const held = /^[0-9a-f]{4,64}$/i.test(ref) ? await commitOf(ref) : undefined;
    if (held) return held;
    // Such as a commit that is on no branch.
    const missing = `It has no branch, tag or commit "${ref}".`;
    const fetched = await mirror.fetch([ref]).then(commitOf, (error: Error) => {
      throw error instanceof GitFailure ? new MissingRef(`${missing}\n${error.message}`) : error;
    });
    if (!fetched) throw new MissingRef(missing);
    return fetched;
  }

  /** None in an empty repository. A server's HEAD may also name a branch that nobody ever pushed. */
  private async defaultCommit(listing: Listing): Promise<string | undefined> {
    if (listing.refs.has('HEAD')) return this.resolve('HEAD', listing);
    const [only, another] = [...listing.refs].filter(([name]) => name.startsWith('refs/heads/'));
    if (another) throw new GitFailure('It has no default branch. Name a ref.');
    return only?.[1];
  }

  /** The clone keeps a name that the owner has for this repository alone, or the agent's if the owner has none. */
  private async identity(): Promise<string[]> {
    const { agent_name, agent_id } = this.dispatch;
    const listed = await this.mirror.ask('', 'config', '--null', '--get-regexp', String.raw`^user\.(name|email)$`, '.');
    const [own, general] = [new Map(settingsIn(listed)), new Map((await ownerSettings(this.git)).harmless)];
    const fallbacks = { 'user.name': `${agent_name} (Retinue agent)`, 'user.email': `${agent_id}@retinue.invalid` };
    return Object.entries(fallbacks).flatMap(([key, fallback]) => {
      const value = own.get(key) ?? fallback;
      return value === general.get(key) ? [] : [`${key}=${value}`];
    });
  }

  /** Nothing is pruned but what is in the way, because a branch that was merged and deleted shows that its work was pushed. */
  private async fetch(listing: Listing, ...commits: string[]): Promise<string> {
    const branches = branchesIn(listing);
    const known = await this.runAll(['for-each-ref', '--format=%(refname:lstrip=3)', REMOTE_BRANCHES]);
    const inTheWay = known
      .split('\n')
      .filter((name) => !listing.refs.has(`refs/heads/${name}`) && branches.some((branch) => clashes(name, branch)))
      .map((name) => ['update-ref', '-d', `${REMOTE_BRANCHES}/${name}`]);
    const flags = [
      '--progress',
      '--no-prune',
      '--no-recurse-submodules',
      '--upload-pack=git -c uploadpack.allowAnySHA1InWant upload-pack',
    ];
    const refs = [...commits, `+refs/heads/*:${REMOTE_BRANCHES}/*`];
    return this.mirror.holding(() => this.runAll(...inTheWay, ['fetch', ...flags, '--', this.mirror.entry, ...refs]));
  }

  private commitAt(name: string): Promise<string | undefined> {
    return this.ask('rev-parse', '--verify', '--quiet', `${name}^{commit}`);
  }

  private runAll(...commands: string[][]): Promise<string> {
    return this.git.runAll(this.place, ...commands.map((args) => this.inClone(args)));
  }

  private ask(...args: string[]): Promise<string | undefined> {
    return this.git.ask(this.place, ...this.inClone(args));
  }

  private inClone(args: string[]): string[] {
    return ['-C', this.path, '-c', `lfs.url=${pathToFileURL(this.mirror.entry).href}`, ...args];
  }
}
