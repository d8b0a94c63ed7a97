import { isDeepStrictEqual } from 'node:util';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { Blobs, Bus, type StreamedFile } from '@retinue/bus';
import {
  authenticatePerson,
  authenticateRun,
  hasCode,
  isWorkspaceScoped,
  parse,
  refusalOf,
  RetinueError,
  secretsOfRunToken,
  TOKEN_PREFIXES,
  workspaceNotFound,
  type Actor,
  type Operation,
  type StreamRead,
} from '@retinue/contracts';
import { settlesWithin } from '@retinue/flow';
import { currentTraceparent, inSpan, startSpan } from '@retinue/observability';
import { Masker } from '@retinue/secrets';
import type { Subscription } from 'nats';
import { maskedInput } from './masked-input.js';
import type { Admission } from './rate-limiter.js';

/** A wake-up can be lost, so a quiet stream is read again this often. */
const STREAM_RECHECK_MS = 5_000;

export interface Call {
  operation: Operation;
  input: Record<string, unknown>;
  /** The value of the `Authorization` header. */
  authorization: string | undefined;
  address: string;
  admission: Admission;
  /** This is the operation's file, if it is sent as the request's body. */
  upload?: AsyncIterable<Uint8Array>;
}

export const bearerToken = (authorization = ''): string | undefined => /^Bearer +(\S+)\s*$/i.exec(authorization)?.[1];

/** A workspace may be named by its slug. Services and subjects get its id. */
const scopedInput = ({ operation, input }: Call, actor: Actor): Call['input'] =>
  'workspace_id' in actor && isWorkspaceScoped(operation) ? { ...input, workspace_id: actor.workspace_id } : input;

/** What REST and gRPC share: find out who is calling, and pass the call to the service that owns it. */
@Injectable()
export class Calls implements OnModuleDestroy {
  private readonly streams = new Set<() => void>();
  private closing = false;

  constructor(private readonly bus: Bus) {}

  onModuleDestroy(): void {
    this.closing = true;
    for (const wake of this.streams) wake();
  }

  /** Returns the output as JSON. */
  async invoke(call: Call): Promise<Buffer> {
    const json = await this.asCaller(call, async (input, actor) => {
      // The service refuses such a caller and records that, so the file need not be stored.
      if (!call.upload || refusalOf(call.operation, actor)) return this.bus.callForJson(call.operation, input, actor);
      const blobs = new Blobs(this.bus);
      const upload = await blobs.put(call.upload);
      try {
        // An upload can take minutes, in which its caller may have lost the right.
        return await this.bus.callForJson(call.operation, input, await this.identify(call), upload);
      } finally {
        void blobs.remove(upload);
      }
    });
    call.admission.answered(json.length);
    return json;
  }

  download(call: Call): Promise<StreamedFile> {
    return this.asCaller(call, (input, actor) => this.bus.callForFile(call.operation, input, actor));
  }

  /**
   * Reads, waits to be woken, and reads again. Each read is a whole call, so a reader who loses the right gets
   * no more, and a slow one holds nothing in memory. An empty batch means that the stream is idle.
   */
  async *follow(call: Call, signal: AbortSignal): AsyncGenerator<object[]> {
    const { operation } = call;
    let { input } = call;
    let wake: (() => void) | undefined;
    const poke = (): void => wake?.();
    let actor: Actor | undefined;
    let subscription: Subscription | undefined;
    this.streams.add(poke);
    signal.addEventListener('abort', poke);
    try {
      while (!signal.aborted) {
        if (this.closing) throw new RetinueError('unavailable', 'This gateway is stopping. Reconnect to go on.');
        const woken = new Promise<void>((resolve) => (wake = resolve));
        // A caller seldom changes, so the read goes out beside the check. It counts only if the check agrees.
        const early = actor && { actor, read: this.bus.call(operation, input, actor) };
        early?.read.catch(() => undefined);
        actor = await this.identify(call);
        if (!early) call.admission.identified(actor, input);
        input = scopedInput({ ...call, input }, actor);
        // Validated here as well, since part of it goes into a subject.
        subscription ??= this.bus.subscribe(operation.follow!.wakesOn({ ...parse(operation.input, input) }), poke);
        const read = isDeepStrictEqual(early?.actor, actor) ? early!.read : this.bus.call(operation, input, actor);
        const { items, next, more } = (await read) as StreamRead<object, object>;
        yield items;
        if (!next) return;
        input = { ...input, ...next };
        if (!more) await settlesWithin(woken, STREAM_RECHECK_MS);
      }
    } finally {
      subscription?.unsubscribe();
      this.streams.delete(poke);
    }
  }

  /** Nothing is cached, so a revoked token or role stops working at once. */
  private asCaller<Result>(call: Call, send: (input: Call['input'], actor: Actor) => Promise<Result>): Promise<Result> {
    const span = startSpan(`gateway ${call.operation.name}`, { kind: 'server', parent: currentTraceparent() });
    return inSpan(span, async () => {
      const actor = await this.identify(call);
      call.admission.identified(actor, call.input);
      return send(scopedInput({ ...call, input: await this.withoutSecrets(call, actor) }, actor), actor);
    });
  }

  /** Whatever a run writes passes through here, by whichever operation and transport, before any service sees it. */
  private async withoutSecrets({ operation, input, authorization }: Call, actor: Actor): Promise<Call['input']> {
    if (actor.kind !== 'run' || operation.method === 'GET' || actor.read_only || !operation.runToken) return input;
    const token = bearerToken(authorization)!;
    const secrets = await this.bus.ask(secretsOfRunToken, { token });
    return maskedInput(new Masker([token, ...secrets]), operation, input);
  }

  private async identify({ operation, input, authorization, address }: Call): Promise<Actor> {
    const token = bearerToken(authorization);
    const workspace = isWorkspaceScoped(operation)
      ? typeof input.workspace_id === 'string'
        ? input.workspace_id
        : ''
      : undefined;
    try {
      if (!token) throw new RetinueError('unauthenticated', 'Send a token, as "Authorization: Bearer <token>".');
      if (!token.startsWith(TOKEN_PREFIXES.run)) return await this.bus.ask(authenticatePerson, { token, workspace });
      const run = await this.bus.ask(authenticateRun, { token });
      if (workspace !== undefined && workspace.toLowerCase() !== run.workspace_id) throw workspaceNotFound();
      return run;
    } catch (error) {
      if (operation.who === 'anyone' && hasCode(error, 'unauthenticated')) return { kind: 'anonymous', address };
      throw error;
    }
  }
}
