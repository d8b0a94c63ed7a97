import { existsSync, lchownSync, mkdirSync, statSync, type Stats } from 'node:fs';
import { homedir, userInfo } from 'node:os';
import { dirname } from 'node:path';
import { isRoot, lookUpUser, type SystemUser } from '@retinue/processes';

/** The account that tools run as. */
export interface ToolUser extends SystemUser {
  /** It is not the daemon's own, so privileges are dropped to it. */
  isOther: boolean;
}

/** @param spareHome For an account such as `nobody`, whose own home does not exist or is not its own. */
export function toolUser(runAs: string | undefined, spareHome: string): ToolUser {
  const other = runAs === undefined ? undefined : lookUpUser(runAs);
  if (runAs !== undefined && !other) throw new Error(`--run-as names "${runAs}", and this machine has no such user.`);
  if (!other || other.uid === process.getuid?.()) {
    const { username, uid, gid } = userInfo();
    return { name: username, uid, gid, home: homedir(), isOther: false };
  }
  if (!isRoot()) throw new Error('--run-as needs a daemon that runs as root.');
  const hasHome = statSync(other.home, { throwIfNoEntry: false })?.uid === other.uid;
  const user = { ...other, home: hasHome ? other.home : spareHome, isOther: true };
  makeOwnedDirectory(user, user.home);
  return user;
}

export function handOver(user: ToolUser, path: string): void {
  if (user.isOther) lchownSync(path, user.uid, user.gid);
}

/** Creates whatever is missing of the path, for the tool's user alone. */
export function makeOwnedDirectory(user: ToolUser, path: string): void {
  if (existsSync(path)) return;
  makeOwnedDirectory(user, dirname(path));
  mkdirSync(path, { mode: 0o700 });
  handOver(user, path);
}

/** Whether a file's mode lets the user read it. */
export const mayOpen = (user: ToolUser, { uid, gid, mode }: Stats): boolean =>
  (mode & (uid === user.uid ? 0o400 : gid === user.gid ? 0o040 : 0o004)) !== 0;

/** The topmost directory above `path` that the user cannot enter, such as root's home. */
export function closedAncestor(user: ToolUser, path: string): string | undefined {
  const parent = dirname(path);
  if (!user.isOther || parent === path) return undefined;
  const { mode, uid, gid } = statSync(parent);
  const searchBit = uid === user.uid ? 0o100 : gid === user.gid ? 0o010 : 0o001;
  return closedAncestor(user, parent) ?? (mode & searchBit ? undefined : parent);
}
