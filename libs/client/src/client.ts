import type { ApiOperation, InputOf, Operation, OutputOf } from '@retinue/contracts';
import { ERROR_CODES, hasCode, RetinueError, type Problem } from '@retinue/contracts/errors';
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { ROUTES } from './routes.generated.js';
import {
  assertSafeForCredentials,
  NetworkError,
  type HttpRequest,
  type HttpResponse,
  type Transport,
} from './transport.js';

export interface ClientOptions {
  serverUrl: string;
  transport: Transport;
  token?: string;
  /** Used by calls that name no `workspace_id`. */
  workspaceId?: string;
  /** The longest the server may stay silent; 30 s by default. */
  timeoutMs?: number;
  allowInsecureHttp?: boolean;
}

/** The field that an operation names in `uploads` takes base64, or bytes, which are sent as the request's body. */
type WithBytes<In, Field> = { [Key in keyof In]: Key extends Field ? In[Key] | Uint8Array : In[Key] };
type Accepted<Op extends Operation> = Op['kind'] extends 'call' ? WithBytes<InputOf<Op>, Op['uploads']> : InputOf<Op>;
type Input<Op extends Operation> = Omit<Accepted<Op>, 'workspace_id'> & { workspace_id?: string };
type Arguments<Op extends Operation> =
  object extends Input<Op> ? [input?: Input<Op>, signal?: AbortSignal] : [input: Input<Op>, signal?: AbortSignal];

/** One method per operation. A stream resumes by itself after a broken connection. */
export type Client = {
  [Op in ApiOperation as Op['name']]: (
    ...args: Arguments<Op>
  ) => Op['kind'] extends 'stream' ? AsyncGenerator<OutputOf<Op>> : Promise<OutputOf<Op>>;
};

type Fields = Record<string, unknown>;
type Route = readonly [method: string, path: string, cursorField?: string];

const RECONNECT_DELAY_MS = 250;
/** Streams send a comment every 5 s, so they need more patience than a short timeout allows. */
const MIN_STREAM_SILENCE_MS = 15_000;
/** A deploy or a short outage should not end a stream. */
const RECONNECT_FOR_MS = 5 * 60_000;

class Connection {
  private readonly server: URL;
  private readonly timeoutMs: number;

  constructor(private readonly options: ClientOptions) {
    this.server = new URL(options.serverUrl);
    this.timeoutMs = options.timeoutMs ?? 30_000;
    assertSafeForCredentials(this.server, options.allowInsecureHttp);
  }

  async call(route: Route, input: Fields, signal?: AbortSignal): Promise<unknown> {
    const response = await this.send(route, input, this.timeoutMs, signal);
    const text = await this.readAll(response);
    try {
      return JSON.parse(text);
    } catch {
      throw new RetinueError('internal', `${this.server.origin} did not answer with JSON. Is it a Retinue server?`);
    }
  }

  async *stream(route: Route, input: Fields, signal?: AbortSignal): AsyncGenerator {
    const resume = { ...input };
    let lastHeardAt: number | undefined;
    for (;;) {
      try {
        const response = await this.send(route, resume, Math.max(this.timeoutMs, MIN_STREAM_SILENCE_MS), signal);
        const events: EventSourceMessage[] = [];
        let hasEnded = false;
        const parser = createParser({ onEvent: (event) => events.push(event) });
        for await (const chunk of this.read(response)) {
          lastHeardAt = Date.now();
          parser.feed(chunk);
          for (const { id, event, data } of events.splice(0)) {
            if (event === 'error') throw RetinueError.fromProblem(JSON.parse(data) as Problem);
            if (id) resume[route[2]!] = id;
            // The reply is still read to its end, which leaves its connection fit for the next call.
            if (event === 'end') hasEnded = true;
            else yield JSON.parse(data);
          }
        }
        if (hasEnded) return;
        throw new NetworkError(`The stream from ${this.server.origin} broke off.`);
      } catch (error) {
        const passing = error instanceof NetworkError || hasCode(error, 'unavailable', 'internal');
        if (!passing || signal?.aborted || !lastHeardAt || Date.now() - lastHeardAt > RECONNECT_FOR_MS) throw error;
        await new Promise((resolve) => setTimeout(resolve, RECONNECT_DELAY_MS));
      }
    }
  }

  private async send([method, template]: Route, input: Fields, timeoutMs: number, signal?: AbortSignal) {
    const { idempotency_key, ...fields } = input;
    const path = template.replaceAll(/\{(\w+)\}/g, (_, name: string) => {
      const value = fields[name] ?? (name === 'workspace_id' ? this.options.workspaceId : undefined);
      if (value === undefined || value === '') throw RetinueError.invalid(name, 'is required');
      // A URL would resolve these, and name another route.
      if (value === '.' || value === '..') throw RetinueError.invalid(name, 'must not be "." or ".."');
      delete fields[name];
      return encodeURIComponent(value as string);
    });
    const url = new URL(this.server.pathname.replace(/\/$/, '') + path, this.server);
    const headers: Record<string, string> = { accept: 'application/json' };
    if (this.options.token) headers.authorization = `Bearer ${this.options.token}`;
    if (typeof idempotency_key === 'string') headers['idempotency-key'] = encodeURIComponent(idempotency_key);

    const file = Object.values(fields).find((value) => ArrayBuffer.isView(value)) as HttpRequest['body'];
    let body = file;
    if (file) headers['content-type'] = 'application/octet-stream';
    if (file || method === 'GET' || method === 'DELETE') {
      for (const [name, value] of Object.entries(fields))
        if (value !== undefined && value !== file) url.searchParams.set(name, value as string);
    } else {
      headers['content-type'] = 'application/json';
      body = JSON.stringify(fields);
    }
    const response = await this.options
      .transport({ url, method, headers, body, timeoutMs, signal })
      .catch((error: unknown) => {
        throw this.unreachable(error);
      });
    if (response.status >= 300) throw this.refusal(response.status, await this.readAll(response));
    return response;
  }

  private async *read({ body }: HttpResponse): AsyncGenerator<string> {
    try {
      yield* body;
    } catch (error) {
      throw this.unreachable(error);
    }
  }

  private async readAll(response: HttpResponse): Promise<string> {
    let text = '';
    for await (const chunk of this.read(response)) text += chunk;
    return text;
  }

  private unreachable(cause: unknown): NetworkError {
    const { message, code } = cause as NodeJS.ErrnoException;
    return new NetworkError(`Cannot reach ${this.server.origin}: ${message || code}`, { cause });
  }

  private refusal(status: number, body: string): RetinueError {
    try {
      const problem = JSON.parse(body) as Problem;
      if (problem.code in ERROR_CODES) return RetinueError.fromProblem(problem);
    } catch {
      // A proxy's error page, which the status describes well enough.
    }
    return new RetinueError(
      status >= 502 ? 'unavailable' : 'internal',
      `${this.server.origin} answered with HTTP ${status}.`,
    );
  }
}

export function createClient(options: ClientOptions): Client {
  const connection = new Connection(options);
  const methods = Object.entries<Route>(ROUTES).map(([name, route]) => [
    name,
    (input: Fields = {}, signal?: AbortSignal) =>
      route[2] ? connection.stream(route, input, signal) : connection.call(route, input, signal),
  ]);
  return Object.fromEntries(methods) as Client;
}
