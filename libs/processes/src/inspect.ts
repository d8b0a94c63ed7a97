/** Linux is asked through `/proc`, since a slim system has no `ps`. macOS is asked through `ps`. */
import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';

const IS_LINUX = process.platform === 'linux';

/** A process can end, or be someone else's, at any moment. */
function readProc(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'latin1');
  } catch {
    return '';
  }
}

const ps = (...args: string[]): string =>
  spawnSync('/bin/ps', args, { encoding: 'utf8', maxBuffer: 2 ** 28 }).stdout.trim();

export interface ProcessInfo {
  parent: number;
  group: number;
  /** With the pid, this tells a process from a later one that got the same number. */
  startedAt: string;
}

/** Returns nothing for a process that has ended, even if nobody has reaped it yet. */
export function inspect(pid: number): ProcessInfo | undefined {
  const stat = IS_LINUX ? readProc(pid, 'stat') : ps('-o', 'state=,ppid=,pgid=,lstart=', '-p', String(pid));
  const [state, parent, group, ...rest] = (IS_LINUX ? stat.slice(stat.lastIndexOf(')') + 2) : stat).split(/\s+/);
  if (!state || /^[ZX]/.test(state)) return undefined;
  return { parent: Number(parent), group: Number(group), startedAt: IS_LINUX ? rest[16]! : rest.join(' ') };
}

export interface ListedProcess extends Omit<ProcessInfo, 'group'> {
  pid: number;
  /** Resident memory. */
  bytes: number;
}

const pidsIn = (proc: string): number[] =>
  readdirSync(proc)
    .map(Number)
    .filter((pid) => pid > 0)
    .toSorted((a, b) => a - b);

function processesByPs(): Omit<ListedProcess, 'bytes'>[] {
  return [...ps('-axo', 'pid=,ppid=,state=,lstart=').matchAll(/^\s*(\d+) +(\d+) +[^Z\s]\S* +(.*)$/gm)].map(
    ([, pid, parent, startedAt]) => ({ pid: Number(pid), parent: Number(parent), startedAt: startedAt! }),
  );
}

const residentKib = (pid: number): number =>
  Number(IS_LINUX ? (/^VmRSS:\s*(\d+)/m.exec(readProc(pid, 'status'))?.[1] ?? 0) : ps('-o', 'rss=', '-p', String(pid)));

/** These processes of a list and all below them, each parent before its children. */
export function withDescendants<Listed extends { pid: number; parent: number }>(
  roots: Listed[],
  all: Listed[],
): Listed[] {
  const children = new Map<number, Listed[]>();
  for (const child of all) {
    if (!children.has(child.parent)) children.set(child.parent, []);
    children.get(child.parent)!.push(child);
  }
  const rootIds = new Set(roots.map(({ pid }) => pid));
  const tree = new Set(roots.filter(({ parent }) => !rootIds.has(parent)));
  for (const { pid } of tree) for (const child of children.get(pid) ?? []) tree.add(child);
  return [...tree];
}

/** Linux numbers processes in the order of their birth, so a tree is usually whole long before the list ends. */
function processesFrom(root: number, expected: number): Omit<ListedProcess, 'bytes'>[] {
  const pids = pidsIn('/proc');
  const found = new Set([root]);
  const listed = [];
  for (const pid of [...pids.filter((one) => one >= root), ...pids.filter((one) => one < root)]) {
    const info = inspect(pid);
    if (!info) continue;
    listed.push({ ...info, pid });
    if (found.has(info.parent) && found.add(pid).size >= expected) break;
  }
  return listed;
}

/**
 * These processes and all below them, each parent before its children.
 * @param expected How many that is, if it is known. Other runs' processes then cost next to nothing.
 */
export function processTree(roots: number[], expected = Infinity): ListedProcess[] {
  const all = IS_LINUX ? processesFrom(roots[0] ?? 0, expected) : processesByPs();
  return withDescendants(
    all.filter(({ pid }) => roots.includes(pid)),
    all,
  ).map((member) => ({ ...member, bytes: residentKib(member.pid) * 1024 }));
}

/** How many processes a namespace has, by the `/proc` that its first process sees. It reads nothing of each. */
export function countInNamespace(leader: number): number {
  try {
    return pidsIn(`/proc/${leader}/root/proc`).length;
  } catch {
    return 0;
  }
}

export const commandLineOf = (pid: number): string =>
  IS_LINUX ? readProc(pid, 'cmdline').replaceAll('\0', ' ') : ps('-ww', '-o', 'command=', '-p', String(pid));

function environmentOf(pid: number): string {
  return IS_LINUX
    ? `\0${readProc(pid, 'environ')}`
    : ps('-Eww', '-o', 'command=', '-p', String(pid)).replaceAll(' ', '\0');
}

/** The value that a process was started with, for a variable whose values are single words. */
export const variableOf = (pid: number, name: string): string | undefined =>
  environmentOf(pid).split(`\0${name}=`)[1]?.split('\0')[0];

/** The processes that were started with this variable set to this value. */
export function processesWith(name: string, value: string): number[] {
  const entry = `${name}=${value}`;
  if (!IS_LINUX)
    return ps('-axEww', '-o', 'pid=,command=')
      .split('\n')
      .filter((line) => line.includes(` ${entry}`))
      .map((line) => Number.parseInt(line));
  return pidsIn('/proc').filter((pid) => environmentOf(pid).includes(`\0${entry}\0`));
}

/** Whether any process above this one was started with this variable. */
export function hasAncestorWith(name: string): boolean {
  for (let pid = process.ppid; pid > 0; pid = inspect(pid)?.parent ?? 0) {
    if (environmentOf(pid).includes(`\0${name}=`)) return true;
  }
  return false;
}

/** A negative pid names a process group. Returns false if there was nobody to signal. */
export function signal(pid: number, name: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, name);
  } catch {
    return false;
  }
}
