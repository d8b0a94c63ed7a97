import { proxyAgentFor } from '@retinue/proxy';
import type { Transport } from './transport.js';

/** On `node:http`, which a new process has ready about 80 ms sooner than `fetch`. */
export const nodeTransport: Transport = async ({ url, method, headers, body, timeoutMs, signal }) => {
  const { request } = url.protocol === 'https:' ? await import('node:https') : await import('node:http');
  const agent = await proxyAgentFor(url);
  return new Promise((resolve, reject) => {
    const outgoing = request(url, { method, headers, agent, signal, timeout: timeoutMs }, (response) =>
      resolve({ status: response.statusCode ?? 0, body: response.setEncoding('utf8') }),
    );
    outgoing.on('timeout', () => outgoing.destroy(new Error(`no answer within ${timeoutMs / 1000} s`)));
    outgoing.on('error', reject).end(body);
  });
};
