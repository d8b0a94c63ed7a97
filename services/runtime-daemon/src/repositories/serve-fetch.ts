/** Serves a run's fetches from the cache, in the first version of git's protocol, which every git speaks. */
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { words } from '@retinue/harnesses';
import type { Exchange } from './exchange.js';
import { GitFailure } from './git.js';
import { objectFormatOf } from './listing.js';
import { advertisement, bodyOf, packet } from './packets.js';

const MAX_REQUEST_MB = 32;

const CAPABILITIES = words(`multi_ack_detailed no-done thin-pack side-band-64k ofs-delta shallow deepen-since deepen-not
  deepen-relative no-progress include-tag allow-tip-sha1-in-want allow-reachable-sha1-in-want filter`);

export function advertiseFetch({ response, listing }: Exchange): void {
  const { refs, head } = listing;
  const capabilities = [...CAPABILITIES, `object-format=${objectFormatOf(listing)}`];
  if (head && refs.has('HEAD')) capabilities.push(`symref=HEAD:${head}`);
  response
    .writeHead(200, { 'content-type': 'application/x-git-upload-pack-advertisement' })
    .end(advertisement('git-upload-pack', [...refs], capabilities));
}

export async function serveFetch({ request, response, mirror, listing }: Exchange): Promise<void> {
  const sent = await bodyOf(request, MAX_REQUEST_MB);
  const isPacked = request.headers['content-encoding'] === 'gzip';
  const input = isPacked ? await promisify(gunzip)(sent, { maxOutputLength: MAX_REQUEST_MB * 2 ** 20 }) : sent;
  const wanted = [...input.toString('latin1').matchAll(/want ([0-9a-f]{40,64})/g)].map(([, id]) => id!);
  response.writeHead(200, { 'content-type': 'application/x-git-upload-pack-result' });
  try {
    await mirror.obtain(wanted, listing);
  } catch (error) {
    if (!(error instanceof GitFailure)) throw error;
    return void response.end(packet(`ERR ${error.message}`));
  }
  // Git tells the run of its own failures, in what it prints.
  await mirror.git.attempt(
    { cwd: mirror.entry, asOwner: true, input, output: response },
    ...words('-c uploadpack.allowAnySHA1InWant -c uploadpack.allowFilter upload-pack --stateless-rpc .'),
  );
  response.end();
}
