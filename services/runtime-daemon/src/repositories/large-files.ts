/** Git LFS between the cache and the remote. The machine's own `git-lfs` does it, as it knows how to sign in. */
import { createHash } from 'node:crypto';
import { createWriteStream, existsSync, readdirSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { lstatIfThere } from '../system/paths.js';
import { handOver, makeOwnedDirectory } from '../system/tool-user.js';
import { GitFailure } from './git.js';
import type { Listing } from './listing.js';
import type { Mirror } from './mirror.js';
import { ownerSettings } from './owner-settings.js';

export interface LargeFile {
  oid: string;
  size: number;
}

export const isLargeFileId = (oid: string): boolean => /^[0-9a-f]{64}$/.test(oid);

export const largeFilePath = (repository: string, oid: string): string =>
  join(repository, 'lfs/objects', oid.slice(0, 2), oid.slice(2, 4), oid);

export const isCached = ({ entry }: Mirror, oid: string): boolean =>
  lstatIfThere(largeFilePath(entry, oid))?.isFile() === true;

/** The quarantine has no HEAD, so Git LFS obeys no `.lfsconfig` that a run could have pushed. */
async function lfsIn(mirror: Mirror, quarantine: string, ...args: string[]): Promise<void> {
  const server = await mirror.lfsServer();
  const settings = server ? ['-c', `lfs.url=${server}`] : [];
  await mirror.git.run(mirror.contact(quarantine), '--git-dir=.', ...settings, 'lfs', ...args);
}

/** What arrived before a failure is kept too. */
async function download(mirror: Mirror, quarantine: string, ...args: string[]): Promise<void> {
  try {
    await lfsIn(mirror, quarantine, 'fetch', ...args);
  } finally {
    const store = join(quarantine, 'lfs/objects');
    for (const file of existsSync(store) ? readdirSync(store, { recursive: true, withFileTypes: true }) : []) {
      if (!file.isFile() || !isLargeFileId(file.name) || isCached(mirror, file.name)) continue;
      const path = largeFilePath(mirror.entry, file.name);
      makeOwnedDirectory(mirror.git.sandbox.user, dirname(path));
      renameSync(join(file.parentPath, file.name), path);
    }
  }
}

/** Gets those that a checkout of the commit needs into the cache. */
export async function fetchLargeFilesAt(mirror: Mirror, listing: Listing, commit: string): Promise<void> {
  if (!(await ownerSettings(mirror.git)).wantsLargeFiles) return;
  if ((await mirror.ask('', 'grep', '--quiet', '-F', 'filter=lfs', commit, '--', '*.gitattributes')) === undefined)
    return;
  await mirror.withQuarantine(listing, (quarantine) => download(mirror, quarantine, 'origin', commit));
}

/** Git LFS fetches only what a commit points to, so this makes a commit that points to these. */
export async function fetchLargeFiles(mirror: Mirror, listing: Listing, files: LargeFile[]): Promise<void> {
  const pointers = files.map(({ oid, size }) => {
    const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${oid}\nsize ${size}\n`;
    return `M 100644 inline ${oid}\ndata ${pointer.length}\n${pointer}`;
  });
  const input = `commit refs/heads/wanted\ncommitter Retinue <> 0 +0000\ndata 0\n${pointers.join('')}`;
  await mirror.withQuarantine(listing, async (cwd) => {
    await mirror.git.run({ cwd, asOwner: true, input }, '--git-dir=.', 'fast-import', '--quiet');
    await download(mirror, cwd, '--include=', '--exclude=', 'origin', 'wanted');
  });
}

/** Resolves once the remote has it. The cache does not get it. */
export function pushLargeFile(
  mirror: Mirror,
  listing: Listing,
  oid: string,
  content: AsyncIterable<Buffer>,
): Promise<void> {
  return mirror.withQuarantine(listing, async (quarantine) => {
    const { user } = mirror.git.sandbox;
    const [path, hash] = [largeFilePath(quarantine, oid), createHash('sha256')];
    makeOwnedDirectory(user, dirname(path));
    async function* hashed(): AsyncGenerator<Buffer> {
      for await (const chunk of content) yield (hash.update(chunk), chunk);
    }
    await pipeline(hashed, createWriteStream(path, { flags: 'wx' }));
    if (hash.digest('hex') !== oid) throw new GitFailure(`What was sent is not the LFS object ${oid}.`);
    handOver(user, path);
    await lfsIn(mirror, quarantine, 'push', '--object-id', 'origin', oid);
  });
}
