import { cancelTask, runAgent, watchTask, type TaskEvent } from '@retinue/contracts';
import { GrpcClient, type Stack } from '@retinue/testing';

/** One of the product's interfaces, through which the quick tool is run. */
export interface Target {
  trigger(prompt: string): Promise<string>;
  /** Yields the run's text as it arrives, and returns when the run has ended. */
  follow(taskId: string): AsyncIterable<string>;
  cancel(taskId: string): Promise<unknown>;
}

async function* textOf(events: AsyncIterable<TaskEvent>): AsyncGenerator<string> {
  for await (const { message, task } of events) {
    if (task?.status === 'failed') throw new Error(`A run failed: ${task.error}`);
    if (message?.content) yield message.content;
  }
}

export const overRest = ({ owner: { api } }: Stack, agent_id: string): Target => ({
  trigger: async (prompt) => (await api.runAgent({ agent_id, prompt })).id,
  follow: (task_id) => textOf(api.watchTask({ task_id })),
  cancel: (task_id) => api.cancelTask({ task_id }),
});

export function overGrpc(
  { grpcAddress, owner: { token, workspaceId: workspace_id } }: Stack,
  agent_id: string,
): Target {
  const grpc = new GrpcClient(grpcAddress);
  return {
    trigger: async (prompt) => (await grpc.call(runAgent, { workspace_id, agent_id, prompt }, token)).id,
    follow: (task_id) => textOf(grpc.stream(watchTask, { workspace_id, task_id }, token)),
    cancel: (task_id) => grpc.call(cancelTask, { workspace_id, task_id }, token),
  };
}
