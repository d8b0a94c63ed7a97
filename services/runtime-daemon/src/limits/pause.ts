import { countInNamespace, inspect, processTree, signal, type ListedProcess } from '@retinue/processes';
import type { Watched } from './watched.js';

/** A process may start another while the list is being made. */
const ROUNDS = 3;

/**
 * Stops a sandbox's processes, and returns the function that lets them go on unless it has been ended meanwhile.
 * Parents stop first and go on last, so that a shell never sees its job stopped.
 */
export function pause(sandbox: Watched): () => void {
  const { leader } = sandbox.watch;
  const stopped = new Map<number, ListedProcess>();
  for (let round = 0; round < ROUNDS && !sandbox.isOver; round += 1) {
    const expected = sandbox.hasOwnProc() ? countInNamespace(leader) : 0;
    const running = processTree([leader], expected || undefined).filter(({ pid }) => !stopped.has(pid));
    if (running.length === 0) break;
    for (const member of running) {
      signal(member.pid, 'SIGSTOP');
      stopped.set(member.pid, member);
    }
  }
  return () => {
    if (sandbox.isOver) return;
    for (const { pid, startedAt } of [...stopped.values()].toReversed())
      if (inspect(pid)?.startedAt === startedAt) signal(pid, 'SIGCONT');
  };
}
