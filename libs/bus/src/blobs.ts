import { createHash, randomUUID } from 'node:crypto';
import { RetinueError } from '@retinue/contracts';
import { nanos, type NatsConnection, type ObjectStore } from 'nats';
import { copiesOn } from './stored-messages.js';

export const BLOB_BUCKET = 'RETINUE_BLOBS';
const BUCKET_BYTES = 512 * 1024 * 1024;
const KEPT_MS = 10 * 60_000;
const PART_BYTES = 1024 * 1024;

export interface StoredBlob {
  id: string;
  parts: number;
  sha256: string;
}

const unavailable = (): never => {
  throw new RetinueError('unavailable', 'The store for uploads is full or unavailable. Try again shortly.');
};

/**
 * Holds files on their way between processes, in NATS's object store. Nothing here is durable: a blob that nobody
 * removes is gone after ten minutes, and backups leave them out.
 * Each part is an object of its own, because the client reads and writes one object without waiting for the other side.
 */
export class Blobs {
  constructor(private readonly connection: NatsConnection) {}

  /** Stores a stream as it arrives, with about one part in memory. If the stream fails, what it had stored is removed. */
  async put(source: AsyncIterable<Uint8Array>): Promise<StoredBlob> {
    const bucket = await this.open();
    const hash = createHash('sha256');
    const blob = { id: randomUUID(), parts: 0 };
    try {
      for await (const part of inParts(source)) {
        hash.update(part);
        await bucket.putBlob({ name: `${blob.id}/${blob.parts++}` }, part).catch(unavailable);
      }
    } catch (error) {
      await this.remove(blob);
      throw error;
    }
    return { ...blob, sha256: hash.digest('hex') };
  }

  async *read({ id, parts }: StoredBlob): AsyncGenerator<Uint8Array> {
    const bucket = await this.open();
    for (let index = 0; index < parts; index++)
      yield (await bucket.getBlob(`${id}/${index}`).catch(unavailable)) ?? unavailable();
  }

  /** This never fails, since what it cannot remove expires. */
  async remove({ id, parts }: Omit<StoredBlob, 'sha256'>): Promise<void> {
    const removing = async (): Promise<void> => {
      const bucket = await this.open();
      for (let index = 0; index < parts; index++) await bucket.delete(`${id}/${index}`);
    };
    await removing().catch(() => undefined);
  }

  /** The bucket is made at its first use. */
  private open(): Promise<ObjectStore> {
    const options = { ttl: nanos(KEPT_MS), max_bytes: BUCKET_BYTES, replicas: copiesOn(this.connection.info!) };
    const open = () => this.connection.jetstream().views.os(BLOB_BUCKET, options);
    // NATS 2.9 can refuse one of two clients that add the same stream at once.
    return open().catch(open).catch(unavailable);
  }
}

async function* inParts(source: AsyncIterable<Uint8Array>): AsyncGenerator<Buffer> {
  let [gathered, size]: [Uint8Array[], number] = [[], 0];
  for await (const chunk of source) {
    gathered.push(chunk);
    size += chunk.length;
    if (size < PART_BYTES) continue;
    yield Buffer.concat(gathered);
    [gathered, size] = [[], 0];
  }
  if (size > 0) yield Buffer.concat(gathered);
}
