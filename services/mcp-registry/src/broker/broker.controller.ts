import { Controller, type OnModuleDestroy } from '@nestjs/common';
import { Answers, Bus } from '@retinue/bus';
import {
  authenticateRun,
  causedBy,
  hasCode,
  kindOf,
  newEvent,
  openExchange,
  RetinueError,
  type BrokerPart,
  type BrokerRequest,
  type DomainEvent,
  type RunActor,
} from '@retinue/contracts';
import { Batcher, until } from '@retinue/flow';
import { errorMessage } from '@retinue/formats/mcp-messages';
import { Keyring } from '@retinue/secrets';
import { Outbox, Store } from '@retinue/store';
import { connectionFailed, discard } from '../outbound/outbound.js';
import { Exchange } from './exchange.js';
import { replyParts } from './replies.js';
import { scopeRefusal } from './scope-refusal.js';
import { StreamPermit } from './stream-permit.js';
import { toolsCalledIn } from './tool-calls.js';
import { Upstreams, type Brokered } from './upstreams.js';

/** This leaves room for each of an agent's servers to have a stream and a call open. */
const MAX_OPEN_PER_TOKEN = 200;
/** Calls under way may hold up a shutdown for this long. */
const FINISH_MS = 5_000;

function refusal({ code, message }: RetinueError): BrokerPart {
  return {
    head: {
      status: code === 'connection_failed' ? 502 : kindOf(code).http,
      headers: { 'content-type': 'application/json' },
    },
    text: errorMessage(null, code === 'connection_failed' ? `The MCP server failed. ${message}` : message),
    end: 'whole',
  };
}

/** Takes a tool's request with its run token, and makes it to the real server with the real credentials. */
@Controller()
export class BrokerController implements OnModuleDestroy {
  /** Open exchanges are keyed by run token. */
  private readonly open = new Map<string, Set<Exchange>>();
  private readonly audit = new Batcher<DomainEvent[]>((groups) => this.record(groups.flat()));

  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly keyring: Keyring,
    private readonly upstreams: Upstreams,
  ) {}

  async onModuleDestroy(): Promise<void> {
    const exchanges = () => [...this.open.values()].flatMap((siblings) => [...siblings]);
    await until('MCP calls to end', () => !exchanges().some(({ isCall }) => isCall), FINISH_MS).catch((err: unknown) =>
      this.bus.log.warn({ err }, 'MCP calls are cut off'),
    );
    for (const exchange of exchanges()) exchange.close();
  }

  @Answers(openExchange)
  async start(request: BrokerRequest) {
    const { token } = request;
    const siblings = this.open.get(token) ?? new Set();
    if (siblings.size >= MAX_OPEN_PER_TOKEN)
      return refusal(new RetinueError('too_many_attempts', `A run can have ${MAX_OPEN_PER_TOKEN} MCP requests open.`));
    const exchange: Exchange = new Exchange(
      this.bus,
      request,
      (signal) => this.answer(request, signal),
      () => {
        if (siblings.delete(exchange) && siblings.size === 0) this.open.delete(token);
      },
    );
    this.open.set(token, siblings.add(exchange));
    return exchange.read();
  }

  private async *answer(request: BrokerRequest, signal: AbortSignal): AsyncGenerator<BrokerPart> {
    let hasBegun = false;
    try {
      for await (const part of await this.forward(request, signal)) {
        hasBegun = true;
        yield part;
      }
    } catch (err) {
      const isKnown = err instanceof RetinueError;
      if (!isKnown && !signal.aborted) this.bus.log.warn({ err, server_id: request.server_id }, 'MCP request failed');
      const error = isKnown ? err : new RetinueError('unavailable', 'The request could not be completed. Try again.');
      yield hasBegun ? { end: 'broken' } : refusal(error);
    }
  }

  private async forward(
    request: BrokerRequest,
    signal: AbortSignal,
  ): Promise<AsyncIterable<BrokerPart> | BrokerPart[]> {
    const { token, server_id, method, headers, body, endpoint } = request;
    const run = await this.bus.ask(authenticateRun, { token });
    const server = await this.find(run, server_id);
    // A sealed endpoint serves one conversation, and only while the server keeps the address that it was given by.
    const holder = `endpoint:${run.conversation_id}:${server.id}:${server.url.href}`;
    const url = endpoint ? this.openEndpoint(endpoint, holder) : server.url;
    if (body !== undefined) await this.recordCalls(run, server, body);

    const permit = new StreamPermit(signal, async () => {
      await this.bus.ask(authenticateRun, { token });
      await this.upstreams.find(run.agent_id, server_id);
    });
    const incoming = await server.send({ url, method, headers, body, signal });
    const lacksScope = scopeRefusal(incoming, server);
    if (lacksScope) {
      discard(incoming);
      return [lacksScope];
    }
    return replyParts(incoming, {
      secrets: server.secrets,
      whenAllowed: () => permit.whenValid(),
      endpointFor: (given) => this.sealEndpoint(given, server, holder),
    });
  }

  private async find(run: RunActor, serverId: string): Promise<Brokered> {
    try {
      if (run.read_only) throw new RetinueError('forbidden', 'A token that only reads cannot use MCP servers.');
      return await this.upstreams.find(run.agent_id, serverId);
    } catch (error) {
      if (hasCode(error, 'forbidden'))
        await this.store.record('request.refused', causedBy(run), {
          operation: 'broker',
          code: error.code,
          agent_id: run.agent_id,
        });
      throw error;
    }
  }

  /** The records are committed before the request leaves, so that no call is made without its record. */
  private async recordCalls(
    run: RunActor,
    { id: server_id, name: server, source }: Brokered,
    body: string,
  ): Promise<void> {
    const events = toolsCalledIn(body).map((tool) =>
      newEvent('mcp.tool_called', causedBy(run), { agent_id: run.agent_id, server_id, server, source, tool }),
    );
    if (events.length > 0) await this.audit.add(events);
  }

  /** This takes one statement, and has no relay of its own: the outbox's sweep publishes these in batches, off the path of the call. */
  private async record(events: DomainEvent[]): Promise<void> {
    await Outbox.write(this.store, events);
  }

  /** The URL may hold a credential, and any replica must be able to use it. */
  private sealEndpoint(given: string, { url: base }: Brokered, holder: string): string {
    const url = URL.parse(given, base.href);
    if (url?.origin !== base.origin) throw connectionFailed('It asks for messages at another origin.');
    return `?endpoint=${Buffer.from(this.keyring.seal(url.href, holder)).toString('base64url')}`;
  }

  private openEndpoint(sealed: string, holder: string): URL {
    try {
      return new URL(this.keyring.open<string>(Buffer.from(sealed, 'base64url').toString(), holder));
    } catch {
      throw new RetinueError('mcp_server_not_found', 'This MCP session is over. Open a new one.');
    }
  }
}
