import { listProcesses } from './listed-census.js';
import { loadReader, type MachineLoad } from './machine-load.js';
import { lowerSession } from './priority.js';
import { sumOf } from './sampling.js';
import { inMib, MIB, type WatcherSettings } from './watch.js';
import { BLOCK_BYTES, type Watched } from './watched.js';

const TICK_MS = 100;
const ROUTINE_MS = 1_000;
/** A routine count waits this many times as long as the last one took, up to the longest wait. */
const REST_FACTOR = 30;
const LONGEST_WAIT_MS = 10_000;
/** Open files are looked through again once the machine's files in memory have changed by this much. */
const FILE_STEP_BYTES = 16 * MIB;

/** What is known of a sandbox. Between counts, all that the machine gains is added, as it might be this one's. */
interface Estimate {
  bytes: number;
  processes: number;
  /** Files in memory that have no name, and how much the machine's have changed since those were counted. */
  namelessBytes: number;
  fileChange: number;
  dueAt: number;
  loweredSessions: Set<number>;
}

/** The memory that sandboxes leave to the daemon and the servers. */
const memoryFloor = ({ totalBytes }: MachineLoad): number => Math.min(Math.max(totalBytes / 32, 128 * MIB), 1024 * MIB);

const isShort = (load: MachineLoad): boolean => load.totalBytes > 0 && load.availableBytes < memoryFloor(load);

/** The sandbox to end for the machine's sake. None is, if ending them all would free too little to matter. */
export function largestToEnd<Sized extends { bytes: number }>(load: MachineLoad, sizes: Sized[]): Sized | undefined {
  if (!isShort(load) || sumOf(sizes, ({ bytes }) => bytes) < 2 * memoryFloor(load)) return undefined;
  return sizes.toSorted((a, b) => b.bytes - a.bytes)[0];
}

/** Holds sandboxes to their memory and processes. Each tick reads two figures of the machine, and counts only who may be over. */
export class UsageGuard {
  private readonly estimates = new WeakMap<Watched, Estimate>();
  private readonly readLoad = loadReader();
  private load = this.readLoad();
  private listed?: ReturnType<typeof listProcesses>;
  private nextShortageCheckAt = 0;

  constructor(private readonly settings: WatcherSettings) {}

  async sample(sandboxes: Watched[]): Promise<number> {
    const [before, load] = [this.load, this.readLoad()];
    this.load = load;
    this.listed = undefined;
    for (const sandbox of sandboxes.filter(({ isOver }) => !isOver)) {
      const estimate = this.estimateOf(sandbox);
      estimate.bytes += Math.max(0, load.heldBytes - before.heldBytes);
      estimate.processes += Math.max(0, load.threads - before.threads);
      estimate.fileChange += Math.abs(load.fileBytes - before.fileBytes);
      const isDue = performance.now() >= estimate.dueAt;
      const mayBeOver =
        estimate.bytes > this.settings.memoryMb * MIB || estimate.processes > this.settings.maxProcesses;
      // Its /proc is taken hold of at once, before the run has had time to do anything.
      const isVisible = sandbox.hasOwnProc();
      if (isDue || (mayBeOver && isVisible)) await this.count(sandbox, estimate);
      if (isDue) this.lowerSessions(sandbox, estimate);
    }
    // One that is being ended has yet to give its memory back.
    if (isShort(load) && !sandboxes.some(({ isOver }) => isOver)) await this.relieve(sandboxes);
    return TICK_MS;
  }

  private estimateOf(sandbox: Watched): Estimate {
    const estimate = this.estimates.get(sandbox) ?? {
      bytes: 0,
      processes: 0,
      namelessBytes: 0,
      fileChange: 0,
      dueAt: performance.now() + TICK_MS * 5,
      loweredSessions: new Set<number>(),
    };
    this.estimates.set(sandbox, estimate);
    return estimate;
  }

  private async count(sandbox: Watched, estimate: Estimate): Promise<void> {
    const { memoryMb, maxProcesses } = this.settings;
    const startedAt = performance.now();
    const { processes, residentBytes } = sandbox.hasOwnProc()
      ? await sandbox.census()
      : (await (this.listed ??= listProcesses()))(sandbox.watch.leader);
    estimate.processes = processes;
    if (processes > maxProcesses)
      return sandbox.end({
        reason: 'process_limit',
        message: `The run was ended because it had ${processes} processes and threads, and one run may have ${maxProcesses}. The machine's owner can raise that with --run-max-processes.`,
      });

    if (estimate.fileChange > FILE_STEP_BYTES) {
      estimate.fileChange = 0;
      estimate.namelessBytes = await namelessBytesOf(sandbox);
    }
    estimate.bytes = residentBytes + sandbox.bytesInMemoryMounts() + estimate.namelessBytes;
    // It takes two measures to end a run, as a child that has yet to start its program shows all its parent's pages.
    for (let measures = 0; measures < 2 && estimate.bytes > memoryMb * MIB; measures += 1)
      await this.measure(sandbox, estimate);
    if (estimate.bytes > memoryMb * MIB)
      return sandbox.end({
        reason: 'memory_limit',
        message: `The run was ended because it held ${inMib(estimate.bytes)} of memory, and one run may hold ${memoryMb} MiB. The machine's owner can raise that with --run-memory-mb.`,
      });
    const restMs = Math.min((performance.now() - startedAt) * REST_FACTOR, LONGEST_WAIT_MS);
    // All fall due together, so that one `ps` serves them all.
    estimate.dueAt = Math.floor((performance.now() + restMs) / ROUTINE_MS + 1) * ROUTINE_MS;
  }

  private async measure(sandbox: Watched, estimate: Estimate): Promise<void> {
    if (!sandbox.hasOwnProc()) return;
    const { own, shared } = await sandbox.proportionalBytes();
    if (estimate.namelessBytes > 0) estimate.namelessBytes = await namelessBytesOf(sandbox);
    // A file in memory that is also mapped is in both figures.
    estimate.bytes = own + Math.max(shared, sandbox.bytesInMemoryMounts() + estimate.namelessBytes);
  }

  private async relieve(sandboxes: Watched[]): Promise<void> {
    if (performance.now() < this.nextShortageCheckAt) return;
    const sizes = [];
    for (const sandbox of sandboxes.filter((one) => one.hasOwnProc())) {
      const estimate = this.estimateOf(sandbox);
      await this.measure(sandbox, estimate);
      sizes.push({ sandbox, bytes: estimate.bytes });
    }
    const largest = largestToEnd(this.readLoad(), sizes);
    if (!largest) this.nextShortageCheckAt = performance.now() + ROUTINE_MS;
    largest?.sandbox.end({
      reason: 'memory_limit',
      message: `The run was ended because its machine was running out of memory, and it was the largest there, with ${inMib(largest.bytes)}. The machine's owner can lower --max-concurrent-tasks or --run-memory-mb.`,
    });
  }

  /** A session that the kernel refuses for now is tried again at the next count. */
  private lowerSessions({ sessions, isOver }: Watched, estimate: Estimate): void {
    if (isOver) return;
    const lowered = [...sessions].filter(
      ([session, directory]) => estimate.loweredSessions.has(session) || lowerSession(directory),
    );
    estimate.loweredSessions = new Set(lowered.map(([session]) => session));
  }
}

async function namelessBytesOf(sandbox: Watched): Promise<number> {
  const nameless = (await sandbox.openFiles()).filter(({ path }) => path.startsWith('/memfd:'));
  return sumOf(nameless, ({ blocks }) => blocks * BLOCK_BYTES);
}
