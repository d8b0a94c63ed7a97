import {
  auditedOrigin,
  placeOfRun,
  readersOf,
  type Audience,
  type Origin,
  type TaskContext,
} from '@retinue/contracts';

export interface TaskIdentity {
  id: string;
  first_task_id?: string | null;
  origin: Origin;
  audience: Audience;
  originator_id: string;
  owner_id: string;
  hidden?: boolean;
}

export const contextOf = (task: TaskIdentity): TaskContext => ({
  origin: task.origin,
  audience: readersOf(task),
  first_task_id: task.first_task_id ?? task.id,
  agent_is_hidden: task.hidden ?? false,
});

export function endingDetailsOf({ id, first_task_id, origin }: TaskIdentity) {
  const { turn_id } = placeOfRun(origin, first_task_id ?? id);
  return { task_id: id, ...auditedOrigin(origin), ...(turn_id && { turn_id }) };
}
