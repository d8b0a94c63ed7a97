import { randomUUID } from 'node:crypto';
import { allPages } from '@retinue/client';
import { reached, refusal, run, start } from '@retinue/testing';
import { add, api, member, runtime_id, SHARED, stack, starter } from './set-up.js';

describe('revisions', () => {
  it('number each saved change, and refuse an update based on a stale one', async () => {
    const { id: agent_id } = await add({ conversation_starters: [starter()] });
    expect(await api.updateAgent({ agent_id, conversation_starters: [starter()], skill_ids: [] })).toMatchObject({
      revision: 1,
    });
    const racing = await Promise.all(
      ['a', 'b', 'c'].map((model) => refusal(api.updateAgent({ agent_id, model, base_revision: 1 }))),
    );
    await api.setOwnServer({ agent_id, name: 'docs', config: { command: 'docs' } });

    expect(racing.filter((result) => result === 'revision_stale')).toHaveLength(2);
    expect((await api.listRevisions({ agent_id })).items).toMatchObject([
      { revision: 3, changed: ['mcp_config'], author_id: stack.owner.id },
      { revision: 2, changed: ['model'] },
      { revision: 1, changed: [] },
    ]);
  });

  it('are compared, and rolled back without secrets or Access', async () => {
    const skill = await api.createSkill({ name: randomUUID() });
    const first = await add({
      instructions: 'First.',
      skill_ids: [skill.id],
      custom_env: { KEY: 'first-value' },
      ...SHARED,
    });
    const agent_id = first.id;
    await api.updateAgent({
      agent_id,
      name: randomUUID(),
      instructions: 'Second.',
      skill_ids: [],
      permission_mode: 'private',
    });
    await api.setAgentEnv({ agent_id, custom_env: { KEY: 'second-value' } });

    const diff = await api.diffRevisions({ agent_id, revision: 1 });
    expect(diff).toMatchObject({ from: 1, to: 3, also_changed: ['access', 'custom_env'] });
    expect(diff.changes).toMatchObject([
      { field: 'name' },
      { field: 'instructions', before: 'First.', after: 'Second.' },
      { field: 'skills' },
    ]);

    const back = await api.rollBackAgent({ agent_id, revision: 1 });
    expect(back).toMatchObject({
      name: first.name,
      instructions: 'First.',
      skills: first.skills,
      permission_mode: 'private',
      revision: 4,
    });
    expect((await api.getAgentEnv({ agent_id })).custom_env).toEqual({ KEY: 'second-value' });
    expect(await refusal(api.rollBackAgent({ agent_id, revision: 9 }))).toBe('revision_not_found');
  });
});

describe('archiving', () => {
  it('cancels unfinished tasks and refuses new ones until the agent is restored', async () => {
    const agent = await add({ max_concurrent_tasks: 1 });
    const agent_id = agent.id;
    const tasks = [await start(api, agent, { hang: true }), await start(api, agent)];
    await reached(api, tasks[0], 'running');

    expect(await api.archiveAgent({ agent_id })).toMatchObject({
      archived_by: stack.owner.id,
      archived_at: expect.any(String),
    });
    for (const { id } of tasks) expect(await api.getTask({ task_id: id })).toMatchObject({ status: 'cancelled' });
    expect(await refusal(start(api, agent))).toBe('agent_archived');
    const isListed = async (include_archived) =>
      (await allPages((paging) => api.listAgents({ include_archived, ...paging }))).some(({ id }) => id === agent_id);
    expect([await isListed(false), await isListed(true)]).toEqual([false, true]);

    await api.restoreAgent({ agent_id });
    expect(await run(api, agent)).toMatchObject({ status: 'completed' });
  });

  it('leaves pages whole, however many agents between them are archived', async () => {
    const person = await stack.addPerson();
    const own = [];
    for (let index = 0; index < 14; index += 1) own.push(await add({}, person));
    for (const { id } of own.slice(1, 11)) await person.api.archiveAgent({ agent_id: id });
    const listed = await allPages(({ cursor }) => person.api.listAgents({ cursor, limit: 2 }));

    expect(listed.filter(({ owner_id }) => owner_id === person.id).map(({ id }) => id)).toEqual(
      [0, 11, 12, 13].map((index) => own[index].id),
    );
  });
});

describe('a copy', () => {
  it("keeps the working configuration, belongs to its maker, and gets none of the source's secrets", async () => {
    const skill = await api.createSkill({ name: randomUUID() });
    const kept = {
      description: 'Reviews.',
      instructions: 'Review.',
      conversation_starters: [starter()],
      custom_args: ['--max-turns', '3'],
      avatar_url: 'emoji:🦊',
      max_concurrent_tasks: 2,
      model: 'opus',
      thinking_level: 'high',
      runtime_id,
      ...SHARED,
    };
    const secrets = {
      custom_env: { KEY: 'value' },
      mcp_config: { mcpServers: { docs: { command: 'docs' } } },
      runtime_config: { a: 1 },
    };
    const { id: agent_id } = await add({ name: 'Source', skill_ids: [skill.id], ...kept, ...secrets });
    await api.assignServer({
      agent_id,
      server_id: (await api.addMcpServer({ name: 'shared', config: { command: 'x' } })).id,
    });

    const copy = await member.api.copyAgent({ agent_id });
    expect(copy).toMatchObject({
      ...kept,
      name: 'Source (copy)',
      owner_id: member.id,
      skills: [{ id: skill.id }],
      has_custom_env: false,
      mcp_config_redacted: false,
    });
    expect(copy.runtime_config).toEqual({});
    expect((await member.api.listAssignedServers({ agent_id: copy.id })).items).toEqual([]);
    expect(await api.copyAgent({ agent_id, skill_ids: [] })).toMatchObject({ name: 'Source (copy 2)', skills: [] });
    expect(await Promise.all([1, 2, 3, 4].map(() => refusal(api.copyAgent({ agent_id }))))).toEqual(
      Array(4).fill('accepted'),
    );
  });

  it('may stay on an offline runtime, and needs a model and an online runtime to move', async () => {
    const laptop = await stack.startDaemon();
    const { id: agent_id } = await stack.addAgent(laptop, {
      name: 'x'.repeat(100),
      model: 'opus',
      thinking_level: 'high',
    });
    await laptop.daemon.stop();
    await laptop.untilRuntimeIs('offline', api);

    expect(await api.copyAgent({ agent_id })).toMatchObject({
      runtime_id: laptop.runtime.id,
      model: 'opus',
      name: `${'x'.repeat(93)} (copy)`,
    });
    expect(await refusal(api.copyAgent({ agent_id, runtime_id }))).toBe('model');
    const moved = await api.copyAgent({ agent_id, runtime_id, model: '' });
    expect(moved).toMatchObject({ runtime_id, model: '', thinking_level: '' });
    expect(await refusal(api.copyAgent({ agent_id: moved.id, runtime_id: laptop.runtime.id, model: '' }))).toBe(
      'runtime_offline',
    );
  });
});
