/** Runs give way to the daemon and the servers: for the CPU, and when the kernel must kill something for memory. */
import { existsSync, writeFileSync } from 'node:fs';
import { setPriority } from 'node:os';
import { ifThere } from './sampling.js';

const NICENESS = 10;
const FIRST_TO_BE_KILLED = 1000;
const RETRY_MS = 1_000;
const HAS_SESSION_GROUPS = existsSync('/proc/self/autogroup');
const NICE = '/usr/bin/nice';

/** The words that start a command with a low priority. */
export const NICELY = existsSync(NICE) ? [NICE, '-n', `${NICENESS}`] : [];

/** A line for a sandbox's first shell. It starts no process. */
export const OFFER_TO_KERNEL = `{ echo ${FIRST_TO_BE_KILLED} >/proc/self/oom_score_adj; } 2>/dev/null`;

/**
 * Linux may share the CPU out among sessions first, and a process's niceness then counts only within its own.
 * Returns false if it should be tried again: the kernel takes ten such changes a second from all ordinary users together.
 * @param directory That of one of the session's processes, in a `/proc`.
 */
export function lowerSession(directory: string): boolean {
  try {
    writeFileSync(`${directory}/autogroup`, `${NICENESS}`, { flag: 'r+' });
    return true;
  } catch (error) {
    // A process that has just ended leaves the rest of its session as it was.
    return !HAS_SESSION_GROUPS || !['EAGAIN', 'ESRCH', 'ENOENT'].includes((error as NodeJS.ErrnoException).code ?? '');
  }
}

/** For a process that works for a run from outside its sandbox, in a session of its own. */
export function lowerHelper(pid: number, ended: Promise<unknown>): void {
  ifThere(() => setPriority(pid, NICENESS));
  ifThere(() => writeFileSync(`/proc/${pid}/oom_score_adj`, `${FIRST_TO_BE_KILLED}`));
  const retry = setInterval(() => lowerSession(`/proc/${pid}`) && clearInterval(retry), RETRY_MS).unref();
  void ended.finally(() => clearInterval(retry));
}
