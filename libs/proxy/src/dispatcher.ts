import { Agent, fetch, Pool, ProxyAgent, type Dispatcher } from 'undici';
import { proxyFor } from './proxy-for.js';

/**
 * A dispatcher for undici that follows the proxy variables.
 * @param options These apply to direct connections, and all but `connect` to the proxy's too.
 * @param approve Is awaited before each request that a proxy would make, and throws to refuse it.
 */
export function proxyDispatcher(options: Agent.Options = {}, approve?: (origin: URL) => Promise<void>): Agent {
  const { connect: _direct, ...pooling } = options;
  return new Agent({
    factory(address) {
      const origin = new URL(address);
      const proxy = proxyFor(origin);
      if (!proxy) return new Pool(origin, options);
      // undici knows one name for SOCKS 5, and always leaves the lookup to the proxy.
      const uri = proxy.href.replace(/^socks5h:/, 'socks5:');
      // Proxies often refuse a tunnel to any port but 443, so plain HTTP does not ask for one.
      const through = new ProxyAgent({ ...pooling, uri, proxyTunnel: false });
      return approve ? through.compose(awaiting(() => approve(origin))) : through;
    },
  });
}

/** For a library that takes a `fetch`. Node's own ignores the proxy variables. */
export function proxiedFetch(options?: Agent.Options): typeof globalThis.fetch {
  const dispatcher = proxyDispatcher(options);
  return ((url: string, init: object) => fetch(url, { ...init, dispatcher })) as unknown as typeof globalThis.fetch;
}

const awaiting =
  (approval: () => Promise<void>): Dispatcher.DispatcherComposeInterceptor =>
  (dispatch) =>
  (request, handler) => {
    approval()
      .then(() => dispatch(request, handler))
      .catch((error: Error) => handler.onResponseError?.(null as never, error));
    return true;
  };
