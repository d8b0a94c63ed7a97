import { buffer } from 'node:stream/consumers';
import { createInbox, headers, type Msg, type MsgHdrs, type NatsConnection } from 'nats';

const PARTS_AT = 'Retinue-Parts-At';
const PART_COUNT = 'Retinue-Part-Count';
const PART_BYTES = 512 * 1024;
const PART_DEADLINE_MS = 30_000;
/** A download's parts are fetched only as fast as its client reads them. */
const OFFER_IDLE_MS = 120_000;

export interface Body {
  data: Uint8Array;
  headers?: MsgHdrs;
}

/** Makes a NATS message of some bytes. If they are too many for one, they are offered in parts, which the receiver fetches. */
export function offerBytes(connection: NatsConnection, data: Buffer, given?: MsgHdrs): Body {
  if (data.length <= PART_BYTES) return { data, headers: given };

  const inbox = createInbox();
  const count = Math.ceil(data.length / PART_BYTES);
  const offer = connection.subscribe(inbox, {
    callback: (error, request) => {
      if (error) return;
      // A receiver that gives up says so with a message that wants no reply.
      if (!request.reply) return withdraw();
      const index = Number(request.string());
      request.respond(data.subarray(index * PART_BYTES, (index + 1) * PART_BYTES));
      if (index === count - 1) withdraw();
      else expiry.refresh();
    },
  });
  const withdraw = (): void => {
    clearTimeout(expiry);
    offer.unsubscribe();
  };
  const expiry = setTimeout(withdraw, OFFER_IDLE_MS).unref();

  const pointer = given ?? headers();
  pointer.set(PARTS_AT, inbox);
  pointer.set(PART_COUNT, String(count));
  return { data: data.subarray(0, PART_BYTES), headers: pointer };
}

export const encodeBody = (connection: NatsConnection, value: unknown): Body =>
  offerBytes(connection, Buffer.from(JSON.stringify(value)));

/** Use this only for messages from other services: a daemon's message must never choose a subject to publish on. */
export async function* partsOfBody(connection: NatsConnection, message: Msg): AsyncGenerator<Uint8Array> {
  const inbox = message.headers?.get(PARTS_AT);
  if (!inbox) return yield message.data;
  const count = Number(message.headers?.get(PART_COUNT));
  let index = 1;
  try {
    yield message.data;
    for (; index < count; index++)
      yield (await connection.request(inbox, String(index), { timeout: PART_DEADLINE_MS })).data;
  } finally {
    if (index < count && !connection.isClosed()) connection.publish(inbox);
  }
}

/** As `partsOfBody`, but returns the whole. */
export async function bytesOfBody(connection: NatsConnection, message: Msg): Promise<Buffer> {
  const { data } = message;
  if (!message.headers?.has(PARTS_AT)) return Buffer.from(data.buffer, data.byteOffset, data.length);
  return buffer(partsOfBody(connection, message));
}
