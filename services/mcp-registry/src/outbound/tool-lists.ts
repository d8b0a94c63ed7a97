import { Injectable } from '@nestjs/common';
import { RetinueError, VERSION } from '@retinue/contracts';
import { connectionFailed, MAX_REPLY_BYTES, Outbound, Unreachable } from './outbound.js';
import type { Upstream } from './upstream.js';

/** The timeout has to fall within a query's deadline. */
const TIMEOUT_MS = 8_000;
const MAX_TOOLS = 1_000;

/** Asks a remote server for its tools, as a client of Retinue's own. It calls none of them. */
@Injectable()
export class ToolLists {
  constructor(private readonly outbound: Outbound) {}

  async of(upstream: Upstream): Promise<string[]> {
    const [{ Client }, { StreamableHTTPClientTransport }, { SSEClientTransport }] = await Promise.all([
      import('@modelcontextprotocol/sdk/client/index.js'),
      import('@modelcontextprotocol/sdk/client/streamableHttp.js'),
      import('@modelcontextprotocol/sdk/client/sse.js'),
    ]);
    const done = new AbortController();
    const deadline = setTimeout(() => done.abort(), TIMEOUT_MS);
    const { signal } = done;
    // The SDK's own errors quote the server's reply, so the cause is noted here.
    let cause: RetinueError | undefined;
    const fetch = this.outbound.fetcher(MAX_REPLY_BYTES, signal, async (outgoing) => {
      const matters = outgoing.method === 'POST' || upstream.transport === 'sse';
      const incoming = await upstream.send(outgoing).catch((error: unknown) => {
        if (matters && error instanceof RetinueError) cause ??= error;
        throw error;
      });
      if (matters && incoming.statusCode >= 400)
        cause ??= connectionFailed(`It answered with HTTP ${incoming.statusCode}.`);
      return incoming;
    });
    const transport = new (upstream.transport === 'sse' ? SSEClientTransport : StreamableHTTPClientTransport)(
      upstream.url,
      { fetch },
    );
    const client = new Client({ name: 'retinue', version: VERSION });
    try {
      await client.connect(transport, { signal });
      const names: string[] = [];
      let cursor: string | undefined;
      while (client.getServerCapabilities()?.tools && names.length < MAX_TOOLS) {
        const page = await client.listTools({ cursor }, { signal });
        names.push(...page.tools.map(({ name }) => name));
        if (!(cursor = page.nextCursor)) break;
      }
      // A server need not let its sessions be ended.
      if ('terminateSession' in transport) await transport.terminateSession().catch(() => undefined);
      return names.slice(0, MAX_TOOLS);
    } catch {
      if (signal.aborted) throw new Unreachable('It did not answer in time.');
      throw cause ?? connectionFailed('It does not answer as an MCP server.');
    } finally {
      clearTimeout(deadline);
      await client.close();
      done.abort();
    }
  }
}
