import { Injectable } from '@nestjs/common';
import type { Actor, OriginRef } from '@retinue/contracts';
import { Store } from '@retinue/store';
import { In, type FindOptionsWhere } from 'typeorm';
import { Downlinks } from '../fleet/downlinks.js';
import { Ledger } from './ledger.js';
import { end, fenceOff, isOver } from './progress.js';
import { TaskRow } from './task.entity.js';

export interface Cancellation {
  /** The error says why, when the cancel was not simply asked for. */
  error?: string;
  actor?: Actor;
  /** This frees the slots at once, for a machine that will not be heard from again. */
  release?: boolean;
}

type Selection = FindOptionsWhere<TaskRow>;

/** A long queue is cancelled in parts, so that no lock is held for long. */
const BATCH = 500;

export const RUNTIME_DELETED = "The agent's runtime was deleted.";

export const ofOrigin = ({ kind, id }: OriginRef) => ({ origin_kind: kind, origin_id: id });

@Injectable()
export class Cancellations {
  constructor(
    private readonly store: Store,
    private readonly ledger: Ledger,
    private readonly downlinks: Downlinks,
  ) {}

  /** A running task's slot stays taken until its daemon says that the processes are gone. */
  async cancel(ids: string[], { error, actor, release }: Cancellation): Promise<void> {
    const [stop, ending] = [release ? fenceOff : end, { status: 'cancelled', error } as const];
    const tasks = await this.ledger.advance(ids, (task) => (isOver(task) ? undefined : stop(task, ending)), actor);
    for (const { id, machine_id, status } of tasks)
      if (machine_id && status === 'cancelled') this.downlinks.send(machine_id, 'cancel', { task_id: id });
  }

  /** Searches again after each batch, because a failure may have just added a retry. */
  async cancelAll(selection: Selection, cancellation: Cancellation): Promise<void> {
    for (;;) {
      const ids = await this.findUnfinished(selection, cancellation);
      if (ids.length === 0) return;
      await this.cancel(ids, cancellation);
    }
  }

  /** Each of the three states has a partial index, so no history is read. */
  private async findUnfinished(selection: Selection, { release }: Cancellation): Promise<string[]> {
    const holding: Selection = { holds_slot: true, ...(!release && { status: In(['dispatched', 'running']) }) };
    const states: Selection[] = [holding, { status: 'deferred' }, { status: 'queued' }];
    const tasks = await this.store.manager
      .createQueryBuilder(TaskRow, 'task')
      .setFindOptions({ select: { id: true }, where: states.map((state) => ({ ...selection, ...state })) })
      .limit(BATCH)
      .getMany();
    return tasks.map(({ id }) => id);
  }
}
