import { createInbox, headers, type Msg, type MsgHdrs, type NatsConnection } from 'nats';

const PARTS_AT = 'Retinue-Parts-At';
const PART_COUNT = 'Retinue-Part-Count';
const PART_BYTES = 512 * 1024;
const OFFER_MS = 30_000;

/** A value as a NATS message. One too large for that is offered in parts, which the receiver fetches. */
export function encodeBody(connection: NatsConnection, value: unknown): { data: Uint8Array; headers?: MsgHdrs } {
  const data = Buffer.from(JSON.stringify(value));
  if (data.length <= PART_BYTES) return { data };

  const inbox = createInbox();
  const count = Math.ceil(data.length / PART_BYTES);
  const offer = connection.subscribe(inbox, {
    callback: (error, request) => {
      if (error) return;
      const index = Number(request.string());
      request.respond(data.subarray(index * PART_BYTES, (index + 1) * PART_BYTES));
      if (index === count - 1) withdraw();
    },
  });
  const withdraw = (): void => {
    clearTimeout(expiry);
    offer.unsubscribe();
  };
  const expiry = setTimeout(withdraw, OFFER_MS).unref();

  const pointer = headers();
  pointer.set(PARTS_AT, inbox);
  pointer.set(PART_COUNT, String(count));
  return { data: data.subarray(0, PART_BYTES), headers: pointer };
}

/** Returns a body's bytes. Only for messages from other services: a daemon's message must never choose a subject to publish on. */
export async function bytesOfBody(connection: NatsConnection, message: Msg): Promise<Buffer> {
  const inbox = message.headers?.get(PARTS_AT);
  if (!inbox) return Buffer.from(message.data.buffer, message.data.byteOffset, message.data.length);
  const parts = [message.data];
  while (parts.length < Number(message.headers?.get(PART_COUNT))) {
    parts.push((await connection.request(inbox, String(parts.length), { timeout: OFFER_MS })).data);
  }
  return Buffer.concat(parts);
}
