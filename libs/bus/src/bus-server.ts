import { Catch, type RpcExceptionFilter } from '@nestjs/common';
import { Server, type CustomTransportStrategy, type MessageHandler } from '@nestjs/microservices';
import {
  ERROR_CODES,
  hasCode,
  INTERNAL_CALLS,
  isRecord,
  Keyed,
  OPERATIONS,
  parse,
  project,
  rateKindOf,
  refusalOf,
  RetinueError,
  takesKey,
  type Actor,
  type InternalCall,
  type Operation,
  type ServiceName,
  type StreamRead,
} from '@retinue/contracts';
import { endOfTurn } from '@retinue/flow';
import { continueTrace, inSpan, withTrace } from '@retinue/observability';
import type { Msg, Subscription } from 'nats';
import { Histogram } from 'prom-client';
import { throwError, type Observable } from 'rxjs';
import { bytesOfBody, encodeBody } from './bodies.js';
import type { Bus, ReplyEnvelope, RequestEnvelope } from './bus.js';
import type { EventStream } from './event-stream.js';
import { asDownload, offerFile, readInput, type OutgoingFile } from './files.js';
import { invoke } from './handlers.js';
import { inProgressSubject } from './lost-requests.js';
import { reactionsOf } from './reactions.js';
import { searcherOf, searchLanes } from './search-lanes.js';

const requestSeconds = new Histogram({
  name: 'retinue_request_seconds',
  help: 'Time a service took over a request, by outcome.',
  labelNames: ['service', 'request', 'outcome'],
  buckets: [0.001, 0.005, 0.025, 0.1, 0.5, 2.5],
});

/** Nest would turn every error into "Internal server error" before the transport saw it. */
@Catch()
export class KeepErrors implements RpcExceptionFilter {
  catch(error: unknown): Observable<never> {
    return throwError(() => error);
  }
}

export interface KeyedRequest {
  operation: Operation;
  input: object;
  actor: Actor;
  key: string;
}

export interface BusServerOptions {
  service: ServiceName;
  bus: Bus;
  events: EventStream;
  /** Whether the database is to blame for an error, so that the same work will succeed later. */
  isOutage: (error: unknown) => Promise<boolean>;
  /** What to tell the caller about an error that no handler meant, if its cause is known. */
  explain: (error: unknown) => Promise<RetinueError | undefined>;
  onRefused: (operation: Operation, input: unknown, actor: Actor, error: RetinueError) => Promise<void>;
  /** Gives the reply of `act`, which it calls for only one of the requests that share an idempotency key. */
  once: (request: KeyedRequest, act: () => Promise<object>) => Promise<object>;
}

/** Takes the idempotency key out of a write's input, so that no handler has to know of it. */
function splitKey(operation: Operation, plain: unknown): [key: string | undefined, fields: unknown] {
  if (!isRecord(plain) || plain.idempotency_key === undefined || !takesKey(operation)) return [undefined, plain];
  const { idempotency_key, ...fields } = plain;
  return [parse(Keyed, { idempotency_key }).idempotency_key, fields];
}

function replyOf(operation: Operation, output: unknown, wantsFile = false): object {
  if (operation.downloads) return wantsFile ? (output as OutgoingFile) : asDownload(output as OutgoingFile);
  if (operation.kind === 'call') return project(operation.output, output as object);
  const read = output as StreamRead<object, object>;
  return { ...read, items: read.items.map((item) => project(operation.output, item)) };
}

/** The Nest transport: serves one service's operations, reads and commands, and feeds it its events. */
export class BusServer extends Server implements CustomTransportStrategy {
  private subscriptions: Subscription[] = [];
  private readonly inFlight = new Set<Promise<void>>();
  private readonly held = new Set<string | undefined>();
  private readonly searches = searchLanes();
  private stopConsuming?: () => Promise<void>;

  constructor(private readonly options: BusServerOptions) {
    super();
  }

  listen(ready: (error?: unknown) => void): void {
    this.start().then(() => ready(), ready);
  }

