/** A turn's first task has the turn's id, and retries of that task belong to the turn too. */
import type { Bus } from '@retinue/bus';
import {
  originatorOf,
  placeOfRun,
  readOutcomes,
  type Member,
  type RunActor,
  type StartRun,
  type TaskOutcome,
} from '@retinue/contracts';

/** A turn's row keeps its request in this form until the scheduler has it. */
export interface TurnRequest extends Pick<
  StartRun,
  'placement' | 'owner_id' | 'hidden' | 'conversation_id' | 'priority' | 'summary'
> {
  id: string;
  actor: Member | RunActor;
  issue_id?: string;
  trigger_comment_id?: string;
  chat_id?: string;
  /** Only a chat has its prompt here. An issue's is prepared at pick-up. */
  prompt?: string;
  guide?: string;
}

export function runOfTurn({
  id,
  issue_id,
  trigger_comment_id,
  chat_id,
  prompt,
  guide,
  ...turn
}: TurnRequest): StartRun {
  const run = { ...turn, task_id: id, originator_id: originatorOf(turn.actor) };
  return issue_id
    ? {
        ...run,
        origin: { kind: 'issue', id: issue_id, trigger_id: trigger_comment_id },
        audience: 'workspace',
        prompt: { provider: 'collab' },
      }
    : { ...run, origin: { kind: 'chat', id: chat_id! }, audience: 'originator', prompt: { text: prompt ?? '', guide } };
}

export type TurnOutcome = TaskOutcome & Pick<RunActor, 'issue_id' | 'chat_id'> & { turn_id: string };

/** Reads the tasks of these turns, oldest first. */
export async function readTurns(bus: Bus, turnIds: string[]): Promise<TurnOutcome[]> {
  const tasks = await bus.ask(readOutcomes, { first_task_ids: turnIds, text_so_far_for: 'chat' });
  return tasks.map((task) => ({
    ...task,
    ...placeOfRun(task.origin, task.first_task_id),
    turn_id: task.first_task_id,
  }));
}
