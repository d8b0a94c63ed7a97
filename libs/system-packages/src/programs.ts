import { chmodSync, existsSync, mkdirSync, readdirSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, join } from 'node:path';
import { isRoot } from '@retinue/processes';
import { execa } from 'execa';
import which from 'which';
import { unpackDebianPackages } from './debian.js';

const PACKAGES = {
  postgres: { debian: 'postgresql', homebrew: 'postgresql@17' },
  pg_dump: { debian: 'postgresql', homebrew: 'postgresql@17' },
  pg_restore: { debian: 'postgresql', homebrew: 'postgresql@17' },
  'redis-server': { debian: 'redis-server', homebrew: 'redis' },
  'nats-server': { debian: 'nats-server', homebrew: 'nats-server' },
  bwrap: { debian: 'bubblewrap', homebrew: undefined },
  ip: { debian: 'iproute2', homebrew: undefined },
  nsenter: { debian: 'util-linux', homebrew: undefined },
  slirp4netns: { debian: 'slirp4netns', homebrew: undefined },
  /** Only the console's tests need Chromium. */
  chromium: { debian: 'chromium', homebrew: undefined },
  /** For the tests of git in a sandbox. */
  sshd: { debian: 'openssh-server', homebrew: undefined },
  ssh: { debian: 'openssh-client', homebrew: undefined },
  'git-lfs': { debian: 'git-lfs', homebrew: 'git-lfs' },
  /** For the tests of a forward proxy. */
  tinyproxy: { debian: 'tinyproxy-bin', homebrew: 'tinyproxy' },
  /** For the tests of a TLS proxy. */
  nginx: { debian: 'nginx', homebrew: 'nginx' },
};

export type ProgramName = keyof typeof PACKAGES;

/** What builds a sandbox on Linux. macOS has its own. */
export const SANDBOX_PROGRAMS = ['bwrap', 'ip', 'nsenter', 'slirp4netns'] as const;
export type SandboxProgram = (typeof SANDBOX_PROGRAMS)[number];

export interface Program {
  path: string;
  /** What it needs in its environment to find its libraries. */
  env: Record<string, string>;
}

/** Root's is outside its home, because Postgres runs as another user and must reach its own files. */
export const packageCache = (): string =>
  process.env.RETINUE_CACHE ||
  (isRoot() ? '/var/cache/retinue' : join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'retinue'));

const subdirectories = (parent: string, prefix = ''): string[] =>
  (existsSync(parent) ? readdirSync(parent) : [])
    .filter((name) => name.startsWith(prefix))
    .toSorted((a, b) => b.localeCompare(a, 'en', { numeric: true }))
    .map((name) => join(parent, name));

/** Debian and Homebrew both keep Postgres off the PATH. Newest first. */
const programDirectories = (root: string): string[] => [
  // Chromium's script in usr/bin works only where it is installed.
  ...['usr/lib/chromium', 'usr/bin', 'usr/sbin', 'bin', 'sbin'].map((path) => join(root, path)),
  ...[
    ...subdirectories(join(root, 'usr/lib/postgresql')),
    ...['opt/homebrew/opt', 'usr/local/opt'].flatMap((path) => subdirectories(join(root, path), 'postgresql@')),
  ].map((path) => join(path, 'bin')),
];

const unpackedRoot = (name: ProgramName): string => join(packageCache(), PACKAGES[name].debian);

/** Looks on the PATH, then where the system's packages put it, then among those that Retinue unpacked. */
export const findProgram = (name: ProgramName): Program | undefined => findIn(name, (directories) => directories);

function findIn(name: ProgramName, narrow: (directories: string[]) => string[]): Program | undefined {
  const lookIn = (directories: string[]) =>
    narrow(directories)
      .map((path) => path && which.sync(name, { nothrow: true, path }))
      .find(Boolean);
  const installed = lookIn([process.env.PATH ?? '', ...programDirectories('/')]);
  if (installed) return { path: installed, env: {} };

  const root = unpackedRoot(name);
  const path = lookIn(programDirectories(root));
  if (!path) return undefined;
  const libraries = ['usr/lib', 'lib']
    .flatMap((parent) => subdirectories(join(root, parent)))
    .filter((directory) => basename(directory).includes('-linux-'))
    .flatMap((directory) => [directory, ...subdirectories(directory, 'pulseaudio')]);
  return { path, env: libraries.length > 0 ? { LD_LIBRARY_PATH: libraries.join(delimiter) } : {} };
}

/** A Postgres of this major version, which is the only one that can open data it made, if there is one in the usual places. */
export function findPostgres(major: string): Program | undefined {
  const isThatVersion = (directory: string): boolean =>
    new RegExp(`postgresql[/@]${Number(major)}/bin$`).test(directory);
  return findIn('postgres', (directories) => directories.filter(isThatVersion));
}

/** A program from the same installation, such as `initdb` beside `postgres`. */
export const sibling = ({ path, env }: Program, name: string): Program => ({
  path: join(dirname(realpathSync(path)), name),
  env,
});

/** Gets those that are missing from the system's own packages, and says so first. */
export async function obtainPrograms(names: ProgramName[], say: (line: string) => void): Promise<void> {
  const unneeded: readonly ProgramName[] = process.platform === 'linux' ? [] : SANDBOX_PROGRAMS;
  const missing = names.filter((name) => !unneeded.includes(name) && !findProgram(name));
  if (missing.length === 0) return;

  if (which.sync('apt-get', { nothrow: true })) {
    const packages = missing.map((name) => ({ name: PACKAGES[name].debian, root: unpackedRoot(name) }));
    say(
      `Unpacking ${packages.map(({ name }) => name).join(', ')} from the system's package archive into ${packageCache()}.`,
    );
    // Whatever the umask, since Postgres may run as another user.
    if (mkdirSync(packageCache(), { recursive: true })) chmodSync(packageCache(), 0o755);
    await unpackDebianPackages(packages, packageCache());
  } else if (which.sync('brew', { nothrow: true })) {
    const formulae = missing.flatMap((name) => PACKAGES[name].homebrew ?? []);
    say(`Installing ${formulae.join(', ')} with Homebrew.`);
    await execa('brew', ['install', ...formulae], { stdio: 'inherit' });
  }
  const stillMissing = missing.filter((name) => !findProgram(name));
  if (stillMissing.length > 0)
    throw new Error(`Install ${stillMissing.join(', ')} with your system's package manager, then try again.`);
}
