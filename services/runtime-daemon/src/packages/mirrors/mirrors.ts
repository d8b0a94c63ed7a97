/** The package mirrors of the machine's owner. A run gets their addresses, and the daemon keeps their credentials. */
import { homedir } from 'node:os';
import { endpointOf, hostOfUrl } from '../../network/host-rules.js';
import type { Origin, Provision, Route } from '../../provisions/provision.js';
import type { RunSandbox } from '../../sandbox/run-sandbox.js';
import { SettingsFiles } from '../../toolchains/settings-files.js';
import { CERTIFICATE_VARIABLES } from '../../toolchains/toolchains.js';
import { configFolder, homeAsSeen } from '../installs.js';
import type { Authority } from './authority.js';
import { cargoMirrors } from './cargo.js';
import { goMirrors } from './go.js';
import { mavenMirrors } from './maven.js';
import type { Found, Mirror, Places, Reader } from './mirror.js';
import { npmMirrors, yarnMirrors } from './npm.js';
import { pipMirrors, uvMirrors } from './python.js';
import { passToMirror } from './signed-reads.js';
import { certificatesIn, trustInMirrors, trustInRun } from './trust.js';

const MAX_HOSTS = 100;

const READERS: Reader[] = [npmMirrors, yarnMirrors, pipMirrors, uvMirrors, cargoMirrors, goMirrors, mavenMirrors];

let authority: Promise<Authority> | undefined;

/** Most machines need none, and its library is large. */
const daemonsAuthority = (): Promise<Authority> =>
  (authority ??= import('./authority.js').then(({ Authority }) => Authority.create()));

/** With `--run-as`, that user's settings for a package manager are taken if there are any, and otherwise root's. */
export function readMirrors(daemons: SettingsFiles, users: SettingsFiles | undefined, places: Places): Found[] {
  return READERS.map((read) => {
    const before = users?.ownFiles;
    const found = users && read(users, places);
    return found && users.ownFiles !== before ? found : read(daemons, places);
  });
}

/** The variables that the daemon reads mirrors from, which a service has to keep. */
export function mirrorVariables(): string[] {
  const files = new SettingsFiles(homedir(), process.env);
  readMirrors(files, undefined, { config: '', served: () => '' });
  return [...files.consulted];
}

export async function packageMirrors(sandbox: RunSandbox): Promise<Provision> {
  const { machine, reach, door, home } = sandbox;
  const daemons = SettingsFiles.of(machine, homedir());
  const users = machine.user.isOther ? SettingsFiles.of(machine, machine.user.home) : undefined;
  const served: Mirror[] = [];
  const found = readMirrors(daemons, users, {
    config: configFolder(sandbox),
    served: (mirror) => `${door.url}/mirror/${served.push(mirror) - 1}/`,
  });
  const named = found.flatMap(({ mirrors }) => mirrors);
  const hosts = [...new Set([...named, ...served].map(({ scope }) => hostOfUrl(scope)))];
  // A trusted run reads the real settings itself.
  if (!home) return { hosts: hosts.slice(0, MAX_HOSTS) };
  for (const problem of new Set([...daemons.problems, ...(users?.problems ?? [])])) sandbox.notice(problem);
  if (hosts.length > MAX_HOSTS)
    sandbox.notice(`Only the first ${MAX_HOSTS} of the machine's package mirrors are used.`);

  // A sandbox that serves no run, such as that of `agent shell`, is lent no credential.
  const isSigning = sandbox.serving?.setup !== undefined;
  const signed = isSigning ? named.filter(({ credential }) => credential) : [];
  const own = certificatesIn(found.flatMap(({ authorities = [] }) => authorities));
  const isSecure = ({ scope }: Mirror): boolean => scope.protocol === 'https:';
  const issuer = signed.some(isSecure) ? await daemonsAuthority() : undefined;
  const added = (): string[] =>
    certificatesIn([...own, ...CERTIFICATE_VARIABLES.map((name) => daemons.text(process.env[name]))]);

  let trust: ReturnType<typeof trustInMirrors> | undefined;
  const routeTo =
    (origin: string, mirrors: Mirror[]): Route =>
    (request, response, path) => {
      const rejectUnauthorized = !named.some(({ scope, isUnverified }) => isUnverified && scope.origin === origin);
      const tls = origin.startsWith('https:')
        ? { secureContext: (trust ??= trustInMirrors(added())), rejectUnauthorized }
        : {};
      return passToMirror({ reach, mirrors, tls }, request, response, new URL(origin + path));
    };
  const origins: Record<string, Origin> = {};
  for (const mirror of signed)
    origins[hostOfUrl(mirror.scope)] ??= {
      route: routeTo(mirror.scope.origin, signed),
      identity: isSecure(mirror) ? await issuer!.identityOf(endpointOf(mirror.scope).host) : undefined,
    };
  const byNumber: Route = (request, response, path) => {
    const [, number, rest = ''] = /^\/(\d+)\/(.*)$/.exec(path) ?? [];
    const mirror = served[Number(number)];
    if (!mirror) return response.writeHead(404).end('The daemon serves no such mirror.\n');
    return routeTo(mirror.scope.origin, isSigning ? [mirror] : [])(request, response, mirror.scope.pathname + rest);
  };

  const trusting =
    issuer || own.length > 0 ? trustInRun(homeAsSeen(sandbox), [...added(), ...(issuer ? [issuer.pem] : [])]) : {};
  const parts = [...found, trusting];
  return {
    hosts: hosts.slice(0, MAX_HOSTS),
    origins,
    routes: served.length > 0 ? { mirror: byNumber } : {},
    homeFiles: Object.assign({}, ...parts.map(({ homeFiles }) => homeFiles)),
    env: Object.assign(
      // Yarn 2 and later take no other proxy variable, and would pass the daemon by.
      signed.length > 0 ? { YARN_HTTP_PROXY: door.origin, YARN_HTTPS_PROXY: door.origin } : {},
      ...parts.map(({ env }) => env),
    ),
  };
}
