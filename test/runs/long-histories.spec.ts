/** Lists that take a short cut through a long history must find what a plain search of it would. */
import { randomUUID } from 'node:crypto';
import { allPages } from '@retinue/client';
import { Stack, until } from '@retinue/testing';

let stack;

beforeAll(async () => {
  stack = await Stack.start();
});
afterAll(() => stack?.stop());

const anyOf = (ids) => `('{${ids.join()}}'::uuid[])[1 + floor(random() * ${ids.length})]`;

/** Each person owns five agents. The tasks are one-off, on issues and in chats, and each has a message. */
async function addTasks(workspaceId, peopleIds, count) {
  const agentIds = peopleIds.flatMap(() => Array.from({ length: 5 }, () => randomUUID()));
  await stack.sql(
    `SET search_path = run_scheduler; SELECT setseed(0.25);
     INSERT INTO scheduled_agents (agent_id, workspace_id, owner_id, max_concurrent_tasks, revision, waiting)
     SELECT id, '${workspaceId}', ('{${peopleIds.join()}}'::uuid[])[n % ${peopleIds.length} + 1], 1, 1, false
     FROM unnest('{${agentIds.join()}}'::uuid[]) WITH ORDINALITY AS agent (id, n);
     WITH added AS (
       INSERT INTO tasks (id, workspace_id, agent_id, conversation_id, originator_id, origin_kind, audience, prompt, priority, status, max_attempts,
         origin_id, completed_at)
       SELECT gen_random_uuid(), '${workspaceId}', ${anyOf(agentIds)}, gen_random_uuid(), ${anyOf(peopleIds)}, 
         CASE WHEN n % 10 = 0 THEN 'issue' WHEN n % 10 > 6 THEN 'chat' ELSE 'direct' END,
         CASE WHEN n % 10 = 0 THEN 'workspace' WHEN n % 10 > 6 THEN 'originator' ELSE 'managers' END, 'Old', 2,
         CASE WHEN random() < 0.2 THEN 'failed' ELSE 'completed' END, 1,
         CASE WHEN n % 10 = 0 OR n % 10 > 6 THEN gen_random_uuid() END, now()
       FROM generate_series(1, ${count}) n RETURNING id
     ) INSERT INTO messages (task_id, seq, body) SELECT id, 1, '{}' FROM added`,
  );
  return agentIds;
}

it("pages through a member's own tasks, their agents' and the issues', newest first", async () => {
  const [member, other] = [await stack.addPerson(), await stack.addPerson()];
  const agentIds = await addTasks(member.workspaceId, [member.id, other.id, stack.owner.id], 200);
  const tasks = await stack.sql(
    'SELECT t.*, owner_id FROM run_scheduler.tasks t JOIN run_scheduler.scheduled_agents USING (agent_id) ORDER BY position DESC',
  );
  const readable = tasks.filter(
    ({ originator_id, owner_id, origin_kind }) =>
      originator_id === member.id || origin_kind === 'issue' || (owner_id === member.id && origin_kind !== 'chat'),
  );
  const ofEachOwner = agentIds.slice(0, 3).map((agent_id) => ({ agent_id }));
  for (const filter of [{}, { status: 'completed' }, { status: 'failed' }, ...ofEachOwner]) {
    const wanted = readable.filter((task) => Object.entries(filter).every(([name, value]) => task[name] === value));
    const listed = await allPages(({ cursor }) => member.api.listTasks({ ...filter, cursor, limit: 3 }));
    expect(wanted.length).toBeGreaterThan(0);
    expect(listed.map(({ id }) => id)).toEqual(wanted.map(({ id }) => id));
  }
});

it('pages to the end of a transcript whose rows were partly deleted by hand', async () => {
  const { api, id: userId, workspaceId } = await stack.addOutsider();
  await addTasks(workspaceId, [userId], 1);
  const [{ id: task_id }] = await stack.sql(
    'UPDATE run_scheduler.tasks SET message_count = 1500 WHERE workspace_id = $1 RETURNING id',
    [workspaceId],
  );
  await stack.sql(`INSERT INTO run_scheduler.messages (task_id, seq, body) VALUES ($1, 3, '{}'), ($1, 1200, '{}')`, [
    task_id,
  ]);

  const messages = await allPages((page) => api.listTaskMessages({ task_id, ...page }));
  expect(messages.map(({ seq }) => seq)).toEqual([1, 3, 1200]);
});

it("deletes all of a workspace's tasks and transcripts, and none of another's", async () => {
  const { id, slug } = await stack.owner.api.createWorkspace({ name: 'Doomed' });
  await addTasks(stack.owner.workspaceId, [stack.owner.id], 5);
  const counts = () =>
    stack.sql('SELECT (SELECT count(*) FROM run_scheduler.tasks) AS tasks, count(*) FROM run_scheduler.messages');
  const before = await counts();
  await addTasks(id, [stack.owner.id], 2_500);

  await stack.owner.api.deleteWorkspace({ workspace_id: id, confirm: slug });

  const scheduledAgents = () => stack.sql('SELECT FROM run_scheduler.scheduled_agents WHERE workspace_id = $1', [id]);
  await until('the deletion', async () => (await scheduledAgents()).length === 0);
  expect(await counts()).toEqual(before);
});

it('filters a long audit log by action and time, though a record has overtaken thousands', async () => {
  const { id: workspace_id } = await stack.owner.api.createWorkspace({ name: 'Old' });
  const { api } = stack.owner;
  await until('its first record', async () => (await api.listAudit({ workspace_id })).items.length > 0);
  await stack.sql(
    `WITH head AS (UPDATE audit.heads SET seq = 20000 WHERE workspace_id = $1)
     INSERT INTO audit.records (workspace_id, seq, id, action, actor_type, details, created_at, hash)
     SELECT $1, seq, gen_random_uuid(), ('{agent.created,agent.updated,agents.other,task.ended,agent.created}'::text[])[seq % 5 + 1],
       'system', '{}', '2100-01-01Z'::timestamptz + CASE WHEN seq = 5000 THEN 30000 ELSE seq END * interval '1 second', ''
     FROM generate_series(104, 20000, 24) seq`,
    [workspace_id],
  );
  const records = await stack.sql('SELECT * FROM audit.records WHERE workspace_id = $1 ORDER BY seq', [workspace_id]);

  for (const [action, since] of [
    ['agent'],
    ['agent.updated'],
    [undefined, '2100-01-01T05:00:00Z'],
    ['agent', '2100-01-01T03:00:00Z'],
  ]) {
    const wanted = records
      .filter((record) => !action || record.action === action || record.action.startsWith(`${action}.`))
      .filter(({ created_at }) => !since || created_at >= new Date(since))
      .map(({ seq }) => Number(seq));
    expect(wanted).toContain(action === 'agent.updated' ? 176 : 5000);
    for (const oldest_first of [true, false]) {
      const listed = await allPages(({ cursor }) =>
        api.listAudit({ workspace_id, action, since, oldest_first, cursor }),
      );
      expect(listed.map(({ seq }) => seq)).toEqual(oldest_first ? wanted : wanted.toReversed());
    }
  }
});
