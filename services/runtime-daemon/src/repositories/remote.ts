/** Where a repository is, and with what rights the daemon's git goes there. */
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { unescape } from 'node:querystring';
import { allowedFiles } from '../sandbox/policy.js';
import type { Sandbox } from '../sandbox/sandbox.js';
import { follow, isWithin } from '../system/paths.js';

export interface Remote {
  /** As the workspace, or the repository that has it for a submodule, spells it. */
  url: string;
  /** Set if it is on this machine's disk. */
  path?: string;
  /** Git reaches it from a sandbox that has the allowed paths, and not with the owner's rights. */
  isConfined: boolean;
  /** Runs can change its history, settings and hooks by themselves. */
  isOpenToRuns: boolean;
  /** Why this agent may not fetch from it, or push to it. */
  refusals: { fetch?: string; push?: string };
}

export function diskPathOf(url: string): string | undefined {
  if (url.startsWith('/')) return resolve(url);
  return url.startsWith('file://') ? resolve('/', unescape(url.replace(/^file:\/\/[^/]*/, ''))) : undefined;
}

/** Git also tries a path with `.git` after it. */
const spellingsOf = (path: string): string[] => [path, `${path}.git`];

/** Whether the way to the repository, or any of git's own files in it, lies in one of these. */
function touches(path: string, directories: string[]): boolean {
  const places = spellingsOf(path).flatMap((spelling) => {
    const found = follow(spelling);
    return [spelling, ...(found ? [found.real, ...found.links.map(({ place }) => place)] : [])];
  });
  const gitDirectories = places.map((place) => (existsSync(join(place, 'HEAD')) ? place : join(place, '.git')));
  return directories.some(
    (directory) =>
      places.some((place) => isWithin(place, directory)) || gitDirectories.some((own) => isWithin(directory, own)),
  );
}

const withRealPaths = (paths: string[]): string[] => paths.flatMap((path) => [path, follow(path)?.real ?? path]);

/** @param isOwners Whether the machine's disk serves this agent without `--allow-path`. */
export function remoteAt(sandbox: Sandbox, url: string, isOwners: boolean): Remote {
  const path = diskPathOf(url);
  const free = { url, path, isConfined: false, isOpenToRuns: false, refusals: {} };
  if (path === undefined || sandbox.isolation === 'none') return free;

  const allowed = allowedFiles(sandbox.allowances.paths, sandbox.homePlace);
  const [readable, writable] = [withRealPaths(allowed.readable), withRealPaths(allowed.writable)];
  const isOpenToRuns = touches(path, writable);
  const refused = (reason: string): Remote => ({ ...free, isOpenToRuns, refusals: { fetch: reason, push: reason } });
  const advice = (suffix: string): string =>
    `The machine's owner can allow it by starting the daemon with --allow-path ${path}${suffix}.`;
  if (!isOwners && !touches(path, [...readable, ...writable]))
    return refused(`${path} is on the machine's disk, which serves only the agents of its owner. ${advice('')}`);
  if (isOwners && !isOpenToRuns)
    return spellingsOf(path).every((spelling) => !existsSync(spelling) || sandbox.mayRead(spelling))
      ? free
      : refused(`${path} is one of Retinue's own directories, or the user ${sandbox.user.name} cannot read it.`);
  const push = isOpenToRuns ? undefined : `${path} may be read by this agent, and not written. ${advice(':rw')}`;
  return { url, path, isConfined: true, isOpenToRuns, refusals: { push } };
}
