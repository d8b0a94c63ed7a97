import { statfsSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { Taken } from './disk-survey.js';
import { pause } from './pause.js';
import { MEASURES, roomOf, type Measure, type Room } from './reserve.js';
import { ifThere, sumOf } from './sampling.js';
import { inMib, MIB } from './watch.js';
import type { Activity, Watched } from './watched.js';

const [SHORTEST_WAIT_MS, LONGEST_WAIT_MS] = [10, 250];
/** The most that a disk is thought to lose in a millisecond. Samples come often enough for that. */
const FASTEST = { bytes: 8 * MIB, inodes: 300 };
const LARGEST_STEP = { bytes: 128 * MIB, inodes: 5_000 };
const SMALLEST_STEP = { bytes: MIB, inodes: 10 };
/** What was written before the last two such spans is not held against a run. */
const MARK_MS = 5_000;
const SURVEY_MS = 5_000;

/** A disk and its sandboxes at one moment. */
interface Mark {
  at: number;
  room: Room;
  activity: Map<Watched, Activity | undefined>;
}

interface Disk {
  device: number;
  /** The loss of room is measured from the first. */
  marks: Mark[];
  isSurveyed: boolean;
}

interface Suspect {
  sandbox: Watched;
  taken: Taken;
  /** Since the mark. */
  activity?: Activity;
}

/** How far a disk that is already low may fall before somebody answers for it. It lets a neighbour finish its work. */
const stepOf = (measure: Measure, { free, reserve }: Room[Measure]): number =>
  Math.max(SMALLEST_STEP[measure], Math.min(LARGEST_STEP[measure], reserve / 2, free / 4));

/** A run is ended a step short of the reserve, so that the daemon can go on taking work. */
function alarmAt(measure: Measure, { [measure]: marked }: Room): number {
  const step = stepOf(measure, marked);
  return marked.reserve > 0 ? Math.min(marked.reserve + step, marked.free - step) : -Infinity;
}

/** Who answers for a loss: the one that took the most, if the sandboxes together took half of it. */
export function culpritOf<Share extends { amount: number; cpuTicks: number }>(
  lost: number,
  shares: Share[],
): Share | undefined {
  if (sumOf(shares, ({ amount }) => amount) < lost / 2) return undefined;
  // Sandboxes that share a directory are each found with all that is in it. The busiest of them wrote it.
  const most = Math.max(...shares.map(({ amount }) => amount));
  return shares.filter(({ amount }) => amount >= most * 0.8).toSorted((a, b) => b.cpuTicks - a.cpuTicks)[0];
}

async function activitySince({ activity }: Mark, sandbox: Watched): Promise<Activity | undefined> {
  const [before, now] = [activity.get(sandbox), await sandbox.activity()];
  if (!before || !now) return now;
  return {
    bytesWritten: now.bytesWritten - before.bytesWritten,
    bytesStored: now.bytesStored - before.bytesStored,
    cpuTicks: now.cpuTicks - before.cpuTicks,
  };
}

/** Keeps sandboxes out of the reserve of each disk that they can write. */
export class DiskGuard {
  private readonly disks = new Map<number, Disk>();

  constructor(private readonly reserveMb: number | undefined) {}

  async sample(sandboxes: Watched[]): Promise<number> {
    const devices = new Set(sandboxes.flatMap(({ disks }) => [...disks.keys()]));
    for (const device of this.disks.keys()) if (!devices.has(device)) this.disks.delete(device);
    let waitMs = LONGEST_WAIT_MS;
    for (const device of devices) {
      const disk = this.disks.get(device) ?? { device, marks: [], isSurveyed: false };
      this.disks.set(device, disk);
      const users = sandboxes.filter(({ disks }) => disks.has(device));
      // Nobody else answers for what one that is being ended still writes.
      if (users.some(({ isOver }) => isOver)) disk.marks = [];
      waitMs = Math.min(waitMs, disk.isSurveyed ? 0 : await this.check(disk, users));
    }
    return Math.max(SHORTEST_WAIT_MS, waitMs);
  }

  /** Returns how soon the disk could reach its alarm. */
  private async check(disk: Disk, users: Watched[]): Promise<number> {
    const room = this.roomOn(disk, users);
    if (!room) return LONGEST_WAIT_MS;
    await this.mark(disk, room, users);
    const from = disk.marks[0]!;
    const leftOf = (measure: Measure): number => room[measure].free - alarmAt(measure, from.room);
    const short = MEASURES.find((measure) => leftOf(measure) < 0);
    if (short) {
      disk.isSurveyed = true;
      void this.endCulprit(disk, short, room, users).finally(() => (disk.isSurveyed = false));
    }
    return Math.min(...MEASURES.map((measure) => leftOf(measure) / FASTEST[measure]));
  }

  private roomOn({ device }: Disk, users: Watched[]): Room | undefined {
    for (const place of users.flatMap(({ disks }) => disks.get(device)!)) {
      const stats = ifThere(() => statfsSync(place));
      if (stats) return roomOf(stats, this.reserveMb);
    }
    return undefined;
  }

  /** Near the reserve a mark stays while the disk falls, or a slow writer would never be noticed. */
  private async mark(disk: Disk, room: Room, users: Watched[]): Promise<void> {
    const [first] = disk.marks;
    const hasRisen = (measure: Measure): boolean =>
      first !== undefined && room[measure].free > first.room[measure].free + stepOf(measure, room[measure]);
    // An alarm that was set while the disk was fuller would come too late.
    if (MEASURES.some(hasRisen)) disk.marks = [];
    const last = disk.marks.at(-1);
    const at = Date.now();
    if (last) {
      const isFalling = (measure: Measure): boolean => {
        const { free, reserve } = room[measure];
        return free < reserve + 2 * stepOf(measure, room[measure]) && free <= last.room[measure].free;
      };
      if (Math.abs(at - last.at) < MARK_MS || MEASURES.some(isFalling)) return;
    }
    const activity: Mark['activity'] = new Map();
    for (const sandbox of users) activity.set(sandbox, await sandbox.activity());
    disk.marks = [...disk.marks.slice(-1), { at, room, activity }];
  }

  private async endCulprit(disk: Disk, measure: Measure, room: Room, users: Watched[]): Promise<void> {
    const from = disk.marks[0]!;
    const lost = from.room[measure].free - room[measure].free;
    const done = new AbortController();
    const survey = { device: disk.device, measure, since: from.at, signal: done.signal };
    const suspects = users.map((sandbox): Suspect => ({ sandbox, taken: new Taken(sandbox, survey) }));
    const judge = (isUrgent = false) =>
      culpritOf(
        lost,
        suspects.map((suspect) => shareOf(suspect, measure, isUrgent)),
      );
    const counted = countAll(suspects, from).then(() => done.abort());

    const pauseAt = room[measure].free - stepOf(measure, from.room[measure]) / 4;
    const deadline = performance.now() + SURVEY_MS;
    let resumers: (() => void)[] | undefined;
    try {
      // While the count is unfinished, only one that explains most of the loss by itself is ended.
      while (!done.signal.aborted && performance.now() < deadline && (judge()?.amount ?? 0) <= lost / 2) {
        // Files can be made faster than they can be counted, so everyone waits if the disk goes on falling.
        if ((this.roomOn(disk, users) ?? room)[measure].free < pauseAt) resumers ??= users.map(pause);
        await Promise.race([counted, delay(SHORTEST_WAIT_MS)]);
      }
      const culprit = judge() ?? judge(resumers !== undefined);
      if (culprit && !resumers) resumers = [pause(culprit.sandbox)];
      culprit?.sandbox.end({ reason: 'disk_limit', message: describe(culprit, measure, room) });
    } finally {
      done.abort();
      disk.marks = [];
      for (const resume of resumers ?? []) resume();
    }
  }
}

async function countAll(suspects: Suspect[], from: Mark): Promise<void> {
  for (const suspect of suspects) {
    suspect.activity = await activitySince(from, suspect.sandbox);
    await suspect.taken.countOpenFiles();
  }
  await Promise.all(suspects.map(({ taken }) => taken.walk()));
}

function describe({ amount, where }: ReturnType<typeof shareOf>, measure: Measure, room: Room): string {
  const [kept, took] = [room[measure].reserve, amount].map((figure) =>
    measure === 'bytes' ? inMib(figure) : `${figure} inodes`,
  );
  return `The run was ended because it was filling a disk on which ${kept} are kept free. It had just taken at least ${took}, mostly in ${where ?? 'files that could not be listed'}. Its working directory is kept. The machine's owner can make room, or change the reserve with --min-free-disk-mb.`;
}

/** @param isUrgent The kernel's count is believed too, though it does not say which disk was written. */
function shareOf({ sandbox, taken, activity }: Suspect, measure: Measure, isUrgent: boolean) {
  const share = { sandbox, where: taken.where, amount: taken.total, cpuTicks: activity?.cpuTicks ?? 0 };
  if (measure === 'inodes' || !activity) return share;
  // A line that is added to a large file does not make all of that file new.
  const amount = Math.min(share.amount, Math.max(activity.bytesWritten, activity.bytesStored));
  return { ...share, amount: Math.max(amount, isUrgent ? activity.bytesStored : 0) };
}
