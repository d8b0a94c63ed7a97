import { statfs } from 'node:fs/promises';
import type { DaemonSettings } from '../settings.js';

const MIB = 2 ** 20;
const USUAL_FREE_MB = 500;
const FEWEST_FREE_INODES = 1_000;
/** A pause ends only once there is this much more room than began it, or it would come and go with each file. */
const MARGIN = 1.1;

/** Whether the machine has room for more runs. */
export class Headroom {
  /** Why it has not, and what to do. It holds no figure that changes. */
  shortage?: string;

  constructor(
    private readonly settings: DaemonSettings,
    private readonly directories: string[],
    private readonly undeliveredBytes: () => number,
  ) {}

  /** Returns whether `shortage` changed. */
  async check(): Promise<boolean> {
    const before = this.shortage;
    this.shortage = await this.find(before ? MARGIN : 1);
    return this.shortage !== before;
  }

  private async find(margin: number): Promise<string | undefined> {
    const { daemon_spool_limit_mb, daemon_min_free_disk_mb } = this.settings;
    if (this.undeliveredBytes() * margin > daemon_spool_limit_mb * MIB)
      return `More than ${daemon_spool_limit_mb} MiB of transcripts wait to be delivered to the server.`;
    for (const directory of this.directories) {
      const { bsize, blocks, bavail, files, ffree } = await statfs(directory);
      const wantedMb = daemon_min_free_disk_mb ?? Math.min(USUAL_FREE_MB, Math.floor((blocks * bsize) / MIB / 20));
      if (bavail * bsize < wantedMb * MIB * margin)
        return `The disk that holds ${directory} has less than ${wantedMb} MiB free. Make room there.`;
      // Some file systems have no fixed number, and report none.
      if (wantedMb > 0 && files > 0 && ffree < FEWEST_FREE_INODES * margin)
        return `The disk that holds ${directory} is nearly out of inodes. Remove files there.`;
    }
    return undefined;
  }
}
