import { randomUUID } from 'node:crypto';
import { allPages } from '@retinue/client';
import { agentFromDraft } from '@retinue/contracts';
import { refusal, until } from '@retinue/testing';
import { MODELS, unique, useTeam } from './set-up.js';

const team = useTeam();
const reply = (fields, prose = 'Here is a draft.') => `${prose}\n<agent_draft>${JSON.stringify(fields)}</agent_draft>`;

async function openDraft(draft, runtime = team.runtime, { api } = team.bo) {
  const { id: draft_id } = await api.createDraft({ runtime_id: runtime.id, draft });
  return {
    draft_id,
    ask: (content = 'A reviewer.') => api.askBuilder({ draft_id, content }),
    get: () => api.getDraft({ draft_id }),
    update: (fields) => api.updateDraft({ draft_id, ...fields }),
    messages: async () =>
      (await api.listChatMessages({ chat_id: draft_id })).items.toReversed().map(({ content }) => content),
  };
}

it('sends the tool the request, the draft and what there is to choose from, and nothing else', async () => {
  const skill = await team.api.createSkill({ name: unique(), description: 'Reviews code.', content: 'SKILL-CONTENT' });
  await team.agent({ description: 'AGENT-DESCRIPTION', custom_args: ['--ARGUMENT'] });
  const draft = await openDraft({ name: 'Mine', thinking_level: 'high' });
  const run = await team.take(await draft.ask());
  const prompt = JSON.parse(run.prompt);
  expect(prompt).toEqual({
    user_request: 'A reviewer.',
    current_draft: {
      name: 'Mine',
      description: '',
      instructions: '',
      conversation_starters: [],
      model: '',
      skill_ids: [],
      permission_scope: 'private',
      member_ids: [],
    },
    selected_runtime: { id: team.runtime.id, name: team.runtime.name, provider: 'claude' },
    available_runtime_models: MODELS.map(({ id, label }) => ({ id, label, provider: 'claude' })),
    available_workspace_skills: [{ id: skill.id, name: skill.name, description: 'Reviews code.' }],
    available_workspace_members: expect.arrayContaining([{ id: team.ann.id, name: team.ann.email.split('@')[0] }]),
  });
  expect(run).toMatchObject({ custom_env: {}, custom_args: [], mcp_servers: null, inherit_mcp: false, skills: [] });
  expect(run.instructions).toMatch(/^# The Agent Builder[^]*Never ask for passwords/);
  expect(run.prompt + run.instructions).not.toMatch(/SKILL-CONTENT|AGENT-DESCRIPTION|ARGUMENT|@example\.com/);
  expect(await draft.messages()).toEqual(['A reviewer.', '']);
  expect((await team.bo.api.getTask({ task_id: run.id })).trigger_summary).toBe('A reviewer.');
});

it('goes on without models when the tool cannot list them', async () => {
  const { claude } = await team.addMachine(team.bo, { claude: undefined });
  const run = await team.take(await (await openDraft({}, claude)).ask());
  expect(JSON.parse(run.prompt).available_runtime_models).toBeNull();
});

it('is in no list of agents or chats, and its token changes nothing', async () => {
  const draft = await openDraft();
  const run = await team.take(await draft.ask());
  for (const { api } of [team.bo, team.admin]) {
    const lists = [await allPages(api.listAgents), await api.listAssignees(), await api.listChats()];
    expect(JSON.stringify(lists)).not.toMatch(new RegExp(`${draft.draft_id}|Agent Builder`));
  }
  expect(await refusal(team.bo.api.runAgent({ agent_id: run.agent_id, prompt: 'Hi' }))).toBe('agent_not_found');
  expect(await refusal(team.bo.api.sendChatMessage({ chat_id: draft.draft_id, content: 'Hi' }))).toBe('chat_not_found');
  expect(await refusal(team.admin.api.getTask({ task_id: run.id }))).toBe('task_not_found');
  expect(await allPages(team.admin.api.listDrafts)).toEqual([]);
  const { id: issue_id } = await team.issue();
  const writes = [
    run.api.createIssue({ title: 'x' }),
    run.api.addComment({ issue_id, content: 'x' }),
    run.api.updateIssue({ issue_id, status: 'done' }),
  ];
  expect(await Promise.all(writes.map(refusal))).toEqual(Array(3).fill('forbidden'));
});

it('streams its prose without the block, and ends with the merged draft', async () => {
  const draft = await openDraft();
  const run = await team.take(await draft.ask());
  const stream = team.bo.api.watchBuilder({ draft_id: draft.draft_id, task_id: run.id });
  const next = async () => (await stream.next()).value;
  expect(await next()).toEqual({ text: '', status: 'pending' });
  await run.say('Here is', ' a draft.\n<agent_d');
  expect(await next()).toEqual({ text: 'Here is a draft.', status: 'pending' });
  await run.say('raft>{"name":"Rev');
  await run.finish(reply({ name: 'Reviewer' }));
  expect(await next()).toMatchObject({
    text: 'Here is a draft.',
    status: 'completed',
    draft: { pending_task_id: null, draft: { name: 'Reviewer' } },
  });
  expect((await stream.next()).done).toBe(true);
  expect(await draft.messages()).toEqual(['A reviewer.', 'Here is a draft.']);
});

it('says which changes the draft did not take, and keeps their text', async () => {
  const draft = await openDraft({ name: 'Before', instructions: 'Before' });
  const unappliedAfter = async (run, text) => {
    await run.finish(text);
    const streamed = (await team.bo.api.watchBuilder({ draft_id: draft.draft_id, task_id: run.id }).next()).value;
    const [answer] = (await team.bo.api.listChatMessages({ chat_id: draft.draft_id })).items;
    expect(streamed.unapplied).toEqual(answer.unapplied);
    return answer.unapplied;
  };
  const first = await team.take(await draft.ask());
  await draft.update({ draft: { name: 'Mine', instructions: 'Mine' } });
  const starters = [{ prompt: 'Review this. ', label: 'Review' }];
  const fields = { name: 'Before', instructions: 'Its own', model: 'invented', conversation_starters: starters };
  expect(await unappliedAfter(first, reply(fields))).toEqual([
    { field: 'instructions', reason: 'edited', text: 'Its own' },
    { field: 'model', reason: 'unfit', text: 'invented' },
  ]);
  expect(
    await unappliedAfter(await team.take(await draft.ask()), 'Here. <agent_draft>{"name":"A",}</agent_draft>'),
  ).toEqual([{ field: null, reason: 'unreadable', text: '{"name":"A",}' }]);
  expect(await unappliedAfter(await team.take(await draft.ask()), 'What should it review?')).toEqual([]);
});

it('leaves out a skill that was deleted and a member who left, so that the agent can still be made', async () => {
  const [kept, gone] = await Promise.all([1, 2].map(() => team.api.createSkill({ name: unique() })));
  const leaver = await team.stack.addPerson();
  const draft = await openDraft({
    name: unique(),
    skill_ids: [kept.id, gone.id],
    permission_scope: 'members',
    member_ids: [team.ann.id, leaver.id],
  });
  await team.api.deleteSkill({ skill_id: gone.id });
  await team.admin.api.removeMember({ user_id: leaver.id });
  expect(await team.bo.api.createAgent(agentFromDraft(await draft.get()))).toMatchObject({
    skills: [{ id: kept.id }],
    invocation_targets: [{ target_id: team.ann.id }],
  });
});

it('keeps what the person edits meanwhile, sends it with the next turn, and merges a reply once', async () => {
  const draft = await openDraft({ description: 'Before' });
  const first = await team.take(await draft.ask());
  await draft.update({ draft: { name: 'My name', description: 'Before' } });
  expect(await refusal(draft.ask())).toBe('reply_pending');
  await first.finish(reply({ name: 'Its name', description: 'After', model: 'large', skill_ids: [randomUUID()] }));
  expect((await draft.get()).draft).toMatchObject({
    name: 'My name',
    description: 'After',
    model: 'large',
    skill_ids: [],
  });

  await draft.update({ draft: { description: 'Mine again' } });
  const second = await team.take(await draft.ask('Rename it.'));
  await team.settled();
  expect(second.session_id).toBe(first.session);
  expect(JSON.parse(second.prompt).current_draft).toMatchObject({ name: 'My name', description: 'Mine again' });
  await second.finish(reply({ name: 'Renamed' }));
  expect((await draft.get()).draft).toMatchObject({ name: 'Renamed', description: 'Mine again' });

  await (await team.take(await draft.ask())).finish('Oops <agent_draft>{"name": oops}</agent_draft>');
  expect((await draft.get()).draft.name).toBe('Renamed');
});

it("needs a runtime that is the person's to use, online and not a cloud one", async () => {
  const { claude: annsOwn } = await team.addMachine();
  for (const person of [team.bo, team.admin])
    expect(await refusal(openDraft({}, annsOwn, person))).toBe('runtime_private');

  const draft = await openDraft({}, annsOwn, team.ann);
  const alter = (assignments) =>
    team.stack.sql(`UPDATE run_scheduler.runtimes SET ${assignments} WHERE id = $1`, [annsOwn.id]);
  const refusals = async () => [await refusal(openDraft({}, annsOwn, team.ann)), await refusal(draft.ask())];
  await alter(`offline_since = now() - interval '1 minute'`);
  expect(await refusals()).toEqual(['runtime_offline', 'runtime_offline']);
  await alter(`offline_since = NULL, runtime_mode = 'cloud'`);
  expect(await refusals()).toEqual(['runtime_is_cloud', 'runtime_is_cloud']);
});

it('moves to another runtime between replies, with its history and draft and a new session', async () => {
  const { codex } = await team.addMachine(team.bo, { codex: MODELS });
  const draft = await openDraft();
  const first = await team.take(await draft.ask());
  expect(await refusal(draft.update({ runtime_id: codex.id }))).toBe('reply_pending');
  await first.finish(reply({ name: 'Reviewer', model: 'large' }));
  expect(await draft.update({ runtime_id: codex.id })).toMatchObject({
    runtime_id: codex.id,
    draft: { name: 'Reviewer', model: '' },
  });
  expect(await team.take(await draft.ask('More.'))).toMatchObject({
    provider: 'codex',
    session_id: null,
    has_history: true,
  });
  expect(await draft.messages()).toEqual(['A reviewer.', 'Here is a draft.', 'More.', '']);
});

it('saves at most 256 KiB, and no secret setting', async () => {
  const draft = await openDraft();
  expect(await refusal(draft.update({ draft: { instructions: '🦊'.repeat(70_000) } }))).toBe('draft');
  expect(await refusal(draft.update({ draft: { custom_env: { KEY: 'x' } } }))).toBe('draft.custom_env');
});

it('ends in an agent that the person creates, which archives the draft', async () => {
  const [draft, name] = [await openDraft(), unique()];
  const fields = { name, instructions: 'Review.', permission_scope: 'members', member_ids: [team.ann.id] };
  await (await team.take(await draft.ask())).finish(reply(fields));
  expect((await team.bo.api.listAgents({ ref: name })).items).toEqual([]);

  await team.agent({ draft_id: draft.draft_id });
  await team.settled();
  expect((await draft.get()).archived).toBe(false);
  expect(await team.bo.api.createAgent(agentFromDraft(await draft.get()))).toMatchObject({
    name,
    instructions: 'Review.',
    owner_id: team.bo.id,
    invocation_targets: [{ target_type: 'member', target_id: team.ann.id }],
  });
  expect((await allPages(team.bo.api.listDrafts)).map(({ id }) => id)).not.toContain(draft.draft_id);
  expect([await refusal(draft.ask()), await refusal(draft.update({ draft: {} }))]).toEqual([
    'chat_archived',
    'chat_archived',
  ]);
});

it('is stopped, and discarded with its conversation', async () => {
  const draft = await openDraft();
  const first = await team.take(await draft.ask());
  await first.say('Half. <agent_draft>{"name":"Half"}</agent_draft>');
  await team.bo.api.stopChat({ chat_id: draft.draft_id });
  await first.stopped();
  expect([await draft.messages(), (await draft.get()).draft.name]).toEqual([['A reviewer.', 'Half.'], '']);

  const second = await team.take(await draft.ask());
  await team.bo.api.deleteDraft({ draft_id: draft.draft_id });
  await until(
    'the task to be cancelled',
    async () => (await team.bo.api.getTask({ task_id: second.id })).status === 'cancelled',
  );
  expect([await refusal(draft.get()), await refusal(draft.messages())]).toEqual(['draft_not_found', 'chat_not_found']);
});