  /** Takes no new request, and finishes those it has. */
  async close(): Promise<void> {
    const draining = this.subscriptions.splice(0);
    if (this.options.bus.isConnected) await Promise.all(draining.map((subscription) => subscription.drain()));
    await Promise.allSettled([...this.inFlight, this.stopConsuming?.()]);
  }

  on(): never {
    throw new Error('The bus server emits no events.');
  }

  unwrap<T>(): T {
    return this.options.bus.connection as T;
  }

  private async start(): Promise<void> {
    const { service, bus, events } = this.options;
    const reactions = reactionsOf(service, this.messageHandlers);
    const targets = [...OPERATIONS, ...INTERNAL_CALLS].filter((target) => target.service === service);
    this.subscriptions = targets.map((target) => {
      const handler = this.getHandlerByPattern(target.subject);
      const decorator = 'route' in target ? 'Handles' : 'Answers';
      if (!handler)
        throw new Error(
          `${service} has no handler for ${target.name}. Add a method with @${decorator}(${target.name}).`,
        );
      if ('route' in target && !target.who) throw new Error(`${target.name} has no policy. Set "who" in its contract.`);
      return bus.subscribe(target.subject, (message) => this.track(this.serve(target, handler, message)), service);
    });

    // It outlasts the drain, during which the last requests are still held.
    bus.subscribe(inProgressSubject(service), (message) => this.held.has(message.string()) && message.respond());

    const isOutage = async (error: unknown) => hasCode(error, 'unavailable') || this.options.isOutage(error);
    this.stopConsuming = await events.consume(service, reactions, isOutage);
    await bus.connection.flush();
  }

  private track(work: Promise<void>): Promise<void> {
    this.inFlight.add(work);
    return work.finally(() => this.inFlight.delete(work));
  }

  private async serve(target: Operation | InternalCall, handler: MessageHandler, message: Msg): Promise<void> {
    const { service, bus } = this.options;
    const stopTimer = requestSeconds.startTimer({ service, request: target.name });
    const request = JSON.parse((await bytesOfBody(bus.connection, message)).toString()) as RequestEnvelope;
    const { traceparent, id } = request;
    this.held.add(id);
    const reply = await withTrace(traceparent, async (): Promise<ReplyEnvelope> => {
      try {
        const span = continueTrace(traceparent, `${service} ${target.name}`, { kind: 'server' });
        return {
          output: await inSpan(span, () =>
            'route' in target ? this.operate(target, handler, request) : invoke(handler, request.input),
          ),
        };
      } catch (error) {
        return { problem: (await this.explain(target, error)).toProblem() };
      }
    });
    await endOfTurn();
    this.held.delete(id);
    const { data, headers } =
      request.wantsFile && 'output' in reply
        ? offerFile(bus.connection, reply.output as OutgoingFile)
        : encodeBody(bus.connection, reply);
    message.respond(data, { headers });
    stopTimer({ outcome: 'problem' in reply ? reply.problem.code : 'ok' });
  }

  private async operate(operation: Operation, handler: MessageHandler, request: RequestEnvelope): Promise<unknown> {
    const { actor = { kind: 'anonymous' }, upload, wantsFile } = request;
    try {
      const refusal = refusalOf(operation, actor);
      if (refusal) throw new RetinueError('forbidden', refusal);
      const [key, fields] = splitKey(operation, request.input);
      const input = readInput(this.options.bus, operation, fields, upload);
      const act = async () => replyOf(operation, await invoke(handler, input, actor), wantsFile);
      if (rateKindOf(operation, input) === 'search') return await this.searches.run(searcherOf(actor), act);
      return await (key === undefined ? act() : this.options.once({ operation, input, actor, key }, act));
    } catch (error) {
      if (error instanceof RetinueError && ERROR_CODES[error.code] === 'forbidden') {
        await this.options.onRefused(operation, request.input, actor, error);
      }
      throw error;
    }
  }

  private async explain(target: Operation | InternalCall, err: unknown): Promise<RetinueError> {
    if (err instanceof RetinueError) return err;
    this.options.bus.log.error({ err, request: target.name }, 'request failed');
    return (
      (await this.options.explain(err)) ??
      new RetinueError('internal', `Something went wrong in the ${target.service} service. Its log has the cause.`)
    );
  }
}
