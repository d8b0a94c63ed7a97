import { allPages, type Client } from '@retinue/client';
import { isFinal, type RunMessage, type Task, type TaskStatus } from '@retinue/contracts';
import { script, type Step } from './stand-in/control.js';

type Ref = { id: string };

const PATIENCE_MS = 60_000;

/** Waits for the task to reach the status, or to end. */
export async function reached(api: Client, { id }: Ref, status?: TaskStatus): Promise<Task> {
  for await (const { task } of api.watchTask({ task_id: id, since: 2 ** 31 - 1 }, AbortSignal.timeout(PATIENCE_MS))) {
    if (task && (task.status === status || isFinal(task.status))) return task;
  }
  throw new Error(`The stream of task ${id} ended before the task did.`);
}

export const ended = (api: Client, task: Ref): Promise<Task> => reached(api, task);

export const transcript = (api: Client, { id }: Ref): Promise<RunMessage[]> =>
  allPages((paging) => api.listTaskMessages({ task_id: id, ...paging }));

/** Gives the stand-in these steps. */
export const start = (api: Client, agent: Ref, ...steps: Step[]): Promise<Task> =>
  api.runAgent({ agent_id: agent.id, prompt: script(...steps) });

/** The ended task, with its messages, its text joined, and its tool calls' outputs. */
export async function outcome(api: Client, task: Ref) {
  const final = await ended(api, task);
  const messages = await transcript(api, task);
  return {
    ...final,
    messages,
    text: messages.map(({ type, content }) => (type === 'text' ? content : '')).join(''),
    outputs: messages.flatMap(({ output }) => output ?? []),
  };
}

export const run = async (api: Client, agent: Ref, ...steps: Step[]) => outcome(api, await start(api, agent, ...steps));
