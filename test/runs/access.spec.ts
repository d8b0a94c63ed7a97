import { allPages } from '@retinue/client';
import { getTask, runAgent, watchTask } from '@retinue/contracts';
import { ended, GrpcClient, reached, run, script, sharedStack, start, transcript, until } from '@retinue/testing';

let stack, standIns, machine, agent, grpc;
let agentOwner, admin, originator, bystander, outsider;

beforeAll(async () => {
  stack = await sharedStack();
  ({ standIns } = stack);
  grpc = new GrpcClient(stack.grpcAddress);
  [agentOwner, originator, bystander] = [await stack.addPerson(), await stack.addPerson(), await stack.addPerson()];
  [admin, outsider] = [await stack.addPerson('admin'), await stack.addOutsider()];
  machine = await stack.startDaemon({ owner: agentOwner });
  const invocation_targets = [originator, bystander].map(({ id }) => ({ target_type: 'member', target_id: id }));
  agent = await stack.addAgent(machine, { permission_mode: 'public_to', invocation_targets }, agentOwner);
});
afterAll(() => {
  grpc?.close();
  return stack?.stop();
});

const codeOf = (call) =>
  call.then(
    () => 'ok',
    (error) => error.code,
  );

describe('a task', () => {
  it("is read by its originator and the agent's managers alone", async () => {
    const task = await run(originator.api, agent, { say: 'hello' });
    const reads = async ({ api }) => [
      await codeOf(api.getTask({ task_id: task.id })),
      await codeOf(transcript(api, task)),
      await codeOf(ended(api, task)),
      (await allPages(api.listTasks)).some(({ id }) => id === task.id),
    ];

    for (const reader of [originator, agentOwner, admin]) expect(await reads(reader)).toEqual(['ok', 'ok', 'ok', true]);
    for (const reader of [bystander, outsider])
      expect(await reads(reader)).toEqual([...Array(3).fill('task_not_found'), false]);
  });

  it('is cancelled by the same people, and retried only with Access', async () => {
    const cancelledBy = async ({ api }) =>
      codeOf(api.cancelTask({ task_id: (await start(originator.api, agent, standIns.gate())).id }));
    expect(await Promise.all([originator, agentOwner, admin, bystander].map(cancelledBy))).toEqual([
      'ok',
      'ok',
      'ok',
      'task_not_found',
    ]);

    const { id } = await run(originator.api, agent);
    const retriedBy = ({ api }) => codeOf(api.retryTask({ task_id: id }));
    expect(await Promise.all([originator, agentOwner, admin, bystander].map(retriedBy))).toEqual([
      'ok',
      'ok',
      'invocation_not_allowed',
      'task_not_found',
    ]);
  });

  it("keeps two people's conversations apart, even under one key", async () => {
    const talk = ({ api }) => api.runAgent({ agent_id: agent.id, prompt: script(), conversation: 'same' });
    const [first, again, other] = [await talk(originator), await talk(originator), await talk(bystander)];

    expect(again.conversation_id).toBe(first.conversation_id);
    expect(other.conversation_id).not.toBe(first.conversation_id);
  });

  it('has a token that works only while it is active', async () => {
    const nats = await stack.nats();
    const dispatches = nats.subscribe('dispatch.*.run');
    await nats.flush();
    const gate = standIns.gate();
    const task = await start(originator.api, agent, gate);
    let asRun;
    for await (const message of dispatches) {
      if (message.json().task_id !== task.id) continue;
      asRun = stack.client(message.json().token, originator.workspaceId);
      break;
    }

    expect((await asRun.listTasks()).items).toMatchObject([{ id: task.id }]);
    expect(await codeOf(asRun.listTasks({ workspace_id: outsider.workspaceId }))).toBe('workspace_not_found');
    gate.open();
    await ended(originator.api, task);
    expect(await codeOf(asRun.listTasks())).toBe('unauthenticated');
  });
});

describe('a live transcript', () => {
  it('streams text over gRPC as it is generated', async () => {
    const { token, workspaceId: workspace_id } = originator;
    const gate = standIns.gate();
    const prompt = script({ stream: ['One, '] }, gate, {
      call: 'Read',
      input: { path: 'a', lines: [1, null] },
      output: 'b',
    });
    const { id: task_id } = await grpc.call(runAgent, { workspace_id, agent_id: agent.id, prompt }, token);

    const events = [];
    for await (const event of grpc.stream(watchTask, { workspace_id, task_id }, token)) {
      events.push(event);
      if (event.message) gate.open();
    }
    const overRest = await originator.api.getTask({ task_id });
    expect(events.flatMap(({ message }) => message ?? [])).toEqual(await transcript(originator.api, { id: task_id }));
    expect(events.at(-1).task).toEqual(overRest);
    expect(await grpc.call(getTask, { workspace_id, task_id }, token)).toEqual(overRest);
  });

  it('resumes over SSE from Last-Event-ID', async () => {
    const task = await run(originator.api, agent, { stream: ['1', '2', '3'] });
    const response = await fetch(`${stack.url}/api/v1/workspaces/${stack.owner.workspaceId}/tasks/${task.id}/events`, {
      headers: { authorization: `Bearer ${originator.token}`, 'last-event-id': '2' },
    });

    expect(response.headers.get('content-type')).toBe('text/event-stream');
    expect(await response.text()).toMatch(
      /^id: 3\ndata: \{"message":.*"content":"3".*\n\ndata: \{"task":.*"completed".*\n\nevent: end\n/,
    );
  });

  it.each([
    ['token is revoked', 'unauthenticated', (reader, token_id) => reader.api.revokeToken({ token_id })],
    ['role is lowered', 'task_not_found', ({ id }) => stack.owner.api.setMemberRole({ user_id: id, role: 'member' })],
  ])('gives nothing more to a reader whose %s', async (_, code, takeAway) => {
    const reader = await stack.addPerson('admin');
    const { id, token } = await reader.api.createToken({ name: 'viewer' });
    const gate = standIns.gate();
    const task = await start(originator.api, agent, { say: 'before.' }, gate, { say: 'after.' });
    await reached(originator.api, task, 'running');
    const seen = [];
    const watching = codeOf(
      (async () => {
        for await (const { message } of stack.client(token, stack.owner.workspaceId).watchTask({ task_id: task.id }))
          if (message) seen.push(message.content);
      })(),
    );
    await until('the first message', () => seen.length > 0);
    await takeAway(reader, id);
    gate.open();

    expect(await watching).toBe(code);
    expect(seen).toEqual(['before.']);
  });
});
