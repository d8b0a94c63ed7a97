import type { Agent } from 'node:http';
import { proxyFor } from './proxy-for.js';

const agents = new Map<string, Promise<Agent>>();

/** The libraries are loaded only behind a proxy, so that the CLI starts no later without one. */
async function makeAgent(proxy: URL, tunnels: boolean): Promise<Agent> {
  const options = { keepAlive: true };
  if (proxy.protocol.startsWith('socks'))
    return new (await import('socks-proxy-agent')).SocksProxyAgent(proxy, options);
  if (tunnels) return new (await import('https-proxy-agent')).HttpsProxyAgent(proxy, options);
  // A kept connection would be sent the next request's path without its host.
  return new (await import('http-proxy-agent')).HttpProxyAgent(proxy);
}

/** The agent for `node:http`, `node:https` or `ws` that leads through this URL's proxy. There is none for a direct request. */
export async function proxyAgentFor(url: URL): Promise<Agent | undefined> {
  const proxy = proxyFor(url);
  if (!proxy) return undefined;
  // Proxies often refuse a tunnel to any port but 443, so plain HTTP does not ask for one.
  const tunnels = url.protocol !== 'http:';
  const key = `${tunnels} ${proxy.href}`;
  if (!agents.has(key)) agents.set(key, makeAgent(proxy, tunnels));
  return agents.get(key);
}
