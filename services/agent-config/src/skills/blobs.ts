import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import type { Sql } from '@retinue/store';
import { Any } from 'typeorm';
import { BlobRow } from './blob.entity.js';

/** A skill's hash names its manifest. With that, a run gets the version that it was picked up with, whatever is edited later. */
export interface Manifest {
  name: string;
  description: string;
  files: { path: string; hash: string; executable: boolean }[];
}

export const hashOf = (content: Buffer | string): string => createHash('sha256').update(content).digest('hex');

export const isText = (content: Buffer): boolean => isUtf8(content) && !content.includes(0);

/** Returns the hash of each, in order. A blob that is there already counts as used again. */
export async function putBlobs({ manager }: Sql, contents: Buffer[]): Promise<string[]> {
  const blobs = contents.map((content) => ({ hash: hashOf(content), content, unused_since: null }));
  // One order of locks keeps two skills that share files from waiting for each other.
  const distinct = [...new Map(blobs.map((blob) => [blob.hash, blob])).values()].toSorted((a, b) =>
    a.hash < b.hash ? -1 : 1,
  );
  await manager
    .createQueryBuilder()
    .insert()
    .into(BlobRow)
    .values(distinct)
    .orUpdate(['unused_since'], ['hash'])
    .execute();
  return blobs.map(({ hash }) => hash);
}

export const putBlob = async (sql: Sql, content: Buffer): Promise<string> => (await putBlobs(sql, [content]))[0]!;

export async function readBlobs(sql: Sql, hashes: string[]): Promise<Map<string, Buffer>> {
  const rows = await sql.manager.findBy(BlobRow, { hash: Any(hashes) });
  return new Map(rows.map(({ hash, content }) => [hash, content]));
}

export const readBlob = async (sql: Sql, hash: string): Promise<Buffer | undefined> =>
  (await readBlobs(sql, [hash])).get(hash);
