import {
  closeSync,
  constants,
  fstatSync,
  openSync,
  readdirSync,
  readlinkSync,
  statfsSync,
  statSync,
  type Stats,
} from 'node:fs';
import { signal } from '@retinue/processes';
import { figureIn, ifThere, inSlices, sumOf, textOf } from './sampling.js';
import type { Breach, Watch } from './watch.js';

const PROC_FILE_SYSTEM = 0x9fa0;
const MEMORY_FILE_SYSTEM = 0x1021994;
const KIB = 1024;
export const BLOCK_BYTES = 512;

export interface Census {
  /** With their threads, and those that nobody has reaped. */
  processes: number;
  /** A page that is shared counts once for each process, so the true figure is never higher. */
  residentBytes: number;
}

/** Its path is the one inside the sandbox. */
type OpenFile = Stats & { path: string };

/** Counters that only rise. A process takes over those of the children that it reaps. */
export interface Activity {
  /** To any file, pipe or socket. */
  bytesWritten: number;
  /** To any disk, less what was deleted before it got there. */
  bytesStored: number;
  cpuTicks: number;
}

/** Opens a directory in a sandbox, if a file system of that type and not the machine's own is mounted there by now. */
function holdMount(leader: number, place: string, type: number): number | undefined {
  const descriptor = ifThere(() => openSync(`/proc/${leader}/root${place}`, constants.O_DIRECTORY));
  if (descriptor === undefined) return undefined;
  const isOwn = fstatSync(descriptor).dev !== ifThere(() => statSync(place).dev);
  if (isOwn && ifThere(() => statfsSync(pathOf(descriptor)).type) === type) return descriptor;
  closeSync(descriptor);
  return undefined;
}

const pathOf = (descriptor: number): string => `/proc/self/fd/${descriptor}`;

/** One sandbox as the watcher sees it. On Linux that is through its own `/proc`, which lists nothing else. */
export class Watched {
  /** It has passed a limit, or has ended by itself. */
  isOver = false;
  /** Its places on disk, by device. */
  readonly disks = new Map<number, string[]>();
  /** The oldest process of each session at the last census, as its directory. */
  sessions = new Map<number, string>();
  private proc?: number;
  private memoryMounts: number[] = [];

  constructor(
    readonly watch: Watch,
    private readonly report: (breach: Breach) => void,
  ) {
    for (const place of new Set(watch.onDisk.map(({ source }) => source))) {
      const device = ifThere(() => statSync(place).dev);
      if (device !== undefined) this.disks.set(device, [...(this.disks.get(device) ?? []), place]);
    }
  }

  /** Bubblewrap names its first process before that has its own root, so this is false for a moment. */
  hasOwnProc(): boolean {
    const { leader, hasNamespace, inMemory } = this.watch;
    if (this.proc === undefined && hasNamespace && !this.isOver) {
      this.proc = holdMount(leader, '/proc', PROC_FILE_SYSTEM);
      if (this.proc !== undefined)
        this.memoryMounts = inMemory.flatMap((place) => holdMount(leader, place, MEMORY_FILE_SYSTEM) ?? []);
    }
    return this.proc !== undefined;
  }

  /** The daemon kills it. Its own group is stopped from here, since the daemon's thread may be busy for a moment. */
  end(breach: Breach): void {
    if (this.isOver) return;
    this.isOver = true;
    signal(-this.watch.leader, 'SIGSTOP');
    this.report(breach);
  }

  /** A file system in memory keeps its pages for as long as it is held. */
  release(): void {
    this.isOver = true;
    for (const descriptor of [this.proc ?? [], this.memoryMounts.splice(0)].flat()) closeSync(descriptor);
    this.proc = undefined;
  }

  async census(): Promise<Census> {
    const census = { processes: 0, residentBytes: 0 };
    const sessions = new Map<number, string>();
    await this.eachProcess((directory) => {
      const status = textOf(`${directory}/status`);
      census.processes += figureIn(status, 'Threads');
      census.residentBytes += residentIn(status);
      const session = figureIn(status, 'NSsid');
      if (status && !sessions.has(session)) sessions.set(session, directory);
    });
    this.sessions = sessions;
    return census;
  }

  /** Shares each page out among its processes. The kernel walks their page tables for this, so it is slow. */
  async proportionalBytes(): Promise<{ own: number; shared: number }> {
    const bytes = { own: 0, shared: 0 };
    await this.eachProcess((directory) => {
      const rollup = textOf(`${directory}/smaps_rollup`);
      // Before Linux 5.3 the kinds of page are not told apart.
      const own = rollup.includes('Pss_Anon') ? 'Pss_Anon' : 'Pss';
      bytes.own += rollup ? figureIn(rollup, own, 'SwapPss') * KIB : residentIn(textOf(`${directory}/status`));
      bytes.shared += figureIn(rollup, 'Pss_Shmem') * KIB;
    });
    return bytes;
  }

  bytesInMemoryMounts(): number {
    return sumOf(this.memoryMounts, (descriptor) => {
      const { blocks, bfree, bsize } = statfsSync(pathOf(descriptor));
      return (blocks - bfree) * bsize;
    });
  }

  /** The directory on the machine that holds what it can write at this path. */
  sourceOf(path: string): string | undefined {
    return this.watch.onDisk.findLast(({ place }) => path.startsWith(`${place}/`))?.source;
  }

  /** Each regular file that its processes hold open, once. */
  async openFiles(): Promise<OpenFile[]> {
    const links: string[] = [];
    await this.eachProcess((directory) => {
      for (const name of ifThere(() => readdirSync(`${directory}/fd`)) ?? []) links.push(`${directory}/fd/${name}`);
    });
    const files = new Map<string, OpenFile>();
    await inSlices(links, (link) => {
      const stats = this.isOver ? undefined : ifThere(() => statSync(link));
      if (!stats?.isFile()) return;
      files.set(`${stats.dev} ${stats.ino}`, Object.assign(stats, { path: ifThere(() => readlinkSync(link)) ?? '' }));
    });
    return [...files.values()];
  }

  /** Gives nothing where the system does not count. */
  async activity(): Promise<Activity | undefined> {
    const activity = { bytesWritten: 0, bytesStored: 0, cpuTicks: 0 };
    let isCounted = false;
    await this.eachProcess((directory) => {
      const [io, stat] = [textOf(`${directory}/io`), textOf(`${directory}/stat`)];
      isCounted ||= io !== '';
      activity.bytesWritten += figureIn(io, 'wchar');
      activity.bytesStored += figureIn(io, 'write_bytes') - figureIn(io, 'cancelled_write_bytes');
      const times = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
      activity.cpuTicks += sumOf(times.slice(11, 15), Number);
    });
    return isCounted ? activity : undefined;
  }

  private async eachProcess(visit: (directory: string) => void): Promise<void> {
    if (!this.hasOwnProc()) return;
    const proc = pathOf(this.proc!);
    // Once it is released, its descriptor's number may be another sandbox's.
    await inSlices(ifThere(() => readdirSync(proc)) ?? [], (name) => {
      if (Number(name) > 0 && !this.isOver) visit(`${proc}/${name}`);
    });
  }
}

/** The pages of programs and other files on disk are left out, because the kernel can drop them. */
const residentIn = (status: string): number => figureIn(status, 'RssAnon', 'RssShmem', 'VmSwap') * KIB;
