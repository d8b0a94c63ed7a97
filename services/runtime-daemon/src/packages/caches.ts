/** What package managers download lasts for each agent and originator. A cache can be poisoned, so no two people share one. */
import { createHash, randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { RunSetup } from '@retinue/contracts';
import { privateDirectory } from '@retinue/home';
import type { Provision } from '../provisions/provision.js';
import type { RunSandbox } from '../sandbox/run-sandbox.js';
import type { Sandbox } from '../sandbox/sandbox.js';
import { entriesOf, lstatIfThere } from '../system/paths.js';
import { handOver } from '../system/tool-user.js';
import { configFolder } from './installs.js';

const KEEP_UNUSED_MS = 14 * 24 * 60 * 60_000;

/** Each place in a run's home, and the cache's folder that it leads to. */
const LINKS = {
  '.cache': 'home',
  '.npm': 'npm',
  '.yarn/berry': 'yarn',
  '.cargo/registry': 'cargo-registry',
  '.cargo/git': 'cargo-git',
  '.m2/repository': 'maven',
  '.m2/wrapper': 'maven-wrapper',
  '.gradle/caches': 'gradle',
  '.gradle/wrapper': 'gradle-wrapper',
  ...(process.platform === 'darwin' && { 'Library/Caches': 'home' }),
};

/** The same for the variables that move a cache. */
const VARIABLES = {
  PIP_CACHE_DIR: 'pip',
  UV_CACHE_DIR: 'uv',
  GOMODCACHE: 'go-modules',
  GOCACHE: 'go-build',
  BUN_INSTALL_CACHE_DIR: 'bun',
  pnpm_config_store_dir: 'pnpm',
};

/** How many live sandboxes have each cache. */
const users = new Map<string, number>();

/** Daemons may share a workspaces root, and each has caches of its own there. */
export const cachesOf = ({ workRoot, owner }: Sandbox): string =>
  join(workRoot, `.caches-${createHash('sha256').update(owner).digest('hex').slice(0, 12)}`);

/**
 * What one person's run leaves in a conversation is obeyed by the next run there, and could so reach that person's cache.
 * A conversation is therefore cut off from the lasting caches once a second person has run in it.
 */
function isOnlyUser(conversation: string, { agent_id, originator_id }: RunSetup): boolean {
  const [note, user] = [join(conversation, 'cache-user'), `${agent_id} ${originator_id}`];
  const earlier = existsSync(note) ? readFileSync(note, 'utf8') : undefined;
  if (earlier !== user) writeFileSync(note, earlier === undefined ? user : 'several', { mode: 0o600 });
  return earlier === undefined || earlier === user;
}

/** Other runs may be writing in the cache, so this follows no link and leaves alone whatever is there. */
function makeFolders({ user }: Sandbox, cache: string): void {
  if (lstatIfThere(cache)?.isDirectory() === false) rmSync(cache);
  for (const path of [cache, ...Object.values(LINKS).map((name) => join(cache, name))]) {
    if (lstatIfThere(path)) continue;
    mkdirSync(path, { mode: 0o700 });
    handOver(user, path);
  }
}

/** Returns the function that lets go of it. The time of the folder above a cache, which no run sees, is that of its last use. */
function hold(holder: string): () => void {
  const count = (change: number): void => {
    const left = (users.get(holder) ?? 0) + change;
    if (left > 0) users.set(holder, left);
    else users.delete(holder);
    if (existsSync(holder)) utimesSync(holder, new Date(), new Date());
  };
  mkdirSync(holder, { recursive: true, mode: 0o711 });
  count(1);
  return () => count(-1);
}

export function packageCaches(sandbox: RunSandbox, { directory }: { directory: { path: string } }): Provision {
  const { machine, home, serving } = sandbox;
  const setup = serving?.setup;
  if (!home || !setup) return {};
  const isLasting = isOnlyUser(directory.path, setup);
  const holder = join(cachesOf(machine), basename(`${setup.agent_id}-${setup.originator_id}`));
  const cache = join(isLasting ? holder : directory.path, 'cache');
  const close = isLasting ? hold(holder) : undefined;
  try {
    makeFolders(machine, cache);
  } catch (error) {
    close?.();
    throw error;
  }
  const within = (names: Record<string, string>) =>
    Object.fromEntries(Object.entries(names).map(([key, name]) => [key, join(cache, name)]));
  const pnpm =
    process.platform === 'darwin' && !sandbox.env.XDG_CONFIG_HOME ? 'Library/Preferences' : configFolder(sandbox);
  return {
    writable: [cache],
    homeLinks: within(LINKS),
    // Before version 11 pnpm reads no variable of its own, and would keep its store in the project.
    homeFiles: { [join(pnpm, 'pnpm/rc')]: `store-dir=${join(cache, VARIABLES.pnpm_config_store_dir)}\n` },
    env: within(VARIABLES),
    close,
  };
}

/** Moves the caches that have long been unused into the trash. Nothing waits in here, so a run finds one whole or not at all. */
export function discardUnusedCaches(sandbox: Sandbox, trash: string): void {
  const root = cachesOf(sandbox);
  for (const holder of entriesOf(root).map((name) => join(root, name))) {
    const usedAt = lstatIfThere(holder)?.mtimeMs ?? Infinity;
    if (!users.has(holder) && Date.now() - usedAt > KEEP_UNUSED_MS)
      renameSync(holder, join(privateDirectory(trash), randomUUID()));
  }
}
