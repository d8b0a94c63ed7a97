import { join, relative } from 'node:path';
import { words } from '@retinue/harnesses';
import { BASE_REF } from '../repositories/clone.js';
import type { Git } from '../repositories/git.js';
import { firstFileIn, repositoriesIn } from '../system/trees.js';
import type { OwnDirectory } from './own-directories.js';

const NOT_PUSHED = ['--not', '--remotes', `--glob=${BASE_REF}*`];

/** What package managers and tools fetch or cache. */
const FETCHED =
  words(`node_modules .venv venv __pycache__ *.egg-info .pytest_cache .mypy_cache .ruff_cache .tox .gradle .cache
  .yarn .pnpm-store .terraform .DS_Store`);

/** Where git ignores one of these, it is made from the repository's sources. */
const BUILT = words(`dist build target obj vendor coverage .coverage .next .nuxt .svelte-kit .turbo .eslintcache .husky
  *.o *.class *.pyc *.tsbuildinfo`);

type GitIn = (repository: string, ...args: string[]) => Promise<string>;

/** @param madeAt When the directory was made. A tag on a commit from before then came from the remote. */
async function unsavedIn(git: GitIn, repository: string, madeAt: Date): Promise<string | undefined> {
  if (await git(repository, 'status', '--porcelain', '--untracked-files=normal')) return 'uncommitted changes';
  const since = `--max-age=${Math.floor(madeAt.getTime() / 1000)}`;
  const isUnpushed =
    (await git(repository, 'rev-list', '-1', '--exclude=refs/tags/*', '--all', ...NOT_PUSHED)) ||
    (await git(repository, 'rev-list', '-1', '--tags', since, ...NOT_PUSHED));
  if (isUnpushed) return 'unpushed commits or a stash';
  const excluded = [...FETCHED, ...BUILT].map((pattern) => `--exclude=${pattern}`);
  const ignored = (await git(repository, 'ls-files', '-z', '--others', ...excluded)).split('\0');
  // A name with a final slash is a repository, which is checked by itself.
  const file = ignored.find((name) => name && !name.endsWith('/'));
  return file && `the ignored file ${file}`;
}

/** Names the first thing in a conversation's directory that exists nowhere else. Rejects if it cannot tell. */
export async function unsavedWorkIn(git: Git, { path, madeAt }: OwnDirectory): Promise<string | undefined> {
  const work = join(path, 'work');
  const gitIn: GitIn = (repository, ...args) =>
    git.run({ cwd: work }, '--no-optional-locks', '-C', repository, ...args);
  const repositories = await repositoriesIn(work);
  for (const repository of repositories) {
    const unsaved = await unsavedIn(gitIn, repository, madeAt);
    if (unsaved) return repository === work ? unsaved : `${unsaved} in ${relative(work, repository)}`;
  }
  const file =
    (await firstFileIn(work, { names: FETCHED, folders: repositories })) ??
    // The rest of the run's home holds settings and what was installed.
    (await firstFileIn(join(path, 'home'), { names: ['.*', 'go', 'Library', ...FETCHED], folders: [] }));
  return file && `the file ${relative(work, file)}, which is in no repository`;
}
