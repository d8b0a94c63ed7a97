/** The batch API of Git LFS, with its basic transfers. */
import { constants } from 'node:fs';
import { open } from 'node:fs/promises';
import type { ServerResponse } from 'node:http';
import { pipeline } from 'node:stream/promises';
import type { Exchange } from './exchange.js';
import { GitFailure } from './git.js';
import {
  fetchLargeFiles,
  isCached,
  isLargeFileId,
  largeFilePath,
  pushLargeFile,
  type LargeFile,
} from './large-files.js';
import { bodyOf } from './packets.js';
import { refusalOfRef } from './push-rules.js';

const MAX_BATCH = 1_000;
const MAX_FILE_GB = 5;

interface Batch {
  operation: 'download' | 'upload';
  objects: LargeFile[];
  ref?: { name?: unknown } | null;
}

export function answerLfs(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { 'content-type': 'application/vnd.git-lfs+json' }).end(JSON.stringify(body));
}

function batchIn(body: Buffer): Batch {
  const batch = JSON.parse(body.toString()) as Batch | null;
  const isFile = (file: LargeFile | null): boolean =>
    typeof file?.oid === 'string' && isLargeFileId(file.oid) && Number.isSafeInteger(file.size) && file.size >= 0;
  if (
    !batch ||
    !['download', 'upload'].includes(batch.operation) ||
    !Array.isArray(batch.objects) ||
    !batch.objects.every(isFile)
  )
    throw new GitFailure('That is not a batch of LFS objects.');
  if (batch.objects.length > MAX_BATCH) throw new GitFailure(`A batch has at most ${MAX_BATCH} objects.`);
  return batch;
}

export async function serveBatch({ request, response, mirror, listing, rules, url, notice }: Exchange): Promise<void> {
  const { operation, objects, ref } = batchIn(await bodyOf(request, 1));
  const files = objects.map(({ oid, size }) => ({ oid, size }));
  const transfer = (file: LargeFile) => ({
    ...file,
    authenticated: true,
    actions: { [operation]: { href: `${url}/info/lfs/objects/${file.oid}` } },
  });

  if (operation === 'upload') {
    // Git LFS uploads before git pushes, so a push that will be refused stops here.
    const name = typeof ref?.name === 'string' && ref.name.startsWith('refs/') ? ref.name : undefined;
    const refusal = mirror.remote.refusals.push ?? (name && refusalOfRef(rules, name));
    if (refusal) return (notice(refusal), answerLfs(response, 403, { message: refusal }));
    const tooLarge = { code: 422, message: `An LFS file may have at most ${MAX_FILE_GB} GB.` };
    const answers = files.map((file) =>
      isCached(mirror, file.oid)
        ? file
        : file.size > MAX_FILE_GB * 2 ** 30
          ? { ...file, error: tooLarge }
          : transfer(file),
    );
    return answerLfs(response, 200, { transfer: 'basic', objects: answers });
  }

  let message = 'The remote does not have it.';
  const missing = files.filter(({ oid }) => !isCached(mirror, oid));
  if (missing.length > 0)
    await fetchLargeFiles(mirror, listing, missing).catch((error: Error) => {
      if (!(error instanceof GitFailure)) throw error;
      ({ message } = error);
    });
  const answers = files.map((file) =>
    isCached(mirror, file.oid) ? transfer(file) : { ...file, error: { code: 404, message } },
  );
  answerLfs(response, 200, { transfer: 'basic', objects: answers });
}

export async function serveDownload({ response, mirror }: Exchange, oid: string): Promise<void> {
  if (!isCached(mirror, oid)) return answerLfs(response, 404, { message: 'Ask for it in a batch first.' });
  const file = await open(largeFilePath(mirror.entry, oid), constants.O_RDONLY | constants.O_NOFOLLOW);
  const content = file.createReadStream();
  response.writeHead(200, { 'content-type': 'application/octet-stream', 'content-length': (await file.stat()).size });
  await pipeline(content, response);
}

export async function serveUpload({ request, response, mirror, listing }: Exchange, oid: string): Promise<void> {
  if (!(Number(request.headers['content-length']) <= MAX_FILE_GB * 2 ** 30))
    throw new GitFailure(`An LFS file must state its length, which is at most ${MAX_FILE_GB} GB.`);
  await pushLargeFile(mirror, listing, oid, request);
  response.end();
}
