/** Stand-ins for the public images, which cannot be pulled: this machine's libraries, and only the programs named here. */
import { realpathSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { findProgram, sibling, type Program, type SandboxProgram } from '@retinue/system-packages';
import { cached } from '@retinue/testing/paths';
import which from 'which';

export interface Image {
  /** What its Dockerfile's steps made. */
  layer?: string;
  /** Each name in `/usr/bin`, and the file of this machine behind it. */
  programs: Record<string, string>;
  /** Directories of this machine that those programs need. */
  needs: string[];
  env: Record<string, string>;
  user: string;
  workdir: string;
  entrypoint: string[];
  command: string[];
}

export const USERS: Record<string, number> = { root: 0, postgres: 999, redis: 999, node: 1000 };

const UTILITIES =
  'sh bash env cat cp ls id grep sed tr head find mkdir rm ln chmod chown touch uname dirname getent nice';
const PATH = '/usr/local/bin:/usr/bin:/bin';

const SANDBOX_PACKAGES: Record<string, SandboxProgram> = {
  bubblewrap: 'bwrap',
  iproute2: 'ip',
  slirp4netns: 'slirp4netns',
  'util-linux': 'nsenter',
};

/** A program that this machine has only unpacked is started by a script, which leads it to its libraries. */
function asInstalled(name: SandboxProgram, { needs }: Image): string {
  const program = findProgram(name)!;
  if (librariesOf(program).length === 0) return program.path;
  const script = cached('deploy', name);
  needs.push(program.path, ...librariesOf(program));
  writeFileSync(script, `#!/bin/sh\nLD_LIBRARY_PATH='${program.env.LD_LIBRARY_PATH}' exec '${program.path}' "$@"\n`, {
    mode: 0o755,
  });
  return script;
}

/** What a Debian package adds, of that which a run in these tests uses. */
export function programsOfPackage(name: string, into: Image): Record<string, string> {
  const ofSandbox = SANDBOX_PACKAGES[name];
  if (ofSandbox) return { [ofSandbox]: asInstalled(ofSandbox, into) };
  if (name.startsWith('postgresql-client'))
    return Object.fromEntries(
      ['pg_dump', 'pg_restore'].map((one) => [one, sibling(findProgram('postgres')!, one).path]),
    );
  return name === 'git' ? fromPath('git') : {};
}

const fromPath = (names: string): Record<string, string> =>
  Object.fromEntries(names.split(' ').map((name) => [name, realpathSync(which.sync(name))]));

const image = (programs: Record<string, string>, more: Partial<Image> = {}): Image => ({
  programs: { ...fromPath(UTILITIES), ...programs },
  needs: [],
  user: 'root',
  workdir: '/',
  entrypoint: [],
  command: [],
  ...more,
  env: { PATH, ...more.env },
});

const librariesOf = ({ env }: Program): string[] => env.LD_LIBRARY_PATH?.split(':') ?? [];

const BASES: Record<string, () => Image> = {
  node: () => image({ node: realpathSync(process.execPath) }),
  nats: () => image({ 'nats-server': findProgram('nats-server')!.path, ...fromPath('wget') }),
  redis() {
    const server = findProgram('redis-server')!;
    const programs = { 'redis-server': server.path, 'redis-cli': sibling(server, 'redis-cli').path };
    return image(programs, { env: server.env, needs: librariesOf(server) });
  },
  postgres() {
    const server = findProgram('postgres')!;
    const bin = dirname(realpathSync(server.path));
    return image(
      { 'docker-entrypoint.sh': resolve('test/deploy/postgres-entrypoint.sh') },
      {
        env: { ...server.env, PATH: `${bin}:${PATH}`, PGDATA: '/var/lib/postgresql/data' },
        // Debian's layout: it finds its shared files relative to itself.
        needs: [...librariesOf(server), dirname(bin), resolve(bin, '../../../../share/postgresql')],
        entrypoint: ['docker-entrypoint.sh'],
        command: ['postgres'],
      },
    );
  },
};

export const baseImage = (reference: string): Image | undefined => BASES[reference.split(':')[0]!]?.();

const repeat = (flag: string, paths: string[]): string[] => paths.flatMap((path) => [flag, path, path]);

/** The arguments with which bubblewrap lays an image's system files out. */
export const systemMounts = ({ programs, needs }: Image): string[] => [
  ...repeat('--ro-bind-try', ['/usr/lib', '/usr/lib64', '/usr/libexec', '/usr/share']),
  ...repeat('--ro-bind', needs),
  ...Object.entries(programs).flatMap(([name, path]) => ['--ro-bind', path, `/usr/bin/${name}`]),
  ...['bin', 'lib', 'lib64'].flatMap((name) => ['--symlink', `usr/${name}`, `/${name}`]),
  '--dev',
  '/dev',
];
