import {
  Field,
  RetinueError,
  text,
  type Actor,
  type Command,
  type InputOf,
  type InternalCall,
  type Operation,
  type Problem,
  type Read,
  type ReplyOf,
} from '@retinue/contracts';
import { endOfTurn } from '@retinue/flow';
import { currentTraceparent, type Logger } from '@retinue/observability';
import { connect, Events, NatsError, nuid, type Msg, type NatsConnection, type Subscription } from 'nats';
import { credentialsAuthenticator, MAX_PAYLOAD_BYTES } from './accounts.js';
import type { StoredBlob } from './blobs.js';
import { bytesOfBody, encodeBody } from './bodies.js';
import { fileIn, type StreamedFile } from './files.js';
import { sendWatched } from './lost-requests.js';

export class BusSettings {
  /** This holds one or more URLs, separated by commas. */
  @Field(text()) nats_url!: string;
  @Field(text()) nats_credentials!: string;
}

export interface RequestEnvelope {
  /** The sender names the request by this id when it asks whether a replica still has it. */
  id?: string;
  input: unknown;
  actor?: Actor;
  traceparent?: string;
  /** This holds the operation's file, if that was sent as the request's body. */
  upload?: StoredBlob;
  /** A download is then answered with its bytes, and not with JSON. */
  wantsFile?: boolean;
}

export type ReplyEnvelope = { output: unknown } | { problem: Problem };

/** A successful reply is its output's JSON between this and a closing brace, so the output can be cut out unparsed. */
const OUTPUT_OPENING = '{"output":';

/** An operation may wait on other services, so it gets the longer deadline. */
const DEADLINE_MS = { call: 25_000, stream: 10_000, read: 10_000, command: 10_000 };

const unanswered = ({ service }: Operation | InternalCall): RetinueError =>
  new RetinueError('unavailable', `The ${service} service did not answer. Try again shortly.`);

function failedToReach(target: Operation | InternalCall, error: unknown): never {
  throw error instanceof NatsError ? unanswered(target) : error;
}

/** Throws the service's error if the reply holds one. */
function outputOf(bytes: Buffer): unknown {
  const reply = JSON.parse(bytes.toString()) as ReplyEnvelope;
  if ('problem' in reply) throw RetinueError.fromProblem(reply.problem);
  return reply.output;
}

/** One service's connection to NATS. */
export class Bus {
  private connected = true;

  private constructor(
    readonly connection: NatsConnection,
    readonly log: Logger,
  ) {
    void this.watchStatus();
  }

  static async connect(name: string, settings: BusSettings, log: Logger): Promise<Bus> {
    const connection = await connect({
      name,
      servers: settings.nats_url.split(','),
      authenticator: credentialsAuthenticator(settings.nats_credentials),
      maxReconnectAttempts: -1,
      reconnectTimeWait: 250,
      ignoreAuthErrorAbort: true,
      noAsyncTraces: true,
    }).catch((cause: Error) => {
      throw new Error(`Cannot connect to NATS at ${settings.nats_url}: ${cause.message}`, { cause });
    });
    if (connection.info!.max_payload < MAX_PAYLOAD_BYTES) {
      await connection.close();
      throw new Error(`NATS must run with max_payload of at least ${MAX_PAYLOAD_BYTES} bytes.`);
    }
    return new Bus(connection, log);
  }

  get isConnected(): boolean {
    return this.connected && !this.connection.isClosed();
  }

  call<Op extends Operation>(operation: Op, input: InputOf<Op>, actor: Actor): Promise<ReplyOf<Op>> {
    return this.request(operation, { input, actor });
  }

  /** As `call`, but gives the JSON that the service wrote, for a caller that only passes it on. */
  async callForJson(operation: Operation, input: object, actor: Actor, upload?: StoredBlob): Promise<Buffer> {
    const reply = await this.bytesOf(operation, await this.exchange(operation, { input, actor, upload }));
    if (reply.toString('latin1', 0, OUTPUT_OPENING.length) !== OUTPUT_OPENING) outputOf(reply);
    return reply.subarray(OUTPUT_OPENING.length, -1);
  }

  /** As `call`, for an operation that sets `downloads`. */
  async callForFile(operation: Operation, input: object, actor: Actor): Promise<StreamedFile> {
    const reply = await this.exchange(operation, { input, actor, wantsFile: true });
    const file = fileIn(this.connection, reply);
    if (file) return file;
    outputOf(await this.bytesOf(operation, reply));
    throw unanswered(operation);
  }

  ask<In, Out>(read: Read<In, Out>, input: In): Promise<Out> {
    return this.request(read, { input });
  }

  /** Fails if the owner is away. A command that must not be lost goes through `transaction.command`. */
  command<In, Out>(command: Command<In, Out>, input: In): Promise<Out> {
    return this.request(command, { input });
  }

  /** At most once, to whoever listens now. */
  publish(subject: string, payload?: unknown): void {
    this.connection.publish(subject, payload === undefined ? undefined : JSON.stringify(payload));
  }

  /** With a `queue`, replicas share the messages. A failing listener is logged. */
  subscribe(subject: string, listener: (message: Msg) => unknown, queue?: string): Subscription {
    const deliver = async (error: NatsError | null, message: Msg): Promise<void> => {
      try {
        if (error) throw error;
        await listener(message);
      } catch (err) {
        this.log.warn({ err, subject: message?.subject ?? subject }, 'message not handled');
      }
    };
    return this.connection.subscribe(subject, { queue, callback: (error, message) => void deliver(error, message) });
  }

  async close(): Promise<void> {
    if (this.isConnected) await this.connection.flush();
    await this.connection.close();
  }

  private async request<Out>(target: Operation | InternalCall, envelope: RequestEnvelope): Promise<Out> {
    return outputOf(await this.bytesOf(target, await this.exchange(target, envelope))) as Out;
  }

  private async exchange(target: Operation | InternalCall, envelope: RequestEnvelope): Promise<Msg> {
    const body = { id: nuid.next(), traceparent: currentTraceparent(), ...envelope };
    await endOfTurn();
    // While reconnecting, the client would buffer the request and then drop it.
    if (!this.connected) throw new RetinueError('unavailable', 'The message bus is unavailable. Try again shortly.');
    return sendWatched(this.connection, target, body.id, () => {
      const { data, headers } = encodeBody(this.connection, body);
      return this.connection.request(target.subject, data, { headers, timeout: DEADLINE_MS[target.kind] });
    }).catch((error: unknown) => failedToReach(target, error));
  }

  private bytesOf(target: Operation | InternalCall, reply: Msg): Promise<Buffer> {
    return bytesOfBody(this.connection, reply).catch((error: unknown) => failedToReach(target, error));
  }

  private async watchStatus(): Promise<void> {
    for await (const { type } of this.connection.status()) {
      if (type !== Events.Disconnect && type !== Events.Reconnect) continue;
      this.connected = type === Events.Reconnect;
      this.log.warn(this.connected ? 'reconnected to NATS' : 'disconnected from NATS');
    }
  }
}
