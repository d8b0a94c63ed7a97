import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import * as http from 'node:http';
import * as https from 'node:https';
import { isIP, type Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { connect as connectTls, type ConnectionOptions } from 'node:tls';
import type { SandboxPolicy } from '@retinue/contracts';
import { isPublic } from './addresses.js';
import {
  canonicalHost,
  describeRule,
  endpointOf,
  matchesAny,
  parseHostRule,
  type Endpoint,
  type HostRule,
} from './host-rules.js';
import { PACKAGE_REGISTRIES } from './registries.js';
import { dial, proxyTo, requestToProxy } from './upstream.js';

/** All runs share the daemon's few threads for lookups, so one run may keep only so many waiting. */
const MAX_LOOKUPS = 64;

/** How a host's certificate is checked, if not against the daemon's own roots. */
export type Trust = Pick<ConnectionOptions, 'secureContext' | 'rejectUnauthorized'>;

/** Its message names the host, and says how to allow it. */
export class Refused extends Error {}

export const privateHostNotice = (host: string): string =>
  `The sandbox refused ${host}, which is this machine or on a private network. The machine's owner can allow it by starting the daemon with --allow-host ${host}.`;

const unlistedHostNotice = (host: string): string =>
  `The sandbox refused ${host}, because this run's network is restricted. To allow it, add it to the agent's hosts: retinue agent update AGENT --allow-host ${host}.`;

const rulesOf = (hosts: string[]): HostRule[] => hosts.flatMap((host) => parseHostRule(host) ?? []);
const REGISTRY_RULES = rulesOf(PACKAGE_REGISTRIES.flatMap((host) => [`${host}:443`, `${host}:80`]));

/** Decides which hosts one sandbox may reach, and makes its connections to them. */
export class Reach {
  readonly isRestricted: boolean;
  /** What the machine names. These are reached at any address. */
  readonly granted: HostRule[];
  /** What a restricted run may reach besides, at public addresses only. */
  readonly listed: HostRule[];
  private readonly lookups = new Map<string, Promise<LookupAddress[]>>();
  private readonly agents = {
    'http:': new http.Agent({ keepAlive: true }),
    'https:': new https.Agent({ keepAlive: true }),
  };

  constructor(
    { network, allowed_hosts, machine_hosts = [] }: SandboxPolicy,
    private readonly notice: (text: string) => void,
  ) {
    this.isRestricted = network === 'restricted';
    this.granted = rulesOf(machine_hosts);
    this.listed = this.isRestricted ? [...REGISTRY_RULES, ...rulesOf(allowed_hosts)] : [];
    for (const [protocol, agent] of Object.entries(this.agents)) {
      const createConnection = (
        {
          host,
          port,
          servername,
          secureContext,
          rejectUnauthorized = true,
        }: Endpoint & Trust & { servername?: string },
        connected: (error: Error | null, socket?: Duplex) => void,
      ): void =>
        void this.connect({ host, port }).then(
          (socket) =>
            connected(
              null,
              protocol === 'https:'
                ? connectTls({ socket, host, servername, secureContext, rejectUnauthorized })
                : socket,
            ),
          connected,
        );
      // Node documents this method as the one to override, and its types leave it out.
      Object.assign(agent, { createConnection });
    }
  }

  grant(hosts: string[]): void {
    this.granted.push(...rulesOf(hosts));
  }

  /**
   * The addresses at which the run may reach a host. There are none if only the machine's proxy can look it up.
   * A name that is not allowed is never looked up, since the question alone would carry data out.
   */
  async admit({ host: given, port }: HostRule): Promise<LookupAddress[]> {
    const host = canonicalHost(given);
    const isGranted = matchesAny(this.granted, { host, port });
    if (!isGranted && this.isRestricted && !matchesAny(this.listed, { host, port })) {
      const isPrivate = isIP(host) > 0 && !isPublic(host);
      this.refuse(
        isPrivate
          ? privateHostNotice(describeRule({ host, port }))
          : unlistedHostNotice(describeRule({ host, port: port === 80 || port === 443 ? undefined : port })),
      );
    }
    const found = await this.lookUp(host).catch((error: unknown) => {
      if (!proxyTo({ host, port: port ?? 443 })) throw error;
      return [];
    });
    const mayReach = ({ address }: LookupAddress): boolean =>
      isGranted || isPublic(address) || matchesAny(this.granted, { host: canonicalHost(address), port });
    if (!found.every(mayReach)) this.refuse(privateHostNotice(describeRule({ host, port })));
    return found;
  }

  async connect({ host, port }: Endpoint): Promise<Socket> {
    return dial({ host: canonicalHost(host), port }, await this.admit({ host, port }));
  }

  /** Starts an HTTP request on the run's behalf. Connections are kept for the next one. */
  async request(url: URL, method: string, given: http.OutgoingHttpHeaders, trust?: Trust): Promise<http.ClientRequest> {
    const endpoint = endpointOf(url);
    const headers = { ...given, host: url.host };
    const proxy = url.protocol === 'http:' ? proxyTo({ ...endpoint, port: 80 }) : undefined;
    // Many proxies open no tunnel for plain HTTP.
    if (proxy?.protocol.startsWith('http')) {
      await this.admit(endpoint);
      return requestToProxy(proxy, { method, path: url.origin + url.pathname + url.search, headers });
    }
    const [client, agent] = url.protocol === 'https:' ? [https, this.agents['https:']] : [http, this.agents['http:']];
    return client.request({ ...endpoint, ...trust, path: url.pathname + url.search, method, headers, agent });
  }

  close(): void {
    for (const agent of Object.values(this.agents)) agent.destroy();
  }

  private refuse(notice: string): never {
    this.notice(notice);
    throw new Refused(notice);
  }

  private lookUp(host: string): Promise<LookupAddress[]> {
    let pending = this.lookups.get(host);
    if (pending) return pending;
    if (this.lookups.size >= MAX_LOOKUPS) return Promise.reject(new Error('Too many names are being looked up.'));
    pending = lookup(host, { all: true }).finally(() => this.lookups.delete(host));
    this.lookups.set(host, pending);
    return pending;
  }
}
