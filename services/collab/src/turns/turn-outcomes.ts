import type { Bus } from '@retinue/bus';
import { placeOfRun, readOutcomes, type RunActor, type TaskOutcome } from '@retinue/contracts';

export type TurnOutcome = TaskOutcome & Pick<RunActor, 'issue_id' | 'chat_id'> & { turn_id: string };

/** Reads the tasks of these turns, oldest first. */
export async function readTurns(bus: Bus, turnIds: string[]): Promise<TurnOutcome[]> {
  const tasks = await bus.ask(readOutcomes, { first_task_ids: turnIds, all_text_for: 'chat' });
  return tasks.map((task) => ({
    ...task,
    ...placeOfRun(task.origin, task.first_task_id),
    turn_id: task.first_task_id,
  }));
}
