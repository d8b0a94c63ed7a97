import { relative } from 'node:path';
import { BASE_REF } from '../repositories/clone.js';
import type { Git } from '../repositories/git.js';
import { repositoriesIn } from '../system/trees.js';

const NOT_PUSHED = ['--not', '--remotes', `--glob=${BASE_REF}*`];

/**
 * Names the first thing in a working directory's repositories that exists nowhere else. Rejects if it cannot tell.
 * @param madeAt When the directory was made. A tag on a commit from before then came from the remote.
 */
export async function unsavedWorkIn(git: Git, work: string, madeAt: Date): Promise<string | undefined> {
  for (const repository of await repositoriesIn(work)) {
    const run = (...args: string[]) => git.run({ cwd: work }, '--no-optional-locks', '-C', repository, ...args);
    const where = repository === work ? '' : ` in ${relative(work, repository)}`;
    if (await run('status', '--porcelain', '--untracked-files=normal')) return `uncommitted changes${where}`;
    if (
      (await run('rev-list', '-1', '--exclude=refs/tags/*', '--all', ...NOT_PUSHED)) ||
      (await run('rev-list', '-1', '--tags', `--max-age=${Math.floor(madeAt.getTime() / 1000)}`, ...NOT_PUSHED))
    )
      return `unpushed commits or a stash${where}`;
  }
  return undefined;
}
