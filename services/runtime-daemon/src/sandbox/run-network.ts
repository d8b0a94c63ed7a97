import type { Socket as Datagrams } from 'node:dgram';
import { isIP } from 'node:net';
import { hostname } from 'node:os';
import { isLoopback, isPublic } from '../network/addresses.js';
import { DOOR_PORT, type Door } from '../network/door.js';
import type { Endpoint, HostRule } from '../network/host-rules.js';
import { Names } from '../network/names.js';
import { NetworkNamespace, type OwnNetwork } from '../network/namespace.js';
import type { Reach } from '../network/reach.js';
import type { Sandbox } from './sandbox.js';

/** The daemon listens on these at every address, so web traffic to any allowed name arrives with no proxy setting. */
const WEB_PORTS = [80, 443];

const PROXY_VARIABLES = ['HTTP_PROXY', 'HTTPS_PROXY', 'http_proxy', 'https_proxy'];
/** In a run, the machine's name leads to the run's own loopback. */
const OWN_HOSTS = `localhost,.localhost,127.0.0.1,0.0.0.0,::1,${hostname()}`;

/** A place in the run's network at which the daemon listens, and the host that this stands for. */
interface Post extends Endpoint {
  standsFor?: string;
}

/** The network of one sandbox: its own loopback, the daemon's listeners in it, and a route to the internet if it may have one. */
export class RunNetwork {
  private namespace?: NetworkNamespace;
  private resolver?: Datagrams;

  constructor(
    private readonly machine: Pick<Sandbox, 'isolation' | 'opaqueNetwork'>,
    private readonly reach: Reach,
    private readonly door: Door,
  ) {}

  get isNamespace(): boolean {
    return this.machine.isolation === 'bubblewrap';
  }

  /** The machine's own settings stay with the daemon, as they may hold a password and its proxy would lead anywhere. */
  proxyVariables(): Record<string, string | undefined> {
    return {
      ...Object.fromEntries(PROXY_VARIABLES.map((name) => [name, this.door.origin])),
      NO_PROXY: OWN_HOSTS,
      no_proxy: OWN_HOSTS,
      ALL_PROXY: undefined,
      all_proxy: undefined,
    };
  }

  async open(): Promise<OwnNetwork> {
    const { reach, door } = this;
    if (!this.isNamespace) {
      const loopback = reach.granted.flatMap(({ host, port }) => (port && isLoopback(host) ? [port] : []));
      return { enter: [], ports: [Number(new URL(door.origin).port), ...loopback], ready: Promise.resolve() };
    }
    const routed = reach.isRestricted || this.machine.opaqueNetwork ? undefined : await this.wholeHosts();
    const names = new Names(reach, routed);
    // An address that is made the network's own would lose its route.
    const rules = [...reach.granted, ...reach.listed].filter(
      ({ host }) => !(routed && (isPublic(host) || routed.includes(host))),
    );
    const posts: Post[] = [
      { host: '127.0.0.1', port: DOOR_PORT },
      ...WEB_PORTS.map((port) => ({ host: '0.0.0.0', port })),
      ...new Map(
        rules.flatMap((rule) => postsFor(rule, names)).map((post) => [`${post.host} ${post.port}`, post]),
      ).values(),
    ];
    this.namespace = await NetworkNamespace.open({
      listeners: posts,
      local: rules.map(({ host }) => host).filter((host) => isIP(host) === 4 && !isLoopback(host)),
      routed,
      onResolver: (socket) => names.serve((this.resolver = socket)),
      onListener(index, listener) {
        const { port, standsFor } = posts[index]!;
        if (index === 0) door.listenOn(listener);
        else
          door.listenOn(listener, ({ localAddress = '' }) => ({
            host: standsFor ?? loopbackAs(names.hostAt(localAddress), reach),
            port,
          }));
      },
    });
    return this.namespace;
  }

  async close(): Promise<void> {
    await this.namespace?.close();
    this.resolver?.close();
  }

  /** The addresses of the hosts that are allowed on every port. One that cannot be looked up now is still reached through the daemon. */
  private async wholeHosts(): Promise<string[]> {
    const hosts = this.reach.granted.filter(({ host, port }) => !port && !host.startsWith('*.'));
    const found = await Promise.all(hosts.map((rule) => this.reach.admit(rule).catch(() => [])));
    return found.flat().flatMap(({ address, family }) => (family === 4 && !isLoopback(address) ? [address] : []));
  }
}

/** A web port of the machine's loopback may have been allowed by that name. */
const loopbackAs = (host: string, { granted }: Reach): string =>
  host === '127.0.0.1' && !granted.some((rule) => rule.host === host && WEB_PORTS.includes(rule.port ?? 0))
    ? 'localhost'
    : host;

function postsFor({ host, port }: HostRule, names: Names): Post[] {
  if (!port || WEB_PORTS.includes(port) || host.startsWith('*.')) return [];
  if (isIP(host)) return isIP(host) === 4 || isLoopback(host) ? [{ host, port, standsFor: host }] : [];
  return [{ host: isLoopback(host) ? '127.0.0.1' : names.standInFor(host), port, standsFor: host }];
}
