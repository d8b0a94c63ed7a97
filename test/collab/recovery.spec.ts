import { eventSubject, newEvent } from '@retinue/contracts';
import { until } from '@retinue/testing';
import pg from 'pg';
import { at, statuses, taskOf, to, unique, useTeam } from './set-up.js';

const team = useTeam({ separate: true });
const kill = (name) => team.stack.processes[name].stop('SIGKILL');
const revive = (name) => team.stack.startService(name);
const dispatchesOf = ({ id }) =>
  new Set(team.machines[0].dispatches.filter(({ agent_id }) => agent_id === id).map(({ task_id }) => task_id));
const confirmed = () =>
  until(
    'every turn to be confirmed',
    async () => (await team.stack.sql('SELECT FROM collab.outbox_commands')).length === 0,
  );

async function expectOneRunAndReply(issue, agent) {
  await team.posted(issue, 'Answer.');
  await confirmed();
  await team.settled();
  expect((await team.comments(issue)).map(({ author_type }) => author_type)).toEqual(['member', 'agent']);
  expect([(await team.runs(issue)).length, dispatchesOf(agent).size]).toEqual([1, 1]);
}

it('runs a comment that was posted while the scheduler was dead, though collab then died too', async () => {
  const [agent, issue] = [await team.agent(), await team.issue()];
  await kill('run-scheduler');
  const comment = await team.comment(issue, at(agent));
  expect(statuses(comment)).toEqual(['queued']);
  await kill('collab');
  await Promise.all([revive('collab'), revive('run-scheduler')]);
  await (await team.take(comment)).finish('Answer.');
  await expectOneRunAndReply(issue, agent);
});

it.each(['collab', 'run-scheduler'])(
  'runs a comment once when %s dies in the middle of handing it over',
  async (victim) => {
    const [agent, issue] = [await team.agent(), await team.issue()];
    const blocker = new pg.Client(team.stack.servers.env.RETINUE_DATABASE_URL);
    await blocker.connect();
    await blocker.query('BEGIN; LOCK run_scheduler.scheduled_agents IN SHARE MODE');
    const input = { issue_id: issue.id, content: at(agent), idempotency_key: unique() };
    const lost = new AbortController();
    const posting = team.api.addComment(input, lost.signal).catch(() => undefined);
    await until(
      'the hand-over to begin',
      async () =>
        (
          await team.stack.sql(
            `SELECT FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE 'INSERT INTO scheduled_agents%'`,
          )
        ).length,
    );
    await kill(victim);
    await blocker.end();
    lost.abort();
    await posting;
    await revive(victim);

    const repeated = await team.api.addComment(input);
    expect(statuses(repeated)).toEqual(['queued']);
    await (await team.take(repeated)).finish('Answer.');
    await expectOneRunAndReply(issue, agent);
  },
);

it('writes a reply back once when collab was dead as the run ended, and hears of the end again', async () => {
  const [agent, issue] = [await team.agent(), await team.issue()];
  const run = await team.take(await team.comment(issue, at(agent)));
  await kill('collab');
  await run.finish('Answer.');
  await revive('collab');
  await expectOneRunAndReply(issue, agent);

  const details = { task_id: run.id, turn_id: run.id, agent_id: agent.id, status: 'completed', failure_reason: null };
  const event = newEvent('task.ended', { workspace_id: run.workspace_id }, details);
  await team.nats.jetstream().publish(eventSubject(event), JSON.stringify(event));
  await expectOneRunAndReply(issue, agent);
  expect((await team.runs(issue)).map(({ status }) => status)).toEqual(['completed']);
});

it("holds an issue's task while collab cannot prepare its prompt, and lets a one-off task pass", async () => {
  const { agent, blocker } = await team.busyAgent();
  const issue = await team.issue({ ...to(agent), priority: 'urgent' });
  const oneOff = await team.api.runAgent({ agent_id: agent.id, prompt: 'Look.' });
  await kill('collab');
  await blocker.finish();
  await (await team.take(oneOff)).finish();
  await team.stack.processes['run-scheduler'].prints(/task waits for its prompt/);
  expect((await team.api.getTask({ task_id: taskOf(issue).id })).status).toBe('queued');
  await revive('collab');
  expect((await team.take(issue)).prompt).toContain('Fix the login');
});

it("keeps a chat's order, ends a deleted issue's task, and tells the live stream, over the scheduler's death", async () => {
  const agent = await team.agent();
  const { id: chat_id } = await team.api.createChat({ agent_id: agent.id });
  const issue = await team.issue(to(agent));
  const doomed = await team.take(issue);
  const since = await team.cursorOf(team.ann);
  await kill('run-scheduler');
  const messages = [];
  for (const content of ['One', 'Two']) messages.push(await team.api.sendChatMessage({ chat_id, content }));
  await team.api.deleteIssue({ issue_id: issue.id });
  await revive('run-scheduler');
  messages.push(await team.api.sendChatMessage({ chat_id, content: 'Three' }));

  for (const message of messages) await (await team.take(message)).finish(`Re: ${message.content}`);
  const { items } = await team.api.listChatMessages({ chat_id });
  expect(items.toReversed().map(({ content }) => content)).toEqual([
    'One',
    'Re: One',
    'Two',
    'Re: Two',
    'Three',
    'Re: Three',
  ]);
  expect((await team.ended(doomed)).status).toBe('cancelled');
  await team.changes(team.ann, since, ({ type, id }) => type === 'task' && id === doomed.id);
});

