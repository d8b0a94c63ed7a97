import { Controller } from '@nestjs/common';
import { Answers, Bus, Handles, OnEvent } from '@retinue/bus';
import {
  cancelByOrigin,
  cancelTask,
  countAgents,
  deleteRuntime,
  RetinueError,
  schedulerHandlers,
  unbindAgents,
  type DeleteRuntime,
  type DomainEvent,
  type Member,
  type QueryInput,
  type TaskRef,
} from '@retinue/contracts';
import { Equal, IsNull, LessThan, Or } from 'typeorm';
import { Presence } from '../fleet/presence.js';
import { RuntimeRemovals } from '../fleet/runtime-removals.js';
import { RuntimeViews } from '../fleet/runtime-views.js';
import { mayCancel } from './audience.js';
import { Cancellations, ofOrigin, RUNTIME_DELETED } from './cancellations.js';
import { TaskViews } from './task-views.js';

type EndOfRights = 'member.removed' | 'member.handed_over' | 'member.identity_linked';

/** Cancels tasks, on request or because their runtime, their machine or their originator's credentials have gone. */
@Controller()
export class StopsController {
  constructor(
    private readonly bus: Bus,
    private readonly tasks: TaskViews,
    private readonly cancellations: Cancellations,
    private readonly runtimes: RuntimeViews,
    private readonly removals: RuntimeRemovals,
    private readonly presence: Presence,
  ) {}

  @Handles(cancelTask)
  async cancel({ task_id }: TaskRef, actor: Member) {
    if (!mayCancel(actor, await this.tasks.get(task_id, actor)))
      throw new RetinueError(
        'forbidden',
        "Only the person who started a task, the agent's owner and admins can cancel it.",
      );
    await this.cancellations.cancel([task_id], { actor });
    const task = await this.tasks.get(task_id, actor);
    if (task.status !== 'cancelled') throw new RetinueError('task_finished', `This task has already ${task.status}.`);
    return task;
  }

  @Answers(cancelByOrigin)
  async cancelOrigin({ origin, error, actor }: QueryInput<typeof cancelByOrigin>) {
    await this.cancellations.cancelAll(ofOrigin(origin), { error, actor });
    return null;
  }

  @Handles(deleteRuntime)
  async deleteRuntime({ workspace_id, runtime_id, cascade }: DeleteRuntime, actor: Member) {
    const runtime = await this.runtimes.getManaged(runtime_id, actor);
    const [agents] = await this.bus.ask(countAgents, { runtime_ids: [runtime_id] });
    if (agents?.active && !cascade) {
      throw new RetinueError(
        'runtime_in_use',
        `Agents still use this runtime: ${agents.active}. Move them, or cascade to leave them without one.`,
      );
    }
    await this.bus.command(unbindAgents, { workspace_id, runtime_id, actor });
    // The scheduler may or may not have heard by now that the agents have lost this runtime.
    const stranded = { runtime_id: IsNull(), agent: { runtime_id: Or(Equal(runtime_id), IsNull()) } };
    for (const tasks of [{ runtime_id }, stranded])
      await this.cancellations.cancelAll({ workspace_id, ...tasks }, { error: RUNTIME_DELETED, actor });
    await this.removals.delete(runtime, actor);
    return runtime;
  }

  @OnEvent(schedulerHandlers.withdrawMachine)
  async withdrawMachine({ workspace_id, details: { machine_id } }: DomainEvent<'machine.revoked'>) {
    if (!(await this.presence.withdraw(machine_id, workspace_id))) return;
    await this.removals.forgetDeleted(machine_id, workspace_id);
    await this.cancellations.cancelAll(
      { machine_id, workspace_id },
      { error: 'Its machine was taken out of the workspace.', release: true },
    );
  }

  /** A run's token carries its originator's Access, and so is one more credential of theirs. */
  @OnEvent(schedulerHandlers.stopEarlierWork)
  async stopEarlierWork({ type, workspace_id, created_at, details }: DomainEvent<EndOfRights>) {
    if ('credentials_revoked' in details && !details.credentials_revoked) return;
    const cause = type === 'member.removed' ? 'has left the workspace' : 'has had their credentials revoked';
    await this.cancellations.cancelAll(
      { workspace_id, originator_id: details.user_id, created_at: LessThan(created_at) },
      { error: `The person who started it ${cause}.` },
    );
  }
}
