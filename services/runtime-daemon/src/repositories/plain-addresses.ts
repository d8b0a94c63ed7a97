import { chmodSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import which from 'which';
import { makeParent } from '../sandbox/scratch.js';
import { shellQuoted } from '../system/shell.js';

/**
 * Git prints a remote's address as rewritten, which is the daemon's, and programs such as `gh` tell the repository by that.
 * So the `git` on a run's PATH answers those few questions without the rewrites. Returns that PATH.
 */
export function withPlainAddresses(PATH: string, scratch: string): string {
  const git = which.sync('git', { path: PATH, nothrow: true });
  if (!git) return PATH;
  const wrapper = join(makeParent(join(scratch, 'bin')), 'git');
  writeFileSync(
    wrapper,
    `#!/bin/sh
skip=
for word; do
  if [ -n "$skip" ]; then skip=; continue; fi
  case $word in -C | -c | --git-dir | --work-tree) skip=1 ;; -*) ;; *) break ;; esac
done
case "$word: $* " in
  remote:*" -v " | remote:*" --verbose " | remote:*" get-url "* | ls-remote:*" --get-url "*)
    export GIT_CONFIG_NOSYSTEM=1 GIT_CONFIG_GLOBAL=/dev/null ;;
esac
exec ${shellQuoted(git)} "$@"
`,
  );
  chmodSync(wrapper, 0o755);
  return [join(scratch, 'bin'), PATH].join(delimiter);
}
