import { setTimeout as pause } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import { Coalescer } from '@retinue/flow';
import { Store } from '@retinue/store';

/** Without a rest, every audited change would cost a second event. */
const REST_MS = 500;

/** Tells the live stream that a log has grown. The audited events cannot, as they may reach it before their records are stored. */
@Injectable()
export class Announcer {
  private readonly announcements = new Coalescer<string>(
    async (workspace_id) => {
      await this.store.record('audit.appended', { workspace_id }, {});
      await pause(REST_MS, undefined, { ref: false });
    },
    (err, workspace_id) =>
      this.bus.log.warn({ err, workspace_id }, 'new audit records are announced with the next ones'),
  );

  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
  ) {}

  announce(workspaceId: string): void {
    this.announcements.poke(workspaceId);
  }
}
