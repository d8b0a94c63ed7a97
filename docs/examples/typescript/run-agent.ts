/** Creates an agent and streams one run of it, over REST with plain `fetch`. The argument is the prompt. */
import { randomUUID } from 'node:crypto';

interface Runtime {
  id: string;
  name: string;
  status: string;
}

interface TaskEvent {
  message?: { type: string; content?: string; tool?: string };
  task?: { status: string; error: string | null };
}

const { RETINUE_SERVER_URL, RETINUE_TOKEN, RETINUE_WORKSPACE_ID } = process.env;
if (!RETINUE_SERVER_URL || !RETINUE_TOKEN || !RETINUE_WORKSPACE_ID)
  throw new Error('Set RETINUE_SERVER_URL, RETINUE_TOKEN and RETINUE_WORKSPACE_ID.');

/** A GET or, with a body, a POST. */
async function send(path: string, body?: object): Promise<Response> {
  const response = await fetch(`${RETINUE_SERVER_URL}/api/v1/workspaces/${RETINUE_WORKSPACE_ID}${path}`, {
    headers: { authorization: `Bearer ${RETINUE_TOKEN}`, 'content-type': 'application/json' },
    ...(body && { method: 'POST', body: JSON.stringify(body) }),
  });
  if (!response.ok) throw new Error(`HTTP ${response.status}: ${await response.text()}`);
  return response;
}

const call = async <Reply>(path: string, body?: object) => (await (await send(path, body)).json()) as Reply;

/** Retinue ends each event with a blank line, and puts its data on one line. */
async function* watch(taskId: string): AsyncGenerator<TaskEvent> {
  const { body } = await send(`/tasks/${taskId}/events`);
  let unfinished = '';
  for await (const chunk of body!.pipeThrough(new TextDecoderStream())) {
    const events = (unfinished + chunk).split('\n\n');
    unfinished = events.pop()!;
    for (const event of events) {
      const lines = event.split('\n');
      const data = lines.find((line) => line.startsWith('data: '))?.slice('data: '.length);
      if (lines.includes('event: end')) return;
      if (lines.includes('event: error')) throw new Error(data);
      if (data) yield JSON.parse(data) as TaskEvent;
    }
  }
  throw new Error('The stream broke off. To resume, send the last id as Last-Event-ID.');
}

const { items: runtimes } = await call<{ items: Runtime[] }>('/runtimes');
for (const { name, status } of runtimes) console.log(`runtime ${name}: ${status}`);
const runtime = runtimes.find(({ status }) => status === 'online');
if (!runtime) throw new Error('No runtime is online. Run "retinue daemon start".');

const agent = await call<{ id: string }>('/agents', {
  name: `TypeScript example ${randomUUID().slice(0, 8)}`,
  runtime_id: runtime.id,
  instructions: 'Answer briefly.',
});
const { id } = await call<{ id: string }>(`/agents/${agent.id}/runs`, { prompt: process.argv[2] ?? 'Say hello.' });

let last: TaskEvent['task'];
for await (const { message, task } of watch(id)) {
  if (message?.type === 'text') process.stdout.write(message.content ?? '');
  if (message?.type === 'tool_use') console.log(`\n[${message.tool}]`);
  last = task ?? last;
}
console.log(`\ntask ${last?.status}`);
if (last?.status !== 'completed') throw new Error(last?.error ?? 'The task did not complete.');
