/** A fork loop could do its harm between two samples, so the kernel stops it too. */
import { release } from 'node:os';

/** Enough that a sample sees the limit passed, and names it, before the run's programs begin to fail. */
const PROCESSES_PAST_LIMIT = 2_048;

/**
 * A line for the first shell of a sandbox that has its own user namespace. Anywhere else, and before Linux 5.14, the
 * kernel would count the neighbours' processes too.
 */
export function processCeiling(maxProcesses: number): string[] {
  if (release().localeCompare('5.14', 'en', { numeric: true }) < 0) return [];
  const ceiling = maxProcesses + PROCESSES_PAST_LIMIT;
  // Bash and dash have different letters for it.
  return [`{ ulimit -u ${ceiling} || ulimit -p ${ceiling}; } 2>/dev/null`];
}
