/** The part of the owner's git configuration that a sandbox may have. */
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { words } from '@retinue/harnesses';
import which from 'which';
import type { Files } from '../provisions/provision.js';
import type { Sandbox } from '../sandbox/sandbox.js';
import { settingIn, type Setting } from './config-file.js';
import type { Git } from './git.js';

/** None of these holds a credential or names a program. */
const HARMLESS = new RegExp(
  `^(${words(String.raw`(user|author|committer)\.(name|email) user\.useconfigonly init\.defaultbranch safe\.directory
    core\.(autocrlf|eol|safecrlf|whitespace|quotepath|ignorecase|precomposeunicode|abbrev|commentchar)
    (pull|rebase|rerere|advice|i18n|status)\.\w+ push\.(default|autosetupremote) fetch\.prune submodule\.recurse
    merge\.(ff|conflictstyle) diff\.(algorithm|renames) branch\.autosetup\w+ commit\.cleanup log\.date
    lfs\.fetch(include|exclude)`).join('|')})$`,
);

/** An alias that is a git command with plain words after it. One that runs a shell or holds an address may have a token. */
const isPlainAlias = ([key, value]: Setting): boolean => key.startsWith('alias.') && /^\w[\w .-]*$/.test(value);

/** The variables through which the daemon's own git signs in. */
export const CREDENTIAL_VARIABLES = /^(GIT_(SSH|ASKPASS|CONFIG|PROXY_|SSL_(KEY|CERT))|SSH_(ASKPASS$|AUTH_SOCK))/;

export const withoutCredentials = (env: Record<string, string>): Record<string, string> =>
  Object.fromEntries(
    Object.entries(env).filter(([name]) => !CREDENTIAL_VARIABLES.test(name) && !/_proxy$/i.test(name)),
  );

export interface OwnerSettings {
  harmless: Setting[];
  /** The machine's own settings files, which a sandbox with a private home does not use. */
  systemFiles: string[];
  files: Files;
  /** Whether a checkout is to have its LFS files. */
  wantsLargeFiles: boolean;
}

interface Reading {
  settings: OwnerSettings;
  /** The files that it came from or could have, and how they were then. */
  sources: string[];
  stamp: string;
}

const readings = new WeakMap<Sandbox, Reading>();

function stampOf(paths: string[]): string {
  return paths.map((path) => (existsSync(path) ? statSync(path).ctimeMs : 0)).join();
}

function largeFileFilter(isSkipped: boolean): Setting[] {
  const skip = isSkipped ? ' --skip' : '';
  return [
    ['filter.lfs.clean', 'git-lfs clean -- %f'],
    ['filter.lfs.smudge', `git-lfs smudge${skip} -- %f`],
    ['filter.lfs.process', `git-lfs filter-process${skip}`],
    ['filter.lfs.required', 'true'],
  ];
}

async function read(git: Git): Promise<Reading> {
  const { sandbox } = git;
  const { home } = sandbox.user;
  const env = await git.environment();
  const folder = join(env.XDG_CONFIG_HOME || join(home, '.config'), 'git');
  const listed = await git.ask(
    { cwd: '/', asOwner: true },
    ...words('config --list --null --show-scope --show-origin'),
  );
  const entries = [...(listed ?? '').matchAll(/([^\0]*)\0([^\0]*)\0([^\0]*)\0/g)].map(([, scope, origin, entry]) => ({
    scope,
    file: /^file:(.*)/s.exec(origin!)?.[1] ?? [],
    setting: settingIn(entry!),
  }));
  const valueOf = (key: string) => entries.findLast(({ setting }) => setting[0] === key)?.setting[1];

  const harmless = entries
    .map(({ setting }) => setting)
    .filter((setting) => HARMLESS.test(setting[0]) || isPlainAlias(setting));
  const ignoreFile = valueOf('core.excludesfile')?.replace(/^~(?=\/)/, home) ?? join(folder, 'ignore');
  const hasIgnoreFile = existsSync(ignoreFile) && sandbox.mayRead(ignoreFile);
  if (hasIgnoreFile) harmless.push(['core.excludesFile', ignoreFile]);
  const hasLfs = which.sync('git-lfs', { path: env.PATH, nothrow: true }) !== null;
  const isSkipped =
    /--skip/.test(valueOf('filter.lfs.process') ?? '') || /^(1|true)$/.test(env.GIT_LFS_SKIP_SMUDGE ?? '');
  if (hasLfs) harmless.push(...largeFileFilter(isSkipped));

  const systemFiles = [...new Set(entries.flatMap(({ scope, file }) => (scope === 'system' ? file : [])))];
  // The PATH's directories change when git or Git LFS is installed.
  const sources = [
    ...new Set([
      ...entries.flatMap(({ file }) => file),
      '/etc/gitconfig',
      join(home, '.gitconfig'),
      join(folder, 'config'),
      ignoreFile,
      ...env.PATH!.split(':'),
    ]),
  ];
  // Under Seatbelt a hidden file cannot be read, and git stops at settings that it cannot read.
  const hidden = sandbox.isolation === 'bubblewrap' ? systemFiles : [];
  const files = { readable: hasIgnoreFile ? [ignoreFile] : [], hidden };
  return {
    settings: { harmless, systemFiles, files, wantsLargeFiles: hasLfs && !isSkipped },
    sources,
    stamp: stampOf(sources),
  };
}

/** Git is asked again only when one of its files has changed. */
export async function ownerSettings(git: Git): Promise<OwnerSettings> {
  let reading = readings.get(git.sandbox);
  if (!reading || reading.stamp !== stampOf(reading.sources)) readings.set(git.sandbox, (reading = await read(git)));
  return reading.settings;
}
