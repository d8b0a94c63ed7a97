/** Finds how much of a disk one sandbox has taken lately. */
import { lstatSync, opendirSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import type { Measure } from './reserve.js';
import { ifThere, inSlices, sumOf } from './sampling.js';
import { BLOCK_BYTES, type Watched } from './watched.js';

/** A file's times come from a clock that lags by a tick. */
const CLOCK_SLACK_MS = 20;

export interface Survey {
  device: number;
  measure: Measure;
  since: number;
  signal: AbortSignal;
}

/** How much a sandbox has taken so far as is known. It grows while its directories are walked. */
export class Taken {
  private readonly byPlace = new Map<string, number>();
  private readonly counted = new Set<number>();
  private readonly since: number;

  constructor(
    private readonly sandbox: Watched,
    private readonly survey: Survey,
  ) {
    this.since = Math.max(survey.since, sandbox.watch.startedAt) - CLOCK_SLACK_MS;
  }

  get total(): number {
    return sumOf(this.byPlace.values(), Number);
  }

  /** Where most of it went. It names no file, since a run could lead the walk to names that it may not see. */
  get where(): string | undefined {
    return [...this.byPlace].toSorted(([, a], [, b]) => b - a)[0]?.[0];
  }

  /** A fast writer has its file open, so it is found without a walk. */
  async countOpenFiles(): Promise<void> {
    for (const file of await this.sandbox.openFiles()) {
      const place = file.nlink === 0 ? 'files that it had deleted and kept open' : this.sandbox.sourceOf(file.path);
      if (place) this.count(place, file);
    }
  }

  async walk(): Promise<void> {
    await inSlices(this.entries(), ([place, stats]) => this.count(place, stats));
  }

  private count(place: string, { dev, ino, ctimeMs, blocks }: Stats): void {
    const { device, measure } = this.survey;
    if (dev !== device || ctimeMs < this.since || this.counted.has(ino)) return;
    this.counted.add(ino);
    this.byPlace.set(place, (this.byPlace.get(place) ?? 0) + (measure === 'bytes' ? blocks * BLOCK_BYTES : 1));
  }

  /** Level by level through all its places, so that one large tree does not hide the others. */
  private *entries(): Generator<[place: string, stats: Stats]> {
    const { device, signal } = this.survey;
    const directories = (this.sandbox.disks.get(device) ?? []).map((place) => ({ place, path: place }));
    for (const { place, path } of directories) {
      const directory = signal.aborted ? undefined : ifThere(() => opendirSync(path));
      if (!directory) continue;
      const next = () => (signal.aborted ? undefined : ifThere(() => directory.readSync()));
      for (let entry = next(); entry; entry = next()) {
        const child = join(path, entry.name);
        const stats = ifThere(() => lstatSync(child));
        if (stats?.dev !== device) continue;
        if (stats.isDirectory()) directories.push({ place, path: child });
        yield [place, stats];
      }
      directory.closeSync();
    }
  }
}
