/** Counts a sandbox through `ps`, where it has no `/proc` of its own. */
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { withDescendants } from '@retinue/processes';
import { sumOf } from './sampling.js';
import type { Census } from './watched.js';

/** Lists the machine's processes once, and returns a function that counts those of one leader. */
export async function listProcesses(): Promise<(leader: number) => Census> {
  // It cannot start while the machine has no process to spare, and is tried again at the next sample.
  const listing = promisify(execFile)('/bin/ps', ['-axo', 'pid=,ppid=,pgid=,rss='], { maxBuffer: 2 ** 26 });
  const { stdout } = await listing.catch(() => ({ stdout: '' }));
  const all = [...stdout.matchAll(/^ *(\d+) +(\d+) +(\d+) +(\d+)/gm)].map(([, pid, parent, group, kib]) => ({
    pid: Number(pid),
    parent: Number(parent),
    group: Number(group),
    bytes: Number(kib) * 1024,
  }));
  return (leader) => {
    const members = withDescendants(
      all.filter(({ pid, group }) => pid === leader || group === leader),
      all,
    );
    return { processes: members.length, residentBytes: sumOf(members, ({ bytes }) => bytes) };
  };
}
