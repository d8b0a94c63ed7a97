import { isAdmin, type Actor, type Member, type Person, type RunActor } from './actors.js';
import type { ErrorCode } from './errors.js';
import { fieldsOf, type MessageClass } from './schema/index.js';
import type { ServiceName } from './services.js';

/** The least a caller must be. `member` and `admin` are judged in the workspace that the input names. */
export type Who = 'anyone' | 'person' | 'member' | 'admin';
export type Method = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';

interface OperationSpec<In extends object, Out extends object, W extends Who, R extends boolean> {
  summary: string;
  /** Under `/api/v1`. `{name}` takes that field of the input from the path. */
  route: `${Method} /${string}`;
  who: W;
  /** Operations are closed to run tokens unless this opens them. */
  runToken?: R;
  input: MessageClass<In>;
  output: MessageClass<Out>;
  /** Besides those that any operation can return. */
  errors?: ErrorCode[];
  /** Answers 201, where others answer 200. */
  creates?: boolean;
  /** A second call would add something again, though the answer is not 201. Clients then treat it as they do a create. */
  adds?: boolean;
  /** It is no GET only because its input or output must stay out of URLs and caches. */
  changesNothing?: boolean;
  /** Names the secret in its reply. Such a reply is never stored, so a repeat fails with `already_created`. */
  showsOnce?: string;
  /** One call can cost far more than most, so it has a lower rate. */
  heavy?: boolean;
  /** An upload sets this, since its request may pass the usual limit. */
  maxBodyBytes?: number;
  /** The output is a `Download`, which REST sends as the file itself unless the client accepts only JSON. */
  downloads?: boolean;
  /** Names a `bytes` field that REST also takes as the request's whole body, which is streamed. Other fields then go in the query. */
  uploads?: string;
  /**
   * REST leaves the body unparsed, so that a third party's signature of it can be checked. The input extends `RawRequest`,
   * and gets the body with these headers, which are named in lower case.
   */
  rawBody?: { headers: Lowercase<string>[] };
}

export interface Operation<
  Name extends string = string,
  In extends object = object,
  Out extends object = object,
  W extends Who = Who,
  R extends boolean = boolean,
> extends OperationSpec<In, Out, W, R> {
  kind: 'call' | 'stream';
  name: Name;
  service: ServiceName;
  /** The OpenAPI tag and the gRPC service. */
  group: string;
  subject: string;
  method: Method;
  path: string;
  follow?: Follow;
}

/** A stream is a read that the gateway repeats each time `wakesOn` hears something. */
export interface Follow {
  wakesOn: (input: Record<string, unknown>) => string;
  /** The input field that `Last-Event-ID` sets when a client resumes. */
  cursorField: string;
  /** The SSE id of an item, if a client can resume after it. */
  cursorOf: (item: never) => number | undefined;
}

/** What a stream's handler returns for one read. */
export interface StreamRead<In, Out> {
  items: Out[];
  /** Merged into the input for the next read; null ends the stream. */
  next: Partial<In> | null;
  /** Read again at once, without waiting to be woken. */
  more: boolean;
}

export type InputOf<Op extends Operation> = InstanceType<Op['input']>;
export type OutputOf<Op extends Operation> = InstanceType<Op['output']>;
export type ReplyOf<Op extends Operation> = Op['kind'] extends 'stream'
  ? StreamRead<InputOf<Op>, OutputOf<Op>>
  : OutputOf<Op>;
export type ActorOf<Op extends Operation> =
  | { anyone: Actor; person: Person; member: Member; admin: Member }[Op['who']]
  | (true extends Op['runToken'] ? RunActor : never);

export function operationsOf(service: ServiceName, group: string) {
  const locate = <Name extends string>(name: Name, route: string) => {
    const [method, path] = route.split(' ') as [Method, string];
    return { name, service, group, subject: `rpc.${service}.${name}`, method, path: `/api/v1${path}` };
  };
  return {
    call: <
      Name extends string,
      In extends object,
      Out extends object,
      W extends Who,
      R extends boolean = false,
      U extends keyof In & string = never,
    >(
      name: Name,
      spec: OperationSpec<In, Out, W, R> & { uploads?: U },
    ): Operation<Name, In, Out, W, R> & { kind: 'call'; uploads?: U } => ({
      ...spec,
      ...locate(name, spec.route),
      kind: 'call',
    }),

    stream: <Name extends string, In extends object, Out extends object, W extends Who, R extends boolean = false>(
      name: Name,
      spec: OperationSpec<In, Out, W, R> & { follow: Follow },
    ): Operation<Name, In, Out, W, R> & { kind: 'stream' } => ({
      ...spec,
      ...locate(name, spec.route),
      kind: 'stream',
    }),
  };
}

/** Why the operation's policy turns this actor away, if it does. Rules about one resource are its handler's. */
export function refusalOf(
  { who, runToken, method }: Pick<Operation, 'who' | 'runToken' | 'method'>,
  actor: Actor,
): string | undefined {
  if (who === 'anyone') return undefined;
  if (actor.kind === 'run' && actor.read_only && method !== 'GET')
    return 'The token of the Agent Builder, or of a check, cannot change anything.';
  if (actor.kind === 'run') return runToken ? undefined : "A running agent's token cannot do this.";
  if (actor.kind !== (who === 'person' ? 'person' : 'member')) return 'Sign in to do this.';
  if (who === 'admin' && !isAdmin(actor)) return 'Only workspace owners and admins can do this.';
  return undefined;
}

export const isWorkspaceScoped = ({ who }: Operation): boolean => who === 'member' || who === 'admin';

export const pathFields = ({ path }: Operation): string[] => [...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => name!);

export const hasBody = ({ method }: Operation): boolean => method !== 'GET' && method !== 'DELETE';

export const isWrite = ({ method, changesNothing }: Operation): boolean => method !== 'GET' && !changesNothing;

/** Keys are kept for each caller, so signing in takes none: there is no caller yet. */
export const takesKey = (operation: Operation): boolean =>
  isWrite(operation) && (operation.who !== 'anyone' || fieldsOf(operation.input).has('idempotency_key'));
