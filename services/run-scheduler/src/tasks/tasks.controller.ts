import { Controller } from '@nestjs/common';
import { Answers, Handles } from '@retinue/bus';
import {
  authenticateRun,
  cancelTask,
  getTask,
  listTasks,
  placeOfRun,
  RetinueError,
  type ListTasks,
  type Member,
  type QueryInput,
  type RunActor,
  type TaskRef,
} from '@retinue/contracts';
import { hashToken } from '@retinue/secrets';
import { Store } from '@retinue/store';
import { checkHolding } from '../checks/check-tokens.js';
import { Cancellations } from './cancellations.js';
import { mayCancel, TaskViews, type Reader } from './task-views.js';
import { ORIGIN } from './conversations.js';

@Controller()
export class TasksController {
  constructor(
    private readonly store: Store,
    private readonly views: TaskViews,
    private readonly cancellations: Cancellations,
  ) {}

  @Handles(getTask)
  get({ task_id }: TaskRef, reader: Reader) {
    return this.views.get(task_id, reader);
  }

  @Handles(listTasks)
  list(input: ListTasks, reader: Reader) {
    return this.views.list(input, reader);
  }

  @Handles(cancelTask)
  async cancel({ task_id }: TaskRef, actor: Member) {
    if (!mayCancel(actor, await this.views.get(task_id, actor)))
      throw new RetinueError(
        'forbidden',
        "Only the person who started a task, the agent's owner and admins can cancel it.",
      );
    await this.cancellations.cancel(['t.id = $1', [task_id]], { actor });
    const task = await this.views.get(task_id, actor);
    if (task.status !== 'cancelled') throw new RetinueError('task_finished', `This task has already ${task.status}.`);
    return task;
  }

  /** A process that outlives its task keeps its first token, which then stands for each task that it serves. */
  @Answers(authenticateRun)
  async authenticate({ token }: QueryInput<typeof authenticateRun>) {
    const [run] = await this.store.query<RunActor & { first_task_id: string }>(
      `SELECT 'run' AS kind, id AS task_id, workspace_id, agent_id, conversation_id, originator_id,
         coalesce(first_task_id, id) AS first_task_id, ${ORIGIN} AS origin, (SELECT hidden FROM lanes WHERE agent_id = t.agent_id) AS read_only,
         jsonb_path_query_array(receipt, '$.skills[*].hash') AS skill_hashes
       FROM (SELECT * FROM tasks WHERE token_hash = $1 AND holds_slot
             UNION ALL SELECT * FROM tasks WHERE warm_token_hash = encode($1, 'hex') AND holds_slot) t
       WHERE status IN ('dispatched', 'running') LIMIT 1`,
      [hashToken(token)],
    );
    const holder = run
      ? { ...run, ...placeOfRun(run.origin, run.first_task_id) }
      : await checkHolding(this.store, token);
    if (!holder) throw new RetinueError('unauthenticated', 'This run token is unknown, or its task has ended.');
    return holder;
  }
}
