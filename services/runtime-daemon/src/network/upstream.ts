/** How the daemon itself gets to a host: directly, or through the proxy that the machine's environment names. */
import type { LookupAddress } from 'node:dns';
import { once } from 'node:events';
import * as http from 'node:http';
import * as https from 'node:https';
import { connect, type Socket } from 'node:net';
import { proxyFor } from '@retinue/proxy';
import { describeRule, endpointOf, type Endpoint } from './host-rules.js';

const CONNECT_MS = 30_000;

export const proxyTo = (endpoint: Endpoint): URL | undefined =>
  proxyFor(new URL(`${endpoint.port === 80 ? 'http' : 'https'}://${describeRule(endpoint)}`));

const credentialsOf = ({ username, password }: URL): string[] => [username, password].map(decodeURIComponent);

/** Starts a request to an HTTP proxy, with its credentials. */
export function requestToProxy(
  proxy: URL,
  { headers, ...options }: http.RequestOptions & { headers?: http.OutgoingHttpHeaders },
): http.ClientRequest {
  const authorization = `Basic ${Buffer.from(credentialsOf(proxy).join(':')).toString('base64')}`;
  return (proxy.protocol === 'https:' ? https : http).request({
    ...endpointOf(proxy),
    ...options,
    headers: { ...headers, ...(proxy.username && { 'proxy-authorization': authorization }) },
  });
}

async function tunnel(proxy: URL, endpoint: Endpoint): Promise<Socket> {
  if (proxy.protocol.startsWith('socks')) {
    const { SocksClient } = await import('socks');
    const [userId, password] = credentialsOf(proxy);
    const type = proxy.protocol.startsWith('socks4') ? 4 : 5;
    const through = { host: endpointOf(proxy).host, port: Number(proxy.port) || 1080, type, userId, password } as const;
    return (await SocksClient.createConnection({ proxy: through, command: 'connect', destination: endpoint })).socket;
  }
  const path = describeRule(endpoint);
  const request = requestToProxy(proxy, { method: 'CONNECT', path, headers: { host: path }, agent: false }).end();
  const answer = once(request, 'connect', { signal: AbortSignal.timeout(CONNECT_MS) });
  answer.catch(() => request.destroy());
  const [{ statusCode }, socket, head] = (await answer) as [http.IncomingMessage, Socket, Buffer];
  if (statusCode !== 200) {
    socket.destroy();
    throw new Error(`The machine's proxy answered ${statusCode}.`);
  }
  socket.unshift(head);
  return socket;
}

/** @param addresses The ones that were judged. A direct connection keeps to them, and a proxy is given the name. */
export async function dial(endpoint: Endpoint, addresses: LookupAddress[]): Promise<Socket> {
  const proxy = proxyTo(endpoint);
  if (proxy) return tunnel(proxy, endpoint);
  const socket = connect({
    ...endpoint,
    noDelay: true,
    allowHalfOpen: true,
    autoSelectFamily: true,
    // The default of 250 ms gives up on a distant host's first address too soon.
    autoSelectFamilyAttemptTimeout: 2_000,
    lookup: (_name, _options, found) => process.nextTick(found, null, addresses),
  });
  await once(socket, 'connect', { signal: AbortSignal.timeout(CONNECT_MS) }).catch((error: unknown) => {
    socket.destroy();
    throw error;
  });
  return socket;
}
