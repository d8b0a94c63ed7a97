import { reached, start } from '@retinue/testing';
import { add, admin, api, member, runtime_id, SHARED, stack } from './set-up.js';

const names = ({ items }) => items.map(({ name }) => name);

it('says what each person may do with an agent', async () => {
  const [{ id: agent_id }, shared] = [await add({}, member), await add(SHARED)];
  expect((await member.api.getAgent({ agent_id })).can).toEqual(['run', 'manage', 'change_access']);
  expect((await admin.api.getAgent({ agent_id })).can).toEqual(['manage', 'unlock']);
  expect((await member.api.getAgent({ agent_id: shared.id })).can).toEqual(['run']);
  expect((await member.api.archiveAgent({ agent_id })).can).toEqual(['manage', 'change_access']);
});

it('says what each person may do with the workspace, a runtime, a machine and a skill', async () => {
  const { id: skill_id } = await api.createSkill({ name: 'Notes' });
  const actionsOf = async (client) => [
    (await client.getWorkspace()).can,
    (await client.listRuntimes()).items.find(({ id }) => id === runtime_id).can,
    (await client.listMachines()).items[0].can,
    (await client.getSkill({ skill_id })).can,
  ];
  expect(await actionsOf(api)).toEqual([
    ['administer', 'own'],
    ['use', 'manage', 'share', 'copy_skills'],
    ['revoke'],
    ['edit'],
  ]);
  expect(await actionsOf(admin.api)).toEqual([['administer'], ['use', 'manage'], ['revoke'], ['edit']]);
  expect(await actionsOf(member.api)).toEqual([[], ['use'], [], []]);
});

it('searches names and descriptions as plain text, page by page, among the agents one may see', async () => {
  await add({ name: 'Ärger 100%', ...SHARED });
  await add({ name: 'Quiet', description: 'Fixes 100% of them', ...SHARED });
  await add({ name: 'Private 100%' });
  expect(names(await member.api.listAgents({ search: 'äRGER' }))).toEqual(['Ärger 100%']);
  const first = await member.api.listAgents({ search: '%', limit: 1 });
  const rest = await member.api.listAgents({ search: '%', cursor: first.next_cursor });
  expect([names(first), names(rest)]).toEqual([['Ärger 100%'], ['Quiet']]);
});

it('finds agents by their ids, archived too, and leaves out those one may not see', async () => {
  const [archived, hidden] = [await add(SHARED), await add()];
  await api.archiveAgent({ agent_id: archived.id });
  expect(names(await member.api.listAgents({ ids: `${archived.id},${hidden.id}` }))).toEqual([archived.name]);
  await expect(api.listAgents({ ids: `${archived.id},` })).rejects.toMatchObject({ code: 'invalid_input' });
});

it("counts an agent's running and waiting tasks", async () => {
  const agent = await add({ max_concurrent_tasks: 1 });
  const gate = stack.standIns.gate();
  await reached(api, await start(api, agent, gate), 'running');
  await Promise.all([start(api, agent), start(api, agent)]);
  expect(await api.getAgent({ agent_id: agent.id })).toMatchObject({
    status: 'working',
    running_tasks: 1,
    queued_tasks: 2,
  });
  gate.open();
});

it('reads a .env file as people save it, and names the line that it cannot read', async () => {
  const content = '\uFEFF# keys\r\nexport A=1\r\nB="two words" # note\r\n';
  expect(await api.readEnvFile({ content })).toEqual({ custom_env: { A: '1', B: 'two words' } });
  await expect(api.readEnvFile({ content: 'A=1\nnonsense' })).rejects.toThrow('line 2');
});
