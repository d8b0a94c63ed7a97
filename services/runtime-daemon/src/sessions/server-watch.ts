/** Most tools go on without an MCP server that failed, and say nothing. So the daemon looks for itself. */
import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import type { McpServerConfig } from '@retinue/contracts';
import { SERVER_SIGN_INS, type Launching, type ToolDescriptor } from '@retinue/harnesses';
import { variableOf } from '@retinue/processes';
import { Refused, type Reach } from '../network/reach.js';
import type { ToolProcess } from '../processes/tool-process.js';

/** A launcher such as npx rewrites a server's command line, but hands its variables on. */
const SERVER_MARKER = 'RETINUE_MCP_SERVER';
const PING_MS = 10_000;
const PING = JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'ping' });

type Lack = [server: string, why: string];

/** Gives each of the agent's stdio servers a variable by which its processes are known. */
export function withMarkedServers(mcp: Launching['mcp'], { protocol }: ToolDescriptor): Launching['mcp'] {
  if (!mcp || protocol.listsServers) return mcp;
  const marked = Object.entries(mcp.given).map(([name, server]): [string, McpServerConfig] => [
    name,
    server.command ? { ...server, env: { ...server.env, [SERVER_MARKER]: markOf(name) } } : server,
  ]);
  return { ...mcp, given: Object.fromEntries(marked) };
}

/** In hex, as some tools fill in or run a value that looks like a variable or a command. */
const markOf = (name: string): string => `s${Buffer.from(name).toString('hex')}`;

/** A ping opens no session. A server that wants one first answers 400, which still shows that it is there. */
async function problemWith(
  { type, url = '', headers }: McpServerConfig,
  reach: Reach,
  maySignIn: boolean,
): Promise<string | undefined> {
  const isStream = type === 'sse';
  const request = await reach.request(new URL(url), isStream ? 'GET' : 'POST', {
    ...headers,
    accept: 'application/json, text/event-stream',
    'content-type': 'application/json',
  });
  request.on('error', () => undefined).end(isStream ? undefined : PING);
  try {
    const signal = AbortSignal.timeout(PING_MS);
    const [{ statusCode = 0 }] = (await once(request, 'response', { signal })) as [IncomingMessage];
    // The tool may hold a token for it that the daemon does not send.
    if (statusCode === 401 && maySignIn && Object.keys(headers ?? {}).length === 0) return undefined;
    const isDown = [401, 403, 502, 503, 504].includes(statusCode);
    return isDown ? `It answered with HTTP ${statusCode}.` : undefined;
  } finally {
    request.destroy();
  }
}

export class ServerWatch {
  private readonly servers: [string, McpServerConfig][];
  /** The stdio servers that should be running by now. */
  private readonly expected: Set<string>;
  private readonly maySignIn: boolean;

  constructor(
    mcp: Launching['mcp'],
    { protocol, startsServersLate, home }: ToolDescriptor,
    private readonly process: ToolProcess,
    /** Absent without isolation, where the daemon makes no connections for a run. */
    private readonly reach?: Reach,
  ) {
    this.servers = protocol.listsServers ? [] : Object.entries(mcp?.given ?? {});
    this.maySignIn = home.signIns?.some(({ label }) => label === SERVER_SIGN_INS) ?? false;
    this.expected = new Set(startsServersLate ? [] : this.marked);
  }

  /** To be asked only once the tool has had its chance to start them. */
  stopped(): Lack[] {
    if (this.marked.length === 0 || this.process.hasExited) return [];
    const marks = new Set(this.process.members().map(({ pid }) => variableOf(pid, SERVER_MARKER)));
    for (const name of this.marked) if (marks.has(markOf(name))) this.expected.add(name);
    return [...this.expected].flatMap((name) =>
      marks.has(markOf(name)) ? [] : [[name, 'It did not start, or has stopped. A check of the agent shows why.']],
    );
  }

  /** Tells of each remote server that refuses the run or cannot be reached. */
  async ping(tell: (...lack: Lack) => void): Promise<void> {
    const { reach } = this;
    if (!reach) return;
    const remote = this.servers.filter(([, { url = '' }]) => URL.canParse(url));
    await Promise.all(
      remote.map(async ([name, server]) => {
        const problem = await problemWith(server, reach, this.maySignIn).catch((error: NodeJS.ErrnoException) =>
          // The sandbox names a host that it refuses itself.
          error instanceof Refused
            ? undefined
            : `It could not be reached: ${error.name === 'AbortError' ? 'it gave no answer' : error.message}.`,
        );
        if (problem) tell(name, problem);
      }),
    );
  }

  private get marked(): string[] {
    return this.servers.flatMap(([name, { env }]) => (env?.[SERVER_MARKER] ? [name] : []));
  }
}
