import type { Bus, BusServerOptions, KeyedRequest } from '@retinue/bus';
import { isRefusal, OPERATIONS, pathFields, refusalOf, type Operation } from '@retinue/contracts';
import { replyWithheld, type IdempotencyKeys } from '@retinue/store';

const READS_OF_ONE = OPERATIONS.filter(
  ({ method, kind, path, downloads }) => method === 'GET' && kind === 'call' && path.endsWith('}') && !downloads,
);

/** The reads of each thing that a write's path names and that it left in place, and of the thing that it created. */
function readsBehind({ operation, input }: KeyedRequest, reply: { id?: string }): [Operation, object][] {
  const { path, method, creates } = operation;
  return READS_OF_ONE.flatMap((read): [Operation, object][] => {
    const isNamed = path.startsWith(`${read.path}/`) || (path === read.path && method !== 'DELETE');
    const isCreated = creates && read.path.replace(/\/\{\w+\}$/, '') === path;
    if (!isNamed && !isCreated) return [];
    const fields = pathFields(read).map((name) => [name, (input as Record<string, unknown>)[name] ?? reply.id]);
    return [[read, Object.fromEntries(fields) as object]];
  });
}

/** A repeat gets the stored reply only while its caller can still read what the reply is about. */
export const answerOnce =
  (keys: IdempotencyKeys, bus: Bus): BusServerOptions['once'] =>
  async (request, act) => {
    const { reply, isStored } = await keys.actOnce(request, act);
    if (!isStored) return reply;
    const { actor } = request;
    const reads = readsBehind(request, reply).filter(([read]) => !refusalOf(read, actor));
    await Promise.all(reads.map(([read, input]) => bus.call(read, input, actor))).catch((error: unknown) => {
      throw isRefusal(error) ? replyWithheld() : error;
    });
    return reply;
  };
