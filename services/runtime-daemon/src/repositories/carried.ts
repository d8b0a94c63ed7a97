/** Which repositories the daemon carries for a run, and how the run's git is led to the daemon for them. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { canonicalUrl, type Dispatch } from '@retinue/contracts';
import { allowedFiles } from '../sandbox/policy.js';
import type { Sandbox } from '../sandbox/sandbox.js';
import { follow, isWithin, lstatIfThere } from '../system/paths.js';
import type { Setting } from './config-file.js';
import { diskPathOf, remoteAt, type Remote } from './remote.js';
import type { RepositoryCache } from './repository-cache.js';

const MAX_CARRIED = 2_000;
/** Each costs every run a mount. */
const MAX_PLACEHOLDERS = 50;

export interface Carried extends Remote {
  /** The LFS servers that its history names. */
  lfsServers: string[];
}

export const keyOf = (url: string): string => diskPathOf(url) ?? canonicalUrl(url);

/** The workspace's repositories, and the submodules of those that the cache has seen, to any depth. */
export function carriedFor(
  sandbox: Sandbox,
  cache: RepositoryCache,
  { workspace_id, machine_owners }: Dispatch,
  urls: string[],
): Map<string, Carried> {
  const carried = new Map<string, Carried>();
  const waiting = urls.map((url) => ({ url, isOwners: machine_owners.agent }));
  for (const { url, isOwners } of waiting) {
    if (carried.has(keyOf(url)) || carried.size >= MAX_CARRIED) continue;
    const remote = remoteAt(sandbox, url, isOwners);
    const { submodules, lfsServers } = cache.notesOn(cache.entryFor(workspace_id, remote));
    carried.set(keyOf(url), { ...remote, lfsServers: remote.isConfined ? [] : lfsServers });
    if (remote.refusals.fetch) continue;
    // A history that runs can rewrite, or that lies elsewhere, has no say over the owner's disk.
    const vouches = isOwners && remote.path !== undefined && !remote.isOpenToRuns;
    for (const submodule of submodules)
      if (!remote.isOpenToRuns || diskPathOf(submodule)) waiting.push({ url: submodule, isOwners: vouches });
  }
  return carried;
}

/** Where the run finds a repository. The address stays legible, since git's messages name it. */
export const doorUrlOf = (route: string, address: string): string =>
  `${route}/${encodeURI(address.toWellFormed()).replaceAll(/[?#]/g, (mark) => encodeURIComponent(mark))}`;

export function redirections(route: string, carried: Map<string, Carried>, workRoot: string): Setting[] {
  const settings: Setting[] = [
    // An answer comes only once the daemon has finished with the remote.
    [`lfs.${route}/.activityTimeout`, '0'],
    [`lfs.${route}/.locksVerify`, 'false'],
  ];
  const rules = new Map([[`${workRoot}/`, `${workRoot}/`]]);
  const prefixesOf = (key: string, { url, path }: Carried): string[] =>
    path ? [path, `file://${path}`, url.replace(/\/+$/, '')] : [key];
  for (const [key, repository] of carried) {
    // Git rewrites by the longest prefix, so these keep `shop-admin` from being taken for `shop`.
    for (const prefix of prefixesOf(key, repository)) for (const mark of '-_') rules.set(prefix + mark, prefix + mark);
    for (const server of repository.lfsServers)
      if (!diskPathOf(server)) rules.set(server, `${doorUrlOf(route, key)}/info/lfs`);
  }
  for (const [key, repository] of carried)
    for (const prefix of prefixesOf(key, repository)) if (prefix) rules.set(prefix, doorUrlOf(route, key));
  return [...settings, ...[...rules].map(([prefix, base]): Setting => [`url.${base}.insteadOf`, prefix])];
}

/** `git clone PATH` stops unless it sees a repository there, before it rewrites the address. It is shown an empty one. */
export function placeholderPlaces(sandbox: Sandbox, carried: Map<string, Carried>): string[] {
  const allowed = allowedFiles(sandbox.allowances.paths, sandbox.homePlace);
  const seen = [...allowed.readable, ...allowed.writable].flatMap((path) => follow(path)?.real ?? []);
  const places = [...carried.values()].flatMap(({ path }) => {
    const real = path && follow(path)?.real;
    if (!real || isWithin(sandbox.workRoot, real) || !sandbox.mayRead(real)) return [];
    const place = lstatIfThere(join(real, '.git'))?.isDirectory() ? join(real, '.git') : real;
    const overlaps = seen.some((other) => isWithin(place, other) || isWithin(other, place));
    return existsSync(join(place, 'HEAD')) && !overlaps ? [place] : [];
  });
  return places
    .filter((place) => !places.some((other) => other !== place && isWithin(place, other)))
    .slice(0, MAX_PLACEHOLDERS);
}
