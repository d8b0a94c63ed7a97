import { allPages } from '@retinue/client';
import { downlinkSubject, uplinkSubject } from '@retinue/contracts';
import { refusal, until } from '@retinue/testing';
import { EVERYONE, statuses, to, unique, useTeam } from './set-up.js';

const team = useTeam();
const update = (issue, fields, person = team.ann) => person.api.updateIssue({ issue_id: issue.id, ...fields });

describe('an issue', () => {
  it('needs only a title, and is found by its key in any letter case', async () => {
    const { issue_prefix } = await team.api.getWorkspace();
    const issue = await team.issue();
    expect(issue).toMatchObject({
      identifier: `${issue_prefix}-${issue.number}`,
      status: 'todo',
      priority: 'none',
      assignee_id: null,
      creator_id: team.ann.id,
      creator_name: team.ann.email.split('@')[0],
      can_delete: true,
    });
    expect(await team.bo.api.getIssue({ issue_id: issue.identifier.toLowerCase() })).toMatchObject({
      id: issue.id,
      can_delete: false,
    });
    for (const issue_id of [`OTHER-${issue.number}`, `${issue_prefix}-999999`, 'nonsense'])
      expect(await refusal(team.api.getIssue({ issue_id }))).toBe('issue_not_found');
  });

  it('gets a number of its own when many are made at once, and one for a repeated key', async () => {
    const idempotency_key = unique();
    const made = await Promise.all([...Array(10)].map((_, index) => team.issue(index < 4 ? { idempotency_key } : {})));
    const numbers = [...new Set(made.map(({ number }) => number))].toSorted((a, b) => a - b);
    expect(numbers).toEqual([...Array(7).keys()].map((index) => numbers[0] + index));
  });

  it.each([
    [{ title: ' ' }, 'title'],
    [{ status: 'open' }, 'status'],
    [{ assignee_type: 'agent' }, 'assignee_id'],
    [{ assignee_type: 'member', assignee_id: crypto.randomUUID() }, 'member_not_found'],
    [{ assignee_type: 'agent', assignee_id: crypto.randomUUID() }, 'agent_not_found'],
    [{ assignee_type: 'squad', assignee_id: crypto.randomUUID() }, 'squad_not_found'],
    [{ parent_issue_id: crypto.randomUUID() }, 'issue_not_found'],
    [{ repository_url: '/srv/unknown' }, 'repository_not_found'],
    [{ repository_ref: 'main' }, 'repository_ref'],
  ])('is refused with %j', async (fields, cause) => {
    expect(await refusal(team.issue(fields))).toBe(cause);
  });

  it('has parents that form no circle, and outlives them', async () => {
    const top = await team.issue();
    const middle = await team.issue({ parent_issue_id: top.identifier });
    const bottom = await team.issue({ parent_issue_id: middle.id });
    for (const below of [top, bottom])
      expect(await refusal(update(top, { parent_issue_id: below.id }))).toBe('parent_issue_id');
    await team.api.deleteIssue({ issue_id: middle.id });
    expect((await team.api.getIssue({ issue_id: bottom.id })).parent_issue_id).toBeNull();
  });

  it('keeps both of two edits that are made at once', async () => {
    const issue = await team.issue();
    await Promise.all([
      update(issue, { status: 'blocked' }),
      update(issue, to(team.bo, 'member')),
      update(issue, { title: 'New' }),
    ]);
    expect(await team.api.getIssue({ issue_id: issue.id })).toMatchObject({
      status: 'blocked',
      assignee_id: team.bo.id,
      title: 'New',
    });
  });

  it('is listed by filter, search and order', async () => {
    const word = unique();
    const low = await team.issue({ title: `b ${word}`, priority: 'low', status: 'done' });
    const urgent = await team.issue({
      title: 'C',
      description: `100% ${word.toUpperCase()}`,
      priority: 'urgent',
      ...to(team.bo, 'member'),
    });
    const high = await team.issue({ title: `A ${word}`, priority: 'high', parent_issue_id: low.id });
    const found = async (filters) =>
      (await team.api.listIssues({ search: word, ...filters })).items.map(({ id }) => id);

    expect(await found()).toEqual([high.id, urgent.id, low.id]);
    expect(await found({ sort: 'priority' })).toEqual([urgent.id, high.id, low.id]);
    expect(await found({ sort: 'title' })).toEqual([high.id, low.id, urgent.id]);
    expect(await found({ open: true, direction: 'asc' })).toEqual([urgent.id, high.id]);
    expect(await found({ status: 'done' })).toEqual([low.id]);
    expect(await found({ assignee_id: team.bo.id })).toEqual([urgent.id]);
    expect(await found({ parent_issue_id: low.id })).toEqual([high.id]);
    expect(await found({ search: `% ${word}` })).toEqual([urgent.id]);
    expect(await found({ search: low.identifier })).toEqual([low.id]);
    const page = await team.api.listIssues({ search: word, limit: 1, offset: 1 });
    expect(page).toMatchObject({ total: 3, items: [{ id: urgent.id }] });
    expect(await team.api.listIssues({ search: word, cursor: page.next_cursor })).toMatchObject({
      items: [{ id: low.id }],
      next_cursor: null,
    });
  });

  it('comes in smaller pages when descriptions are long', async () => {
    const title = unique();
    for (let count = 0; count < 8; count += 1) await team.issue({ title, description: '🦊'.repeat(100_000) });
    expect((await team.api.listIssues({ search: title })).items).toHaveLength(6);
    expect(await allPages((paging) => team.api.listIssues({ search: title, ...paging }))).toHaveLength(8);
  });
});

