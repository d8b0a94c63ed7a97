import { lookup } from 'node:dns/promises';
import { isIP } from 'node:net';
import { settlesWithin } from '@retinue/flow';
import { addressPolicy } from './address-policy.js';

const LOOKUP_MS = 2_000;
/** Names that no public DNS has: a single label, or an ending that is kept for private use. */
const PRIVATE_NAME = /^[^.]+\.?$|\.(?:localhost|local|internal|intranet|lan|corp|home|home\.arpa)\.?$/;

/** `allowed` is private, and opened by the operator. `unknown` is a name that does not resolve here now. */
export type Reach = 'public' | 'allowed' | 'private' | 'unknown';

async function addressesOf(hostname: string): Promise<string[]> {
  const host = hostname.replaceAll(/^\[|\]$/g, '');
  if (isIP(host)) return [host];
  const found = lookup(host, { all: true }).catch(() => []);
  return (await settlesWithin(found, LOOKUP_MS)) ? (await found).map(({ address }) => address) : [];
}

/** Where a URL leads from this server, without connecting. It guards nothing: DNS may answer otherwise later. */
export async function reachOf({ hostname }: URL, allowedNetworks: string[]): Promise<Reach> {
  const addresses = await addressesOf(hostname);
  if (addresses.length === 0) return PRIVATE_NAME.test(hostname) ? 'private' : 'unknown';
  if (addresses.some(addressPolicy([]))) return 'public';
  return addresses.some(addressPolicy(allowedNetworks)) ? 'allowed' : 'private';
}

/** A proxy may choose any of a name's addresses. Where only the proxy can look names up, the name alone is judged. */
export async function mayAskProxyFor({ hostname }: URL, mayReach: (address: string) => boolean): Promise<boolean> {
  const addresses = await addressesOf(hostname);
  return addresses.length > 0 ? addresses.every(mayReach) : !PRIVATE_NAME.test(hostname);
}
