/** Finds what is private among the system's programs and settings, which a sandbox otherwise shows whole. */
import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { words } from '@retinue/harnesses';
import { entriesOf, lstatIfThere } from '../system/paths.js';
import { mayOpen, type ToolUser } from '../system/tool-user.js';

/** An application keeps its settings near its top, and searching all of `/opt` would hold up the daemon's start. */
const APPLICATION_DEPTH = 4;
const PROGRAM_FOLDERS = new Set(
  words('bin sbin lib lib64 libexec include share src pkg pkgs envs node_modules Cellar Caskroom Library .git'),
);

/** The entries that this user may read and others may not, such as host keys for root. */
export function privateSettingsIn(path: string, user: ToolUser): string[] {
  const stats = lstatIfThere(path);
  if (!stats || stats.isSymbolicLink() || !mayOpen(user, stats)) return [];
  if (!(stats.mode & 0o004)) return [path];
  return stats.isDirectory() ? readdirSync(path).flatMap((name) => privateSettingsIn(join(path, name), user)) : [];
}

/**
 * The same for a folder of applications, where `.env` files count too. A private folder that has a `bin` is a toolchain that was
 * installed under a strict umask, so its modes say nothing.
 */
export function privateDataIn(path: string, user: ToolUser, depth = APPLICATION_DEPTH, heedsModes = true): string[] {
  const stats = lstatIfThere(path);
  if (!stats || stats.isSymbolicLink() || !mayOpen(user, stats)) return [];
  const isPrivate = heedsModes && !(stats.mode & 0o004);
  if (!stats.isDirectory()) return isPrivate || /^\.env(\.|$)/.test(basename(path)) ? [path] : [];
  const names = entriesOf(path);
  if (isPrivate && !names.includes('bin')) return [path];
  return (depth > 0 ? names : [])
    .filter((name) => !PROGRAM_FOLDERS.has(name))
    .flatMap((name) => privateDataIn(join(path, name), user, depth - 1, heedsModes && !isPrivate));
}
