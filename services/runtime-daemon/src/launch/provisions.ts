import { forward } from '../network/forward.js';
import { hostOfUrl } from '../network/host-rules.js';
import { packageCaches } from '../packages/caches.js';
import { privateInstalls } from '../packages/installs.js';
import { packageMirrors } from '../packages/mirrors/mirrors.js';
import type { Provision } from '../provisions/provision.js';
import type { RepositoryCache } from '../repositories/repository-cache.js';
import type { RunSandbox } from '../sandbox/run-sandbox.js';
import type { InstalledTool } from '../tool-settings/installed-tool.js';
import { programsNow } from '../toolchains/toolchains.js';
import { gitProvision } from './git-provision.js';

/** What a sandbox is built for. */
export interface Occupant {
  tool: InstalledTool;
  /** The conversation's directory, and its working directory within that. */
  directory: { path: string; work: string };
  /** The agent's variables, and Retinue's own. */
  variables: Record<string, string>;
  /** The process's short-lived files, which it can read and only the daemon can write. */
  scratch: string;
  /** Only a run has this. A check gets no git. */
  repositories?: RepositoryCache;
}

type Provider = (sandbox: RunSandbox, occupant: Occupant) => Provision | Promise<Provision>;

/** The server, and the daemon's own port for checkouts. No agent can set the variables that name them. */
const retinue: Provider = (sandbox, { variables: { RETINUE_SERVER_URL: server, RETINUE_DAEMON_URL: daemon } }) => {
  if (!server || !daemon) return {};
  const hosts = [server, daemon].map(hostOfUrl);
  if (sandbox.machine.isolation !== 'sandbox-exec') return { hosts };
  // Under Seatbelt only loopback can be dialled, and `retinue` knows nothing of proxies.
  return {
    hosts,
    env: { RETINUE_SERVER_URL: `${sandbox.door.url}/server` },
    routes: { server: (request, response, path) => forward(sandbox.reach, request, response, new URL(server + path)) },
  };
};

/** These point to sockets that a sandbox does not have. */
const noSockets: Provider = ({ home }) =>
  home ? { env: { SSH_AUTH_SOCK: undefined, XDG_RUNTIME_DIR: undefined } } : {};

/** Everything that a tool's sandbox is given, in order. A later one sees the earlier ones' changes to the environment. */
export const PROVIDERS: Provider[] = [
  programsNow,
  privateInstalls,
  packageCaches,
  packageMirrors,
  retinue,
  noSockets,
  gitProvision,
];