/** Opens a chat with one answered message, and gives a way to count the scheduler's rows that still hold its words. */
async function chatWithSecret(agent) {
  const [{ id: chat_id }, secret] = [await team.api.createChat({ agent_id: agent.id }), unique()];
  await (await team.take(await team.api.sendChatMessage({ chat_id, content: secret }))).finish(secret);
  const holding = ['run_scheduler.tasks', 'run_scheduler.messages', 'collab.outbox_commands']
    .map((table) => `SELECT FROM ${table} t WHERE t::text LIKE '%${secret}%'`)
    .join(' UNION ALL ');
  const copies = async () => (await team.stack.sql(holding)).length;
  expect(await copies()).toBeGreaterThan(0);
  return { chat_id, secret, copies };
}

it('merges comments, and erases a deleted chat with its unsent message, while the scheduler is dead', async () => {
  const [agent, issue] = [await team.agent(), await team.issue()];
  const { chat_id, secret, copies } = await chatWithSecret(agent);
  await kill('run-scheduler');
  const unsent = await team.api.sendChatMessage({ chat_id, content: secret });
  await team.api.deleteChat({ chat_id });
  const comments = [await team.comment(issue, `${at(agent)} First`), await team.comment(issue, `${at(agent)} Second`)];
  expect(comments.flatMap(statuses)).toEqual(['queued', 'coalesced']);
  await revive('run-scheduler');

  await confirmed();
  expect(await copies()).toBe(0);
  expect((await team.api.getTask({ task_id: unsent.task_id })).status).toBe('cancelled');
  expect((await team.take(comments[0])).prompt).toMatch(/First[^]*Second/);
});

/** Puts the outbox's commands back in the columns where the releases before it kept them. */
async function storeAsEarlierRelease() {
  await team.stack.sql(
    `ALTER TABLE collab.turns ADD request json;
     ALTER TABLE collab.removals ADD tasks_ended boolean NOT NULL DEFAULT true;
     DELETE FROM collab.migrations WHERE name LIKE 'DurableCommands%'`,
  );
  for (const { input } of await team.stack.sql('DELETE FROM collab.outbox_commands RETURNING input')) {
    const { task_id: id, origin, actor, placement, owner_id, conversation_id, priority, summary, prompt } = input;
    if (!id) {
      await team.stack.sql('UPDATE collab.removals SET tasks_ended = false WHERE id = $1', [origin.id]);
      continue;
    }
    const place =
      origin.kind === 'chat'
        ? { kind: 'chat', chat_id: origin.id, prompt: prompt.text, guide: prompt.guide }
        : { kind: 'comment', issue_id: origin.id, trigger_comment_id: origin.trigger_id };
    const request = { id, actor, placement, owner_id, conversation_id, priority, summary, ...place };
    await team.stack.sql('UPDATE collab.turns SET request = $2 WHERE id = $1', [id, JSON.stringify(request)]);
  }
}

it('carries over the turns and deletions that an earlier release had yet to hand to the scheduler', async () => {
  const [agent, issue] = [await team.agent(), await team.issue()];
  const erased = await chatWithSecret(agent);
  const deleted = await team.issue(to(await team.agent()));
  const doomed = await team.take(deleted);
  const { id: chat_id } = await team.api.createChat({ agent_id: agent.id });
  await kill('run-scheduler');
  const comment = await team.comment(issue, at(agent));
  const messages = [];
  for (const content of ['One', 'Two']) messages.push(await team.api.sendChatMessage({ chat_id, content }));
  await team.api.deleteChat({ chat_id: erased.chat_id });
  await team.api.deleteIssue({ issue_id: deleted.id });
  await kill('collab');
  await storeAsEarlierRelease();
  await Promise.all([revive('collab'), revive('run-scheduler')]);

  await confirmed();
  expect(await erased.copies()).toBe(0);
  expect((await team.ended(doomed)).status).toBe('cancelled');
  const task = await team.api.getTask({ task_id: taskOf(comment).id });
  expect(task).toMatchObject({ kind: 'comment', issue_id: issue.id, trigger_comment_id: comment.id });
  await (await team.take(comment)).finish('Answer.');
  for (const message of messages) {
    const run = await team.take(message);
    expect(run.prompt).toBe(message.content);
    await run.finish();
  }
  await team.posted(issue, 'Answer.');
});

it('leaves nothing of a deleted workspace', async () => {
  const { api, token } = team.stack.owner;
  const { id, slug } = await api.createWorkspace({ name: unique() });
  const there = team.stack.client(token, id);
  await there.addRepository({ url: '/srv/shop' });
  await there.addComment({
    issue_id: (await there.createIssue({ title: 'Gone', repository_url: '/srv/shop' })).id,
    content: 'Gone',
  });

  const rows = ['issues', 'comments', 'repositories']
    .map((table) => `SELECT FROM collab.${table} WHERE workspace_id = $1`)
    .join(' UNION ALL ');
  expect(await team.stack.sql(rows, [id])).toHaveLength(3);
  await there.deleteWorkspace({ confirm: slug });
  await until('its rows to go', async () => (await team.stack.sql(rows, [id])).length === 0);
});
