import { existsSync, readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import type { Checkout, Dispatch } from '@retinue/contracts';
import { readJsonFile, writeJsonFile, type CheckedOut } from '@retinue/home';
import { RunDirectory } from '../launch/run-directory.js';
import { carriedFor } from '../repositories/carried.js';
import { Clone } from '../repositories/clone.js';
import { Git, GitFailure } from '../repositories/git.js';
import { Mirror } from '../repositories/mirror.js';
import { diskPathOf, remoteAt } from '../repositories/remote.js';
import { makeOwnedDirectory } from '../system/tool-user.js';
import { removeTree } from '../system/trees.js';
import type { RunContext } from './run-context.js';

const EXCLUDE_FOLDER = String.raw`file=$(git rev-parse --git-path info/exclude) && mkdir -p "$(dirname "$file")" && printf '\n/%s/\n' "$1" >> "$file"`;

/** One of a conversation's clones. These are kept beside its working directory, where its tool cannot change them. */
interface Noted {
  url: string;
  /** Within the working directory. Empty if it is that directory. */
  folder: string;
  /** The ref that a task last named with this repository, if any did. */
  named?: string | null;
}

function freeFolder(url: string, taken: string[]): string {
  const last = url.split(/[/:]/).findLast((part) => part && part !== '.git') ?? '';
  const slug = last.replace(/\.git$/, '').replaceAll(/[^\p{L}\p{N}_.-]+/gu, '-');
  const name = [...slug.replace(/^[.-]+/, '')].slice(0, 50).join('') || 'repository';
  const names = new Set(taken.map((entry) => entry.toLowerCase()));
  let free = name;
  for (let count = 2; names.has(free.toLowerCase()); count += 1) free = `${name}-${count}`;
  return free;
}

/** The repositories that one run checks out into its conversation's directory. None is ever seen half made. */
export class Checkouts {
  private readonly directory: RunDirectory;
  private readonly file: string;
  private readonly stopping = new AbortController();
  private readonly git: Git;
  private last: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly dispatch: Dispatch,
    private readonly context: RunContext,
  ) {
    const { sandbox } = context.machine;
    this.directory = new RunDirectory(sandbox, dispatch.conversation_id).make();
    this.file = join(this.directory.path, 'checkouts.json');
    this.git = new Git(sandbox, this.stopping.signal);
  }

  /** The one that the task names. Returns what the agent and the person should be told, if anything. */
  beforeTool({ url, ref }: Checkout): Promise<string | undefined> {
    return this.inTurn(url, async () => {
      const known = this.find(url);
      if (known?.named === ref) return undefined;
      // A waiting process has files of its own in the directory, and has read the old instructions.
      await this.context.pool.retire(this.dispatch.conversation_id);
      const { work } = this.directory;
      const folder = known?.folder ?? (readdirSync(work).length === 0 ? '' : freeFolder(url, readdirSync(work)));
      // One that the agent checked out by itself stays at the ref that it chose, unless the task names another.
      const moves = known && (ref ?? known.named);
      const note = known ? moves && (await this.cloneOf(known).moveTo(ref)) : await this.clone({ url, folder }, ref);
      this.note({ url, folder, named: ref });
      const where =
        folder && `The working directory was already in use, so ${url} is checked out in ${join(work, folder)}.`;
      return [where, note].filter(Boolean).join(' ') || undefined;
    });
  }

  /** For a conversation that comes back to this machine, whose clones here are as it left them. Returns as `beforeTool` does. */
  async catchUp(): Promise<string | undefined> {
    const notes = this.all()
      .filter(({ url }) => this.find(url))
      .map((known) =>
        this.inTurn(known.url, async () => {
          await this.context.pool.retire(this.dispatch.conversation_id);
          return this.cloneOf(known).catchUp();
        }).catch((error: Error) =>
          // A remote that is gone for good must not keep the conversation from the files that it has here.
          error instanceof GitFailure
            ? `${error.message}\nIts clone here may lack what has been pushed since.`
            : Promise.reject(error),
        ),
      );
    return (await Promise.all(notes)).filter(Boolean).join(' ') || undefined;
  }

  /** One that the agent asks for. */
  onRequest({ url, ref }: Checkout): Promise<CheckedOut> {
    return this.inTurn(url, async () => {
      const { work } = this.directory;
      const known = this.find(url);
      if (known)
        return { path: join(work, known.folder), note: ref ? await this.cloneOf(known).moveTo(ref) : undefined };
      const folder = freeFolder(url, readdirSync(work));
      return { path: join(work, folder), note: await this.clone({ url, folder }, ref) };
    });
  }

  /** Resolves once git has ended, and nothing unfinished is left. */
  async stop(): Promise<void> {
    this.stopping.abort();
    await this.last;
  }

  private inTurn<T>(url: string, work: () => Promise<T>): Promise<T> {
    const done = this.last.then(work).catch((error: Error) => {
      throw error instanceof GitFailure ? new GitFailure(`${url} could not be checked out. ${error.message}`) : error;
    });
    this.last = done.catch(() => undefined);
    return done;
  }

  private async clone(noted: Noted, ref: string | null): Promise<string | undefined> {
    const { git, dispatch } = this;
    const { path, work, sandbox } = this.directory;
    const draft = join(path, 'checkout-draft');
    await removeTree(draft);
    makeOwnedDirectory(sandbox.user, draft);
    try {
      const clone = new Clone(this.mirrorOf(noted.url), draft, dispatch);
      const note = await clone.setUp(ref);
      if (clone.branch !== dispatch.branch) this.context.outbox.append(dispatch.task_id, { branch: clone.branch });
      if (diskPathOf(noted.url)) await this.findNestedSubmodules(noted.url);
      // Or `git add --all` in the outer repository would take this one in.
      if (noted.folder && existsSync(join(work, '.git'))) await git.script({ cwd: work }, EXCLUDE_FOLDER, noted.folder);
      this.note(noted);
      // This replaces an empty directory, and fails on anything else.
      renameSync(draft, join(work, noted.folder));
      return note;
    } finally {
      if (existsSync(draft)) await removeTree(draft);
    }
  }

  /** A run can clone only those paths that are known when it starts, so the cache reads each submodule on disk once. */
  private async findNestedSubmodules(url: string): Promise<void> {
    const { git, dispatch } = this;
    const { repositories } = this.context;
    const tried = new Set<string>();
    for (;;) {
      const unread = [...carriedFor(git.sandbox, repositories, dispatch, [url]).values()]
        .filter(({ path }) => path && existsSync(path))
        .map((remote) => new Mirror(repositories, git, dispatch.workspace_id, remote))
        .find(({ entry }) => !tried.has(entry) && !existsSync(entry));
      if (!unread) return;
      tried.add(unread.entry);
      // The run is told of the failure if it asks for that submodule.
      await unread.refresh().catch(() => git.signal.throwIfAborted());
    }
  }

  private cloneOf({ url, folder }: Noted): Clone {
    const { work } = this.directory;
    return new Clone(this.mirrorOf(url), join(work, folder), this.dispatch, work);
  }

  private mirrorOf(url: string): Mirror {
    const { workspace_id, machine_owners } = this.dispatch;
    const remote = remoteAt(this.directory.sandbox, url, machine_owners.agent);
    return new Mirror(this.context.repositories, this.git, workspace_id, remote);
  }

  private all(): Noted[] {
    return readJsonFile<Noted[]>(this.file) ?? [];
  }

  /** The agent may have deleted it. */
  private find(url: string): Noted | undefined {
    return this.all().find((noted) => noted.url === url && existsSync(join(this.directory.work, noted.folder, '.git')));
  }

  private note(noted: Noted): void {
    writeJsonFile(this.file, [
      ...this.all().filter(({ url, folder }) => url !== noted.url && folder !== noted.folder),
      noted,
    ]);
  }
}
