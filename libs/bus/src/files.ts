/** A handler sees a file in the same way whether it travels as bytes or as base64 in JSON. */
import { buffer } from 'node:stream/consumers';
import { parse, type Download, type InputOf, type Operation, type OutputOf, type ReplyOf } from '@retinue/contracts';
import { headers, type Msg, type NatsConnection } from 'nats';
import { Blobs, type StoredBlob } from './blobs.js';
import { offerBytes, partsOfBody, type Body } from './bodies.js';
import type { Bus } from './bus.js';

const MEDIA_TYPE = 'Retinue-Media-Type';
const SIZE = 'Retinue-Size';

/** A handler gets this in the field that its contract names in `uploads`. Nothing is fetched until it is read. */
export interface IncomingFile {
  bytes(): Promise<Buffer>;
  /** Stands for the content when a repeated call is compared with its first. */
  toJSON(): string;
}

/** A handler returns this if its contract sets `downloads`. */
export interface OutgoingFile {
  media_type: string;
  content: Buffer;
}

export interface StreamedFile {
  media_type: string;
  size: number;
  /** Each part is fetched from the service only when the one before it has been taken. */
  parts: AsyncIterable<Uint8Array>;
}

export type WithFile<In, Field> = {
  [Key in keyof In]: Key extends Field ? Exclude<In[Key], string> | IncomingFile : In[Key];
};
export type HandlerInput<Op extends Operation> = Op['kind'] extends 'call'
  ? WithFile<InputOf<Op>, NonNullable<Op['uploads']>>
  : InputOf<Op>;
export type HandlerReply<Op extends Operation> = OutputOf<Op> extends Download ? OutgoingFile : ReplyOf<Op>;

/** Validates a call's input, and puts its file in place. The gateway has held a stored upload to its field's limit. */
export function readInput(bus: Bus, operation: Operation, plain: unknown, upload?: StoredBlob): object {
  const field = operation.uploads;
  if (!field) return parse(operation.input, plain);
  const input = parse(operation.input, upload ? { ...(plain as object), [field]: '' } : plain) as Record<
    string,
    unknown
  >;
  const base64 = input[field] as string | undefined;
  if (base64 === undefined) return input;
  const file: IncomingFile = upload
    ? { bytes: () => buffer(new Blobs(bus).read(upload)), toJSON: () => upload.sha256 }
    : { bytes: () => Promise.resolve(Buffer.from(base64, 'base64')), toJSON: () => base64 };
  return Object.assign(input, { [field]: file });
}

export const asDownload = ({ media_type, content }: OutgoingFile): Download => ({
  media_type,
  content: content.toString('base64'),
});

export function offerFile(connection: NatsConnection, { media_type, content }: OutgoingFile): Body {
  const facts = headers();
  facts.set(MEDIA_TYPE, media_type);
  facts.set(SIZE, String(content.length));
  return offerBytes(connection, content, facts);
}

/** Returns the file that a reply offers, if it offers one. */
export function fileIn(connection: NatsConnection, reply: Msg): StreamedFile | undefined {
  const media_type = reply.headers?.get(MEDIA_TYPE);
  if (!media_type) return undefined;
  return { media_type, size: Number(reply.headers?.get(SIZE)), parts: partsOfBody(connection, reply) };
}
