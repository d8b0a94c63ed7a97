import { statfs } from 'node:fs/promises';
import { roomOf } from '../limits/reserve.js';
import { inMib, MIB } from '../limits/watch.js';
import type { DaemonSettings } from '../settings.js';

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
      const { bytes, inodes } = roomOf(await statfs(directory), daemon_min_free_disk_mb);
      if (bytes.free < bytes.reserve * margin)
        return `The disk that holds ${directory} has less than ${inMib(bytes.reserve)} free. Make room there, or lower --min-free-disk-mb.`;
      if (inodes.free < inodes.reserve * margin)
        return `The disk that holds ${directory} is nearly out of inodes. Remove files there.`;
    }
    return undefined;
  }
}
