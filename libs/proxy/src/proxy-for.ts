/** Reads `HTTPS_PROXY`, `HTTP_PROXY`, `ALL_PROXY` and `NO_PROXY`, in either letter case. */
import { BlockList, isIP } from 'node:net';

type Env = Record<string, string | undefined>;

const ALWAYS_DIRECT = ['localhost', '127.0.0.0/8', '::1'];

const variable = (env: Env, name: string): string => (env[name] || env[name.toUpperCase()] || '').trim();
const familyOf = (address: string) => (isIP(address) === 6 ? 'ipv6' : 'ipv4');
const bare = (host: string): string => host.replaceAll(/^\[|\]$|\.$/g, '');

function isInRange(address: string, range: string): boolean {
  const [network = '', bits] = range.split('/');
  const width = isIP(network) === 6 ? 128 : 32;
  const prefix = bits ? Number(bits) : width;
  if (!isIP(network) || !Number.isInteger(prefix) || prefix < 0 || prefix > width) return false;
  const list = new BlockList();
  list.addSubnet(network, prefix, familyOf(network));
  return list.check(address, familyOf(address));
}

/** As in curl, a name covers its subdomains with or without a leading dot, and a range covers literal addresses only. */
function covers(entry: string, host: string, port: string): boolean {
  if (entry === '*') return true;
  const [, place = entry, onlyPort = port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? [];
  if (onlyPort !== port) return false;
  return isIP(host) ? isInRange(host, bare(place)) : `.${host}`.endsWith(`.${bare(place).replace(/^\*?\./, '')}`);
}

/** The proxy that a request to this URL goes through, if any. Loopback is always reached directly. */
export function proxyFor(url: URL, env: Env = process.env): URL | undefined {
  const isSecure = /^(https|wss):$/.test(url.protocol);
  const name = [isSecure ? 'https_proxy' : 'http_proxy', 'all_proxy'].find((each) => variable(env, each));
  if (!name) return undefined;
  const direct = [
    ...ALWAYS_DIRECT,
    ...(variable(env, 'no_proxy')
      .toLowerCase()
      .match(/[^\s,]+/g) ?? []),
  ];
  if (direct.some((entry) => covers(entry, bare(url.hostname), url.port || (isSecure ? '443' : '80'))))
    return undefined;

  // A proxy that is named with no scheme speaks plain HTTP, whatever it is asked for.
  const proxy = variable(env, name).replace(/^(?!\w+:\/\/)/, 'http://');
  if (/^(https?|socks(4a?|5h?)?):/i.test(proxy) && URL.canParse(proxy)) return new URL(proxy);
  // The value is not quoted, because it may hold a password.
  throw new Error(
    `${name.toUpperCase()} must be the URL of an HTTP or SOCKS proxy, such as http://proxy.example:3128.`,
  );
}
