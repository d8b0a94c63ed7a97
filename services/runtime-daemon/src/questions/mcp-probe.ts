/** A program of its own, which the daemon runs in a tool's sandbox and then kills with all that it started. */
import { json } from 'node:stream/consumers';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { McpServerConfig, ToolListing } from '@retinue/contracts';
import { VERSION } from '@retinue/contracts/version';
import { RUN_MARKER } from '@retinue/home';
import { proxiedFetch } from '@retinue/proxy/dispatcher';
import type { ProbeLine, ProbeOrder } from './check-servers.js';

/** Enough that masking sees a whole secret, of the largest size allowed. */
const KEPT_WORDS_LENGTH = 256 * 1024;
const MAX_REPLY_BYTES = 10 * 1024 * 1024;
const MAX_PAGES = 50;

const { servers, sharesEnv } = (await json(process.stdin)) as ProbeOrder;
const inherited = (sharesEnv ? process.env : { [RUN_MARKER]: process.env[RUN_MARKER] }) as Record<string, string>;
const fetch = proxiedFetch({ maxResponseSize: MAX_REPLY_BYTES });

function transportTo(
  { type, command, args, env, cwd, url, headers }: McpServerConfig,
  hear: (text: string) => void,
): Transport {
  if (!command) {
    const Remote = type === 'sse' ? SSEClientTransport : StreamableHTTPClientTransport;
    return new Remote(new URL(url!), { requestInit: { headers }, fetch });
  }
  const transport = new StdioClientTransport({
    command,
    args,
    env: { ...inherited, ...env },
    cwd: typeof cwd === 'string' ? cwd : undefined,
    stderr: 'pipe',
    maxBufferSize: MAX_REPLY_BYTES,
  });
  transport.stderr!.on('data', (chunk) => hear(String(chunk)));
  return transport;
}

async function listTools(server: McpServerConfig): Promise<ToolListing> {
  const client = new Client({ name: 'retinue', version: VERSION });
  let stderr = '';
  // Stray lines are errors too, but tools pass over those.
  const flooded = new AbortController();
  const options = { signal: flooded.signal };
  // oxlint-disable-next-line unicorn/prefer-add-event-listener -- it is no event target
  client.onerror = ({ message }) => {
    if (message.includes('exceeded maximum size')) flooded.abort('It printed a line of over 10 MiB.');
  };
  try {
    await client.connect(
      transportTo(server, (text) => (stderr = (stderr + text).slice(-KEPT_WORDS_LENGTH))),
      options,
    );
    const tools: string[] = [];
    let cursor: string | undefined;
    for (let page = 0; client.getServerCapabilities()?.tools && page < MAX_PAGES; page += 1) {
      const listed = await client.listTools({ cursor }, options);
      tools.push(...listed.tools.map(({ name }) => name));
      if (!(cursor = listed.nextCursor)) break;
    }
    return { tools };
  } catch (error) {
    const { message, cause, code } = error as Error & { code?: unknown };
    const status = typeof code === 'number' && code >= 300 && `It answered with HTTP ${code}.`;
    const words = [status, message.slice(0, KEPT_WORDS_LENGTH), cause instanceof Error && cause.message, stderr.trim()];
    return { problem: words.filter(Boolean).join('\n') };
  }
}

await Promise.all(
  Object.entries(servers).map(async ([name, server]) =>
    console.log(JSON.stringify({ name, listing: await listTools(server) } satisfies ProbeLine)),
  ),
);
