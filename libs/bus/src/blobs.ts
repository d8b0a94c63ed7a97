import { createHash, randomUUID } from 'node:crypto';
import { RetinueError } from '@retinue/contracts';
import { DiscardPolicy, nanos, StorageType, type ObjectStore } from 'nats';
import type { Bus } from './bus.js';
import { copiesOn, managerOf, unlessAbsent } from './stored-messages.js';

export const BLOB_BUCKET = 'RETINUE_BLOBS';
const BUCKET_BYTES = 512 * 1024 * 1024;
const KEPT_MS = 10 * 60_000;
const PART_BYTES = 1024 * 1024;

export interface StoredBlob {
  id: string;
  parts: number;
  sha256: string;
}

/**
 * Holds files on their way between processes, in NATS's object store. Nothing here is durable: a blob that nobody
 * removes is gone after ten minutes, and backups leave them out.
 * Each part is an object of its own, because the client reads and writes one object without waiting for the other side.
 */
export class Blobs {
  constructor(private readonly bus: Bus) {}

  /** Stores a stream as it arrives, with about one part in memory. If the stream fails, what it had stored is removed. */
  async put(source: AsyncIterable<Uint8Array>): Promise<StoredBlob> {
    const bucket = await this.open();
    const hash = createHash('sha256');
    const blob = { id: randomUUID(), parts: 0 };
    try {
      for await (const part of inParts(source)) {
        hash.update(part);
        await bucket.putBlob({ name: `${blob.id}/${blob.parts++}` }, part).catch(this.fail);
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
      yield (await bucket.getBlob(`${id}/${index}`).catch(this.fail)) ?? this.fail(new Error('A part has expired.'));
  }

  /** This never fails, since what it cannot remove expires. */
  async remove({ id, parts }: Omit<StoredBlob, 'sha256'>): Promise<void> {
    const removing = async (): Promise<void> => {
      const bucket = await this.open();
      for (let index = 0; index < parts; index++) await bucket.delete(`${id}/${index}`);
    };
    await removing().catch(() => undefined);
  }

  private async open(): Promise<ObjectStore> {
    // NATS 2.9 can refuse one of two clients that add the same stream at once.
    await this.declare()
      .catch(() => this.declare())
      .catch(this.fail);
    return this.bus.connection.jetstream().views.os(BLOB_BUCKET).catch(this.fail);
  }

  /** The bucket's stream is made here at its first use, because newer servers refuse the client's way of asking for copies. */
  private async declare(): Promise<void> {
    const { streams } = await managerOf(this.bus);
    const name = `OBJ_${BLOB_BUCKET}`;
    if (await unlessAbsent(streams.info(name))) return;
    await streams.add({
      name,
      subjects: [`$O.${BLOB_BUCKET}.C.>`, `$O.${BLOB_BUCKET}.M.>`],
      allow_rollup_hdrs: true,
      // NATS 2.9 hangs for good, with all its clients, when a large write to its disk fails for lack of space.
      storage: StorageType.Memory,
      discard: DiscardPolicy.New,
      max_age: nanos(KEPT_MS),
      max_bytes: BUCKET_BYTES,
      num_replicas: copiesOn(this.bus.connection.info!),
    });
  }

  private readonly fail = (err: unknown): never => {
    this.bus.log.warn({ err }, 'the blob store failed');
    throw new RetinueError('unavailable', 'The store for uploads is full or unavailable. Try again shortly.');
  };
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
