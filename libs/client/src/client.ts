import type { ApiOperation, InputOf, Operation, OutputOf } from '@retinue/contracts';
import { ERROR_CODES, hasCode, RetinueError, type Problem } from '@retinue/contracts/errors';
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { newKey, pause, withRetries } from './retries.js';
import { ROUTES } from './routes.generated.js';
import {
  assertSafeForCredentials,
  NetworkError,
  type HttpRequest,
  type HttpResponse,
  type Transport,
} from './transport.js';

export interface Write extends Pick<HttpRequest, 'method' | 'url' | 'body'> {
  /** Whether a second call under another key would add something again. */
  adds: boolean;
}

/** Chooses the idempotency key of a write that names none, and has it sent. */
export type KeyKeeper = (write: Write, send: (key: string) => Promise<unknown>) => Promise<unknown>;

export interface ClientOptions {
  serverUrl: string;
  transport: Transport;
  token?: string;
  /** Used by calls that name no `workspace_id`. A function is asked only by those that need one. */
  workspaceId?: string | (() => Promise<string>);
  /** The longest the server may stay silent; 30 s by default. */
  timeoutMs?: number;
  allowInsecureHttp?: boolean;
  /** With `false`, a call is sent once and under no key but its own. Otherwise a lost write or a 429 is tried again. */
  retries?: boolean;
  /** Each write gets a new key by default. */
  keyKeeper?: KeyKeeper;
  /** Hears that a call is about to wait, because its token has passed its rate. */
  onThrottled?: (seconds: number) => void;
}

/** The field that an operation names in `uploads` takes base64, or bytes, which are sent as the request's body. */
type WithBytes<In, Field> = { [Key in keyof In]: Key extends Field ? In[Key] | Uint8Array : In[Key] };
type Accepted<Op extends Operation> = Op['kind'] extends 'call' ? WithBytes<InputOf<Op>, Op['uploads']> : InputOf<Op>;
type Input<Op extends Operation> = Omit<Accepted<Op>, 'workspace_id'> & {
  workspace_id?: string;
  idempotency_key?: string;
};
type Arguments<Op extends Operation> =
  object extends Input<Op> ? [input?: Input<Op>, signal?: AbortSignal] : [input: Input<Op>, signal?: AbortSignal];

/** One method per operation. A stream resumes by itself after a broken connection. */
export type Client = {
  [Op in ApiOperation as Op['name']]: (
    ...args: Arguments<Op>
  ) => Op['kind'] extends 'stream' ? AsyncGenerator<OutputOf<Op>> : Promise<OutputOf<Op>>;
};

type Fields = Record<string, unknown>;
/** A stream has a `cursor` field, and a write that takes an idempotency key says whether it `adds`. */
type Route = readonly [method: string, path: string, traits?: { cursor?: string; adds?: boolean }];

const withNewKey: KeyKeeper = (_write, send) => send(newKey());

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

  async call(route: Route, { idempotency_key, ...input }: Fields, signal?: AbortSignal): Promise<unknown> {
    const { retries = true, keyKeeper = withNewKey } = this.options;
    const request = await this.requestFor(route, input, this.timeoutMs, signal);
    const adds = route[2]?.adds;
    const send = (key?: string): Promise<unknown> => {
      if (key !== undefined) request.headers['idempotency-key'] = encodeURIComponent(key);
      return this.persist(request, adds !== undefined, async () => this.readJson(await this.send(request)));
    };
    if (typeof idempotency_key === 'string') return send(idempotency_key);
    return retries && adds !== undefined ? keyKeeper({ ...request, adds }, send) : send();
  }

  async *stream(route: Route, input: Fields, signal?: AbortSignal): AsyncGenerator {
    const resume = { ...input };
    let lastHeardAt: number | undefined;
    for (;;) {
      try {
        const request = await this.requestFor(route, resume, Math.max(this.timeoutMs, MIN_STREAM_SILENCE_MS), signal);
        const response = await this.persist(request, false, () => this.send(request));
        const events: EventSourceMessage[] = [];
        let hasEnded = false;
        const parser = createParser({ onEvent: (event) => events.push(event) });
        for await (const chunk of this.read(response)) {
          lastHeardAt = Date.now();
          parser.feed(chunk);
          for (const { id, event, data } of events.splice(0)) {
            if (event === 'error') throw RetinueError.fromProblem(JSON.parse(data) as Problem);
            if (id) resume[route[2]!.cursor!] = id;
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
        await pause(RECONNECT_DELAY_MS);
      }
    }
  }

  private persist<Reply>({ timeoutMs, signal }: HttpRequest, isKeyed: boolean, send: () => Promise<Reply>) {
    const { retries = true, onThrottled } = this.options;
    return retries ? withRetries(send, { resendWithinMs: isKeyed ? timeoutMs : 0, signal, onThrottled }) : send();
  }

  private async requestFor(
    [method, template]: Route,
    input: Fields,
    timeoutMs: number,
    signal?: AbortSignal,
  ): Promise<HttpRequest> {
    const fields = { ...input };
    const { workspaceId } = this.options;
    if (template.includes('{workspace_id}'))
      fields.workspace_id ??= typeof workspaceId === 'function' ? await workspaceId() : workspaceId;
    const path = template.replaceAll(/\{(\w+)\}/g, (_, name: string) => {
      const value = fields[name];
      if (value === undefined || value === '') throw RetinueError.invalid(name, 'is required');
      // A URL would resolve these, and name another route.
      if (value === '.' || value === '..') throw RetinueError.invalid(name, 'must not be "." or ".."');
      delete fields[name];
      return encodeURIComponent(value as string);
    });
    const url = new URL(this.server.pathname.replace(/\/$/, '') + path, this.server);
    const headers: Record<string, string> = { accept: 'application/json' };
    if (this.options.token) headers.authorization = `Bearer ${this.options.token}`;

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
    return { url, method, headers, body, timeoutMs, signal };
  }

  private async send(request: HttpRequest): Promise<HttpResponse> {
    const response = await this.options.transport(request).catch((error: unknown) => {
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

  private async readJson(response: HttpResponse): Promise<unknown> {
    const text = await this.readAll(response);
    try {
      return JSON.parse(text);
    } catch {
      throw new RetinueError('internal', `${this.server.origin} did not answer with JSON. Is it a Retinue server?`);
    }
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
      route[2]?.cursor ? connection.stream(route, input, signal) : connection.call(route, input, signal),
  ]);
  return Object.fromEntries(methods) as Client;
}
