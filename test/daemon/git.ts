import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const IDENTITY = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];

export const git = (cwd: string, ...args: string[]): string =>
  execFileSync('git', ['-c', 'safe.directory=*', ...IDENTITY, ...args], {
    cwd,
    env: { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1', GIT_COMMITTER_DATE: '2020-01-01T00:00:00Z' },
    encoding: 'utf8',
    stdio: 'pipe',
  }).trim();

/** A repository on this disk for runs to check out. */
export class Origin {
  readonly path: string;

  constructor(parent: string, files?: Record<string, string>, name = 'shop') {
    this.path = join(parent, randomUUID(), name);
    mkdirSync(this.path, { recursive: true });
    this.git('init', '--initial-branch=main');
    if (files) this.commit(files);
  }

  git(...args: string[]): string {
    return git(this.path, ...args);
  }

  /** Returns the commit's hash. */
  commit(files: Record<string, string>): string {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(join(this.path, name)), { recursive: true });
      writeFileSync(join(this.path, name), content);
    }
    this.git('add', '--all');
    this.git('commit', '--message=Change');
    return this.git('rev-parse', 'HEAD');
  }

  /** Commits on a new branch, and goes back to `main`. */
  branch(name: string, files: Record<string, string>): string {
    this.git('checkout', '-b', name);
    const commit = this.commit(files);
    this.git('checkout', 'main');
    return commit;
  }
}
