import { Injectable } from '@nestjs/common';
import { parse, Sweep, type Downlink } from '@retinue/contracts';
import { Store } from '@retinue/store';
import { Downlinks } from './downlinks.js';

/** Tells a daemon which of its conversations' directories are still needed. */
@Injectable()
export class Sweeps {
  constructor(
    private readonly store: Store,
    private readonly downlinks: Downlinks,
  ) {}

  async answer(machineId: string, payload: unknown): Promise<void> {
    const conversations = await this.store.query<Downlink['sweep']['conversations'][number]>(
      `SELECT c.id, CASE
         WHEN EXISTS (SELECT FROM tasks WHERE conversation_id = c.id AND holds_slot) THEN 'open'
         WHEN EXISTS (SELECT FROM tasks WHERE conversation_id = c.id AND status IN ('deferred', 'queued')) THEN 'open'
         ELSE 'idle' END AS state
       FROM unnest($1::uuid[]) AS c (id)`,
      [parse(Sweep, payload).conversation_ids],
    );
    this.downlinks.send(machineId, 'sweep', { conversations });
  }
}
