import { allPages } from '@retinue/client';
import { refusal, until } from '@retinue/testing';
import { to, unique, useTeam } from './set-up.js';

const team = useTeam();

/** Bo's chat with an agent of Ann's. */
async function openChat(agent) {
  const { api } = team.bo;
  const { id: chat_id, agent_id } = await api.createChat({ agent_id: (agent ?? (await team.agent())).id });
  return {
    chat_id,
    agent_id,
    send: (content, fields) => api.sendChatMessage({ chat_id, content, ...fields }),
    get: () => api.getChat({ chat_id }),
    update: (fields) => api.updateChat({ chat_id, ...fields }),
    stop: () => api.stopChat({ chat_id }),
    messages: async () =>
      (await allPages((paging) => api.listChatMessages({ chat_id, ...paging })))
        .toReversed()
        .map(({ role, status, content }) => `${role} ${status}: ${content}`),
  };
}

describe('a chat', () => {
  it('takes its messages in order, in one session, and each answer returns to it', async () => {
    const chat = await openChat();
    const [one, two] = [await chat.send('First\nquestion'), await chat.send('Second')];
    const first = await team.take(one);
    expect(first).toMatchObject({
      prompt: 'First\nquestion',
      instructions: expect.stringMatching(/^# In a chat/),
      may_continue: true,
    });
    expect(await team.bo.api.getTask({ task_id: two.task_id })).toMatchObject({
      kind: 'chat',
      chat_session_id: chat.chat_id,
      issue_id: null,
      priority: 2,
      wait_reason: 'conversation_busy',
    });
    await first.finish('One.');

    const second = await team.take(two);
    expect(second).toMatchObject({ prompt: 'Second', session_id: first.session, instructions: first.instructions });
    expect(await chat.get()).toMatchObject({ title: 'First question', pending: true, can_send: true });
    await second.finish('Two.');
    expect(await chat.messages()).toEqual([
      'user completed: First\nquestion',
      'assistant completed: One.',
      'user completed: Second',
      'assistant completed: Two.',
    ]);
    expect((await chat.get()).pending).toBe(false);
  });

  it('outlives its session, and its run reads its history and no other chat', async () => {
    const [chat, other] = [await openChat(), await openChat()];
    await (await team.take(await chat.send('My name is Bo.'))).fail('agent_error.context_overflow', 'Too long.');
    const run = await team.take(await chat.send('Who am I?'));
    expect(run).toMatchObject({ session_id: null, has_history: true });
    expect((await run.api.getRecap({ task_id: run.id })).turns).toMatchObject([{ prompt: 'My name is Bo.' }]);
    expect((await run.api.listChatMessages({ chat_id: chat.chat_id })).items[2]).toMatchObject({
      status: 'failed',
      error: 'Too long.',
    });
    expect(await refusal(run.api.listChatMessages({ chat_id: other.chat_id }))).toBe('chat_not_found');
    expect(await refusal(run.api.sendChatMessage({ chat_id: chat.chat_id, content: 'Hi' }))).toBe('forbidden');
  });

  it('gets the answer of a retry, and one message for a repeated key', async () => {
    const chat = await openChat();
    const idempotency_key = unique();
    const sent = await Promise.all([1, 2, 3].map(() => chat.send('Hello.', { idempotency_key })));
    const first = await team.take(sent[0]);
    await first.fail('timeout');
    const retry = await team.take({ id: (await team.ended(first, team.bo)).retry_task_id });
    expect(retry).toMatchObject({ prompt: 'Hello.', instructions: first.instructions });
    expect((await team.bo.api.listChatMessages({ chat_id: chat.chat_id })).items[0]).toMatchObject({
      status: 'pending',
      task_id: retry.id,
    });
    await retry.finish('Hi.');
    expect(await chat.messages()).toEqual(['user completed: Hello.', 'assistant completed: Hi.']);
  });

  it('keeps an answer until a retry by hand gives another', async () => {
    const chat = await openChat();
    const first = await team.take(await chat.send('Hello.'));
    await first.finish('Hi.');
    expect(await chat.messages()).toEqual(['user completed: Hello.', 'assistant completed: Hi.']);
    const retry = async () => team.take(await team.bo.api.retryTask({ task_id: first.id }));
    await (await retry()).fail();
    await team.settled();
    expect(await chat.messages()).toEqual(['user completed: Hello.', 'assistant completed: Hi.']);
    await (await retry()).finish('Hi again.');
    await team.settled();
    expect(await chat.messages()).toEqual(['user completed: Hello.', 'assistant completed: Hi again.']);
  });

  it('refuses to retry a message that was taken back, whose answer would have no place', async () => {
    const chat = await openChat();
    const { task_id } = await chat.send('Hello.');
    expect(await chat.stop()).toEqual({ restored: ['Hello.'] });
    expect(await refusal(team.bo.api.retryTask({ task_id }))).toBe('task_not_found');
  });

  it('checks Access at every send, and refuses when it or its agent is archived', async () => {
    const chat = await openChat();
    const { agent_id } = chat;
    const run = await team.take(await chat.send('Hello.'));
    await run.finish();
    const refusals = async () => [await refusal(chat.send('Again.')), (await chat.get()).can_send];

    await chat.update({ archived: true });
    expect(await refusals()).toEqual(['chat_archived', false]);
    expect(await refusal(team.bo.api.retryTask({ task_id: run.id }))).toBe('chat_archived');
    await chat.update({ archived: false });
    await team.api.archiveAgent({ agent_id });
    expect(await refusals()).toEqual(['agent_archived', false]);
    await team.api.restoreAgent({ agent_id });
    expect(await refusals()).toEqual(['accepted', true]);
    await team.api.updateAgent({ agent_id, permission_mode: 'private' });
    expect(await refusals()).toEqual(['invocation_not_allowed', false]);
    expect(await chat.messages()).toHaveLength(4);
  });

  it('that is stopped keeps what has arrived, and gives back the messages that were not begun on', async () => {
    const chat = await openChat();
    const run = await team.take(await chat.send('One'));
    await run.say('Half ', 'way');
    await run.report({ message: { type: 'tool_use', tool: 'Read' } });
    await run.say('there');
    await chat.send('Two');
    const idempotency_key = unique();
    const third = await chat.send('Three', { idempotency_key });
    expect(await chat.stop()).toEqual({ restored: ['Two', 'Three'] });
    await run.stopped();
    await team.settled();
    expect(await chat.messages()).toEqual(['user completed: One', 'assistant cancelled: Half way\n\nthere']);
    expect(await chat.stop()).toEqual({ restored: [] });
    expect(await chat.send('Three', { idempotency_key })).toEqual(third);
    expect(await chat.messages()).toHaveLength(2);
  });

  it.each([
    ['its last part', 'The fix is small.', ''],
    ['all of its parts', 'The cause is the cache.The fix is small.', ''],
    ['something else', 'Done.', '\n\nDone.'],
  ])('keeps every part of an answer whose result is %s', async (_, result, added) => {
    const chat = await openChat();
    const run = await team.take(await chat.send('Why?'));
    await run.say('The cause is ', 'the cache.');
    await run.report({ message: { type: 'tool_use', tool: 'Read' } });
    await run.say('The fix is small.');
    await run.finish(result);
    expect((await chat.messages())[1]).toBe(
      `assistant completed: The cause is the cache.\n\nThe fix is small.${added}`,
    );
  });

  it('is renamed, pinned and archived, and listed by when it was last written in', async () => {
    const agent = await team.agent();
    const [first, second, third] = [await openChat(agent), await openChat(agent), await openChat(agent)];
    const listed = async (filters) => {
      const page = (cursor) => team.bo.api.listChats({ agent_id: agent.id, limit: 2, cursor, ...filters });
      return (await allPages(({ cursor }) => page(cursor))).map(({ id }) => id);
    };
    await first.update({ pinned: true, title: 'Plans' });
    await first.send('Hello.');
    await second.send('Hello.');
    expect(await listed()).toEqual([first, second, third].map(({ chat_id }) => chat_id));
    expect((await first.get()).title).toBe('Plans');
    await second.update({ archived: true });
    expect([await listed(), await listed({ archived: true })]).toEqual([
      [first.chat_id, third.chat_id],
      [second.chat_id],
    ]);
  });

  it('that is deleted has its runs cancelled and its words erased, also those that arrive late', async () => {
    const [chat, secret] = [await openChat(), unique()];
    await (await team.take(await chat.send(secret))).finish(secret);
    const run = await team.take(await chat.send(secret));
    await team.bo.api.deleteChat({ chat_id: chat.chat_id });
    expect((await team.bo.api.getTask({ task_id: run.id })).status).toBe('cancelled');
    await run.say(secret);
    await run.stopped();

    const tables = [
      'run_scheduler.tasks',
      'run_scheduler.messages',
      'collab.chats',
      'collab.chat_messages',
      'collab.turns',
    ];
    const holding = tables
      .map((table) => `SELECT FROM ${table} t WHERE t::text LIKE '%${secret}%'`)
      .join(' UNION ALL ');
    await until('every copy to be gone', async () => (await team.stack.sql(holding)).length === 0);
    expect(await refusal(chat.get())).toBe('chat_not_found');
  });
});

it("shows nothing of a chat to an admin or to the agent's owner: not by tasks, transcripts, streams, usage or the audit log", async () => {
  const secret = unique();
  const others = [team.admin, team.stack.owner, team.ann];
  const cursors = await Promise.all(others.map((person) => team.cursorOf(person)));
  const chat = await openChat();
  const run = await team.take(await chat.send(secret));
  await run.say(secret);
  const issueRun = await team.take(await team.issue(to({ id: chat.agent_id })));
  const task = { task_id: run.id };
  for (const { api } of [...others, issueRun]) {
    const reads = [api.getTask(task), api.listTaskMessages(task), api.getRecap(task), api.watchTask(task).next()];
    expect(await Promise.all(reads.map(refusal))).toEqual(Array(4).fill('task_not_found'));
  }
  for (const { api } of others) expect(await refusal(api.cancelTask(task))).toBe('task_not_found');
  await run.report({
    ended: {
      status: 'failed',
      error: secret,
      usage: [{ model: 'm', input_tokens: 1, output_tokens: 1, cache_read_tokens: 0, cache_write_tokens: 0 }],
    },
  });
  await chat.update({ title: secret });
  await team.changes(team.bo, cursors[0], ({ type, id }) => type === 'task' && id === run.id);

  const audit = await until("the task's end in the audit log", async () => {
    const records = await allPages(team.admin.api.listAudit);
    return records.some(({ action, details }) => action === 'task.ended' && details.task_id === run.id) && records;
  });
  expect(JSON.stringify(audit)).not.toMatch(new RegExp(`${secret}|${chat.chat_id}`));
  const last = await team.issue();
  for (const [index, person] of others.entries()) {
    const seen = [
      await allPages(person.api.listTasks),
      await allPages(person.api.listChats),
      await person.api.getRuntimeUsage({ runtime_id: team.runtime.id }),
      await team.changes(person, cursors[index], ({ id }) => id === last.id),
    ];
    expect(JSON.stringify(seen)).not.toMatch(new RegExp(`${secret}|${chat.chat_id}|${run.id}`));
  }
});
