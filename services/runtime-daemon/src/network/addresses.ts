/** Which addresses a run may reach by default. Its routes and the daemon's proxy both follow this one list. */
import { BlockList, isIP } from 'node:net';
import { networkInterfaces } from 'node:os';
import { words } from '@retinue/harnesses';
import ipaddr from 'ipaddr.js';

/** Private, loopback, link-local, multicast and reserved ranges, and the public-looking address of Azure's host. */
const CLOSED_RANGES = words(`0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24
  192.168.0.0/16 224.0.0.0/3 168.63.129.16/32`);

const IPV6_SUBNET_BITS = 64;

const closed = new BlockList();
for (const [address, length] of CLOSED_RANGES.map((range) => range.split('/')))
  closed.addSubnet(address!, Number(length));

/** Where the daemon answers a run's questions about names. */
export const RESOLVER_ADDRESS = '127.0.0.53';
/** These two lie in a reserved range, so that they cannot clash with a real network. */
export const STAND_IN_NETWORK = '240.0.0';
export const SLIRP_NETWORK = '240.1.0.0/24';

const ownAddresses = (): string[] =>
  Object.values(networkInterfaces()).flatMap((entries = []) => entries.map(({ address }) => address));

export const isLoopback = (host: string): boolean =>
  /(^|\.)localhost$/.test(host) || (isIP(host) > 0 && ipaddr.process(host).range() === 'loopback');

/**
 * Whether an address is on the internet, and is not one of this machine's. In IPv6 a home or an office has global addresses
 * behind its firewall, so the subnet of each of the machine's counts as private.
 */
export function isPublic(text: string, own = ownAddresses()): boolean {
  if (!isIP(text) || !ipaddr.isValid(text)) return false;
  const address = ipaddr.process(text);
  if (own.some((mine) => ipaddr.process(mine).toString() === address.toString())) return false;
  if (address.kind() === 'ipv4') return !closed.check(address.toString());
  // A translator's prefix carries an IPv4 address in its last four bytes.
  if (address.range() === 'rfc6052') return isPublic(address.toByteArray().slice(-4).join('.'), own);
  if (own.some((mine) => isIP(mine) === 6 && address.match(ipaddr.parse(mine), IPV6_SUBNET_BITS))) return false;
  return address.match(ipaddr.parseCIDR('2000::/3')) && !['6to4', 'teredo'].includes(address.range());
}

/** The ranges that cover a range but for some addresses. */
function without(range: string, holes: string[]): string[] {
  const [base, length] = ipaddr.IPv4.parseCIDR(range);
  if (!holes.some((hole) => ipaddr.IPv4.parse(hole).match(base, length))) return [range];
  if (length === 32) return [];
  const upper = base.octets.map((octet, index) => (index === length >> 3 ? octet | (128 >> (length % 8)) : octet));
  return [base.octets, upper].flatMap((half) => without(`${half.join('.')}/${length + 1}`, holes));
}

/** The IPv4 ranges that a run must have no route to. The `holes` are addresses that the machine's owner has allowed. */
export function closedRanges(holes: string[], own = ownAddresses()): string[] {
  const ownPublic = own.filter((address) => isIP(address) === 4 && !closed.check(address));
  return [...CLOSED_RANGES, ...new Set(ownPublic.map((address) => `${address}/32`))].flatMap((range) =>
    without(range, holes),
  );
}
