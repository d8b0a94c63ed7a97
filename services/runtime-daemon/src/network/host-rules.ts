import { isIP } from 'node:net';
import { HOST_PATTERN } from '@retinue/contracts';
import ipaddr from 'ipaddr.js';

/** A host, which may start with `*.`, on one port or on all. An IPv6 address has no brackets here. */
export interface HostRule {
  host: string;
  port?: number;
}

export interface Endpoint {
  host: string;
  port: number;
}

/** The one spelling of a name or address, by which rules are matched. */
export function canonicalHost(host: string): string {
  const bare = host
    .toLowerCase()
    .replace(/^\[(.*)\]$/, '$1')
    .replace(/\.$/, '');
  return isIP(bare) && ipaddr.isValid(bare) ? ipaddr.process(bare).toString() : bare;
}

export function parseHostRule(text: string): HostRule | undefined {
  const [, host, port] = HOST_PATTERN.exec(text.toLowerCase()) ?? [];
  return host ? { host: canonicalHost(host), port: port ? Number(port) : undefined } : undefined;
}

export function endpointOf({ hostname, port, protocol }: URL): Endpoint {
  return { host: canonicalHost(hostname), port: Number(port) || (/^(https|wss):$/.test(protocol) ? 443 : 80) };
}

export const describeRule = ({ host, port }: HostRule): string =>
  (host.includes(':') ? `[${host}]` : host) + (port ? `:${port}` : '');

/** The `HOST:PORT` of a URL, as a provision names it. */
export const hostOfUrl = (url: string | URL): string => describeRule(endpointOf(new URL(url)));

/** A question with no port, as a lookup is, matches a rule for any port. */
export const matchesAny = (rules: HostRule[], { host, port }: HostRule): boolean =>
  rules.some(
    (rule) =>
      (rule.host.startsWith('*.') ? !isIP(host) && host.endsWith(rule.host.slice(1)) : host === rule.host) &&
      (!rule.port || !port || rule.port === port),
  );