describe('an assignment', () => {
  it("starts a run that is told the issue and the agent's instructions, and never its description", async () => {
    await team.admin.api.updateWorkspace({ context: 'We sell shoes.' });
    const agent = await team.agent({ instructions: 'Be brief.', description: 'FOR-PEOPLE' });
    const issue = await team.issue({ ...to(agent), description: 'It hangs.', priority: 'urgent' });
    expect(issue).toMatchObject({
      assignee_name: agent.name,
      trigger_outcomes: [{ target_id: agent.id, status: 'queued' }],
    });

    const run = await team.take(issue);
    expect(run.prompt).toMatch(new RegExp(`${issue.identifier}: Fix the login[^]*It hangs\\.[^]*handed to you`));
    expect(run.instructions).toMatch(/^Be brief\.\n\n# Working on an issue[^]*retinue issue comment add/);
    expect(run).toMatchObject({ workspace_context: 'We sell shoes.', may_continue: true, repository: null });
    expect(JSON.stringify(team.machines[0].dispatches)).not.toContain('FOR-PEOPLE');
    expect(await team.runs(issue)).toMatchObject([
      {
        id: run.id,
        kind: 'direct',
        issue_id: issue.id,
        priority: 4,
        agent_name: agent.name,
        can_cancel: true,
        can_retry: false,
      },
    ]);
  });

  it.each([
    [{ status: 'backlog' }, undefined, []],
    [{ no_start: true }, undefined, []],
    [{ status: 'backlog' }, { status: 'todo' }, ['queued']],
    [{ status: 'backlog' }, { status: 'blocked' }, ['queued']],
    [{ status: 'backlog' }, { status: 'done' }, []],
    [{ status: 'backlog' }, { status: 'cancelled' }, []],
    [{ status: 'backlog' }, { status: 'todo', no_start: true }, []],
    [{ no_start: true }, { status: 'in_progress' }, []],
  ])('made with %j and changed by %j gives %j', async (fields, change, expected) => {
    const issue = await team.issue({ ...to(await team.agent()), ...fields });
    expect(statuses(change ? await update(issue, change) : issue)).toEqual(expected);
    expect(await team.runs(issue)).toHaveLength(expected.length);
  });

  it('starts one run however often it is sent, and none when the running agent assigns itself', async () => {
    const [agent, issue] = [await team.agent(), await team.issue()];
    const replies = await Promise.all([1, 2, 3].map(() => update(issue, to(agent))));
    expect(replies.flatMap(statuses)).toEqual(['queued']);

    const run = await team.take(replies.find((reply) => statuses(reply).length > 0));
    await update(issue, { assignee_type: 'none' });
    expect(statuses(await update(issue, to(agent), run))).toEqual(['already_running']);
    expect(await team.runs(issue)).toMatchObject([{ status: 'running' }]);
  });

  it('needs Access, even of an admin, even in backlog, and saves nothing without it', async () => {
    const [agent, issue] = [await team.agent({}), await team.issue({ status: 'backlog' })];
    for (const person of [team.bo, team.admin]) {
      expect(await refusal(team.issue(to(agent), person))).toBe('invocation_not_allowed');
      expect(await refusal(update(issue, { ...to(agent), title: 'Changed' }, person))).toBe('invocation_not_allowed');
    }
    expect(await update(issue, to(agent))).toMatchObject({ title: issue.title });
    const moved = await update(issue, { status: 'todo' }, team.bo);
    expect([moved.status, statuses(moved), await team.runs(issue)]).toEqual(['todo', ['invocation_not_allowed'], []]);
  });

  it('waits for a runtime that is offline', async () => {
    const machine = await team.stack.startDaemon({ owner: team.ann });
    const agent = await team.agent({ runtime_id: machine.runtime.id });
    await machine.daemon.stop();
    await machine.untilRuntimeIs('offline', team.api);
    const issue = await team.issue(to(agent));
    expect(await team.runs(issue)).toMatchObject([{ status: 'queued', wait_reason: 'runtime_offline' }]);
    await machine.startDaemon();
    expect(await team.posted(issue, 'done')).toMatchObject({ author_id: agent.id });
  });
});

describe('a run on an issue', () => {
  it('goes on when the issue is reassigned or closed, and is cancelled when it is deleted', async () => {
    const issue = await team.issue(to(await team.agent()));
    const first = await team.take(issue);
    const second = await team.take(await update(issue, to(await team.agent())));
    await update(issue, { status: 'cancelled' });
    expect(await team.runs(issue)).toMatchObject([{ status: 'running' }, { status: 'running' }]);

    await team.api.deleteIssue({ issue_id: issue.id });
    for (const { id } of [first, second])
      expect(await team.api.getTask({ task_id: id })).toMatchObject({
        status: 'cancelled',
        error: 'Its issue was deleted.',
      });
    expect(await refusal(team.api.retryTask({ task_id: first.id }))).toBe('task_not_found');
  });

  it('is cancelled when its agent is archived, which then cannot be assigned', async () => {
    const agent = await team.agent();
    const run = await team.take(await team.issue(to(agent)));
    await team.api.archiveAgent({ agent_id: agent.id });
    expect((await team.ended(run)).status).toBe('cancelled');
    expect(await refusal(team.issue(to(agent)))).toBe('agent_archived');
  });

  it('is read by every member, cancelled by few, and retried only with Access', async () => {
    const issue = await team.issue(to(await team.agent({})));
    const run = await team.take(issue);
    await run.say('Looking.');
    const task = { task_id: run.id };
    expect((await team.bo.api.listTaskMessages(task)).items).toMatchObject([{ content: 'Looking.' }]);
    expect((await team.bo.api.listIssueRuns({ issue_id: issue.id })).items).toMatchObject([{ can_cancel: false }]);
    expect(await refusal(team.bo.api.cancelTask(task))).toBe('forbidden');

    const other = await team.take(await team.issue(to(await team.agent())));
    expect(await refusal(other.api.getTask(task))).toBe('task_not_found');
    await team.admin.api.cancelTask(task);
    expect(await refusal(team.bo.api.retryTask(task))).toBe('invocation_not_allowed');
  });

  it('that fails says so on the issue, and returns it to todo once no retry or other task is left', async () => {
    const issue = await team.issue(to(await team.agent()));
    const status = async () => (await team.api.getIssue({ issue_id: issue.id })).status;
    const first = await team.take(issue);
    await update(issue, { status: 'in_progress' }, first);
    await first.fail('timeout');
    const retry = await team.take({ id: (await team.ended(first)).retry_task_id });
    expect(retry.prompt).toContain('handed to you');
    await team.settled();
    expect([await status(), await team.comments(issue)]).toEqual(['in_progress', []]);

    const other = await team.take(await update(issue, to(await team.agent())));
    await retry.fail('timeout', 'Too slow.');
    expect(await team.posted(issue, 'Too slow.')).toMatchObject({
      author_type: 'system',
      author_name: 'Retinue',
      task_id: retry.id,
    });
    expect(await status()).toBe('in_progress');

    await other.fail();
    await team.posted(issue, 'It broke.');
    expect(await status()).toBe('todo');
  });

  it('that is cancelled says so on the issue, and returns it to todo once no other task is left', async () => {
    const agent = await team.agent();
    const issue = await team.issue({ ...to(agent), status: 'in_progress' });
    const status = async () => (await team.api.getIssue({ issue_id: issue.id })).status;
    const [first, second] = [await team.take(issue), await team.take(await update(issue, to(await team.agent())))];

    await team.api.cancelTask({ task_id: first.id });
    const { name } = await team.api.getMe();
    expect(await team.posted(issue, 'cancelled')).toMatchObject({
      author_type: 'system',
      content: `The run of ${agent.name} was cancelled by ${name}.`,
      task_id: first.id,
    });
    expect(await status()).toBe('in_progress');

    await team.api.archiveAgent({ agent_id: second.agent_id });
    await until('the issue to go back', async () => (await status()) === 'todo');
    expect((await team.comments(issue)).map(({ task_id }) => task_id)).toEqual([first.id, second.id]);
  });

  it('that is cancelled leaves the issue in progress if a person has it', async () => {
    const issue = await team.issue({ ...to(team.bo, 'member'), status: 'in_progress' });
    const run = await team.take(
      await team.api.addComment({ issue_id: issue.id, content: `@${(await team.agent()).name} look` }),
    );

    await team.api.cancelTask({ task_id: run.id });
    await team.posted(issue, 'cancelled');
    expect((await team.api.getIssue({ issue_id: issue.id })).status).toBe('in_progress');
  });

  it('leaves the status alone when it completes', async () => {
    const issue = await team.issue({ ...to(await team.agent()), status: 'in_progress' });
    await (await team.take(issue)).finish('Fixed.');
    await team.posted(issue, 'Fixed.');
    expect((await team.api.getIssue({ issue_id: issue.id })).status).toBe('in_progress');
  });

  it('is retried by its own agent in its session, while a rerun has the present assignee start clean', async () => {
    const [former, present] = [await team.agent(), await team.agent()];
    const issue = await team.issue({ ...to(former), description: 'It hangs.' });
    const first = await team.take(issue);
    await first.finish();
    const second = await team.take(await update(issue, to(present)));
    const rerun = (fields) => team.api.rerunIssue({ issue_id: issue.identifier, ...fields });
    expect(await refusal(rerun())).toBe('task_unfinished');
    await second.finish();

    const retry = await team.take(await team.api.retryTask({ task_id: first.id }));
    expect(retry).toMatchObject({
      agent_id: former.id,
      conversation_id: first.conversation_id,
      session_id: first.session,
    });

    const idempotency_key = unique();
    const clean = await team.take(await rerun({ idempotency_key }));
    expect(clean).toMatchObject({ agent_id: present.id, session_id: null, has_history: false });
    expect(clean.prompt).toContain('It hangs.');
    for (const part of ['conversation_id', 'branch']) expect(clean[part]).not.toBe(second[part]);
    expect((await rerun({ idempotency_key })).id).toBe(clean.id);
    await clean.finish();
    expect(await team.take(await team.comment(issue, 'More.'))).toMatchObject({ session_id: clean.session });

    await update(issue, to(team.bo, 'member'));
    expect(await refusal(rerun())).toBe('issue_unassigned');
  });
});

describe('a repository', () => {
  const add = (url, description) => team.admin.api.addRepository({ url, description });

  it('is added once under all its spellings, and never with credentials', async () => {
    const url = `https://git.example.com/${unique()}`;
    const { id } = await add(`${url}.git`, 'The shop.');
    expect(await add(`${url}/`)).toMatchObject({ id, url: `${url}.git`, description: 'The shop.' });
    expect((await team.api.listRepositories({ url })).items).toMatchObject([{ id }]);
    expect(await refusal(add('https://token@git.example.com/shop'))).toBe('url');
  });

  it("reaches the dispatch from an issue, on a branch that outlives the agent's name", async () => {
    const { url, id } = await add(`/srv/${unique()}`);
    const agent = await team.agent({ ...EVERYONE, name: 'Front End' });
    const issue = await team.issue({ ...to(agent), repository_url: `${url}/`, repository_ref: 'release/1' });
    const first = await team.take(issue);
    expect(first).toMatchObject({
      repository: { url, ref: 'release/1' },
      branch: `agent/front-end/${first.conversation_id.slice(0, 8)}`,
    });
    await first.finish();
    expect((await team.ended(first)).branch_name).toBe(first.branch);

    await team.api.updateAgent({ agent_id: agent.id, name: unique() });
    await team.admin.api.removeRepository({ repository_id: id });
    expect(await team.api.getIssue({ issue_id: issue.id })).toMatchObject({
      repository_url: null,
      repository_ref: null,
    });
    expect(await team.take(await team.comment(issue, 'More.'))).toMatchObject({
      repository: null,
      branch: first.branch,
    });
  });

  it("reaches a one-off run only if it is the workspace's, and stays with the conversation", async () => {
    const { url, id } = await add(`git@git.example.com:${unique()}.git`);
    const { id: agent_id } = await team.agent();
    const run = (fields) => team.api.runAgent({ agent_id, prompt: 'Look.', conversation: 'c', ...fields });
    expect(await refusal(run({ repository_url: '/srv/other' }))).toBe('repository_not_found');
    for (const repository_ref of ['--upload-pack=x', 'a..b', 'a b'])
      expect(await refusal(run({ repository_url: url, repository_ref }))).toBe('repository_ref');

    const first = await team.take(await run({ repository_url: url }));
    await first.finish();
    const second = await team.take(await run());
    for (const { repository } of [first, second]) expect(repository).toEqual({ url, ref: null });

    const [asking, inheriting] = [await run({ repository_url: url }), await run()];
    await team.admin.api.removeRepository({ repository_id: id });
    await second.finish();
    expect(await team.ended(asking)).toMatchObject({ status: 'failed', error: expect.stringContaining('removed') });
    expect((await team.take(inheriting)).repository).toBeNull();
  });
});

it('lets a directory go a day after its issue is closed or deleted, its chat is deleted, or its draft is submitted', async () => {
  const { machine_id } = team.runtime;
  const answers = [];
  team.nats.subscribe(downlinkSubject(machine_id, 'sweep'), {
    callback: (_, message) => void answers.push(message.json()),
  });
  const agent = await team.agent();
  const [closed, deleted] = [await team.issue(to(agent)), await team.issue(to(agent))];
  const chat = await team.api.createChat({ agent_id: agent.id });
  const message = await team.api.sendChatMessage({ chat_id: chat.id, content: 'Hello.' });
  const oneOff = await team.api.runAgent({ agent_id: agent.id, prompt: 'Hello.' });
  const { id: draft_id } = await team.api.createDraft({ runtime_id: team.runtime.id });
  const asked = await team.api.askBuilder({ draft_id, content: 'Hello.' });
  const runs = await Promise.all([closed, deleted, message, asked, oneOff].map((reply) => team.take(reply)));
  for (const run of runs) await run.finish();
  const states = async () => {
    team.nats.publish(
      uplinkSubject(machine_id, 'sweep'),
      JSON.stringify({ conversation_ids: runs.map((run) => run.conversation_id) }),
    );
    return (await until('the answer', () => answers.pop())).conversations.map(({ state }) => state);
  };

  await update(closed, { status: 'done' });
  await team.api.deleteIssue({ issue_id: deleted.id });
  await team.api.deleteChat({ chat_id: chat.id });
  await team.agent({ draft_id });
  expect(await states()).toEqual(['open', 'open', 'open', 'open', 'idle']);
  await team.stack.sql(
    `UPDATE collab.issues SET closed_at = closed_at - interval '25 hours';
     UPDATE collab.chats SET updated_at = updated_at - interval '25 hours';
     UPDATE collab.removals SET created_at = created_at - interval '25 hours'`,
  );
  expect(await states()).toEqual(['closed', 'closed', 'closed', 'closed', 'idle']);
  await update(closed, { status: 'todo' });
  expect((await states())[0]).toBe('open');
});

it("moves a waiting task with its issue's priority, to its place by age", async () => {
  const { agent, blocker } = await team.busyAgent();
  const issues = [];
  for (const priority of ['urgent', 'none', 'medium', 'high'])
    issues.push(await team.issue({ ...to(agent), priority }));
  const [lowered, raised, medium, high] = issues;
  await team.api.updateIssue({ issue_id: lowered.id, priority: 'low' });
  await team.api.updateIssue({ issue_id: raised.id, priority: 'high' });
  await blocker.finish();
  for (const issue of [raised, high, medium, lowered]) await (await team.take(issue)).finish();
  expect(await team.runs(raised)).toMatchObject([{ priority: 3, status: 'completed' }]);
});

it("keeps the receipt of a private agent's task from the issue's other readers", async () => {
  const issue = await team.issue(to(await team.agent({})));
  const run = await team.take(issue);
  const receiptsFor = async ({ api }) => [
    (await api.getTask({ task_id: run.id })).receipt?.provider,
    (await api.listIssueRuns({ issue_id: issue.id })).items[0].receipt?.provider,
  ];
  for (const reader of [team.ann, team.admin, run]) expect(await receiptsFor(reader)).toEqual(['claude', 'claude']);
  expect(await receiptsFor(team.bo)).toEqual([undefined, undefined]);
});
