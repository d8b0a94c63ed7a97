import { cancelTask, runAgent, watchTask, type TaskEvent } from '@retinue/contracts';
import { nodeTransport } from '@retinue/client';
import { cached, GrpcClient, Program, type Stack } from '@retinue/testing';

/** A way to run the quick tool: the product through one of its interfaces, or the floor. */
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

export async function startFloor(
  stack: Stack,
  tool: string,
): Promise<Target & { url: string; stop(): Promise<unknown> }> {
  const env = { ...stack.host.env, TOOL: tool };
  const [server, daemon] = ['floor-server', 'floor-daemon'].map(
    (name) => new Program([cached('scripts', `${name}.js`)], env),
  ) as [Program, Program];
  const [url] = await Promise.all([server.prints(/ready (\S+)/), daemon.prints(/ready/)]);
  const send = async (path: string, body?: string) =>
    (await nodeTransport({ url: new URL(path, url), method: 'POST', headers: {}, body, timeoutMs: 60_000 })).body;
  const call = async (path: string, body?: string): Promise<string> => {
    let reply = '';
    for await (const chunk of await send(path, body)) reply += chunk;
    return reply;
  };
  return {
    url,
    trigger: (prompt) => call('/run', prompt),
    cancel: (id) => call(`/cancel/${id}`),
    async *follow(id) {
      yield* await send(`/follow/${id}`);
    },
    stop: () => Promise.all([server.stop(), daemon.stop()]),
  };
}
