import { refusal, until } from '@retinue/testing';
import { MODELS, useTeam } from '../collab/set-up.js';

const team = useTeam();
const withPassword = (password) => ({ command: 'serve', env: { PASSWORD: password } });
const EVERYTHING = { variables: ['API_KEY'], servers: ['admins', 'disguised', 'owners'] };
const ONLY_THE_OWNERS = { variables: [], servers: ['owners'] };

/** `bo` is a member with a machine of his own. The team's runtime is on Ann's. */
let bos, bosOther, admin, bo;
beforeAll(async () => {
  ({ claude: bos, codex: bosOther } = await team.addMachine(team.bo, { claude: MODELS, codex: MODELS }));
  [admin, bo] = [team.admin.api, team.bo.api];
  await bo.renameRuntime({ runtime_id: bos.id, name: 'laptop' });
});

async function agentWithSecrets() {
  const { id: agent_id } = await team.agent(
    { mcp_config: { mcpServers: { owners: withPassword('owner4Kd8Zp1') } } },
    team.bo,
  );
  await admin.setAgentEnv({ agent_id, custom_env: { API_KEY: 'variable7Qx2Lm9Vt4Rk' } });
  await admin.setOwnServer({ agent_id, name: 'admins', config: withPassword('admin3Zp8Nc5Wd1Hy') });
  await admin.setOwnServer({
    agent_id,
    name: 'disguised',
    config: { command: 'serve', args: ['-p', 'correct-horse-battery'] },
  });
  return { agent_id };
}

const secretsIn = ({ custom_env, mcp_servers }) => ({
  variables: Object.keys(custom_env),
  servers: Object.keys(mcp_servers).toSorted(),
});

async function dispatched(agent) {
  const run = await team.take(await bo.runAgent({ ...agent, prompt: 'Go.' }));
  await run.finish();
  return run;
}

const given = async (agent) => secretsIn(await dispatched(agent));
const waiting = async (agent, api = admin) => (await api.listWaitingSecrets(agent)).items;

it("keeps an admin's secrets from the machine that a member moves the agent to, until an admin approves", async () => {
  const agent = await agentWithSecrets();
  expect(await given(agent)).toEqual(EVERYTHING);

  await bo.updateAgent({ ...agent, runtime_id: bos.id });
  const run = await dispatched(agent);
  expect(secretsIn(run)).toEqual(ONLY_THE_OWNERS);
  expect(run.mcp_notices).toEqual([
    'The MCP server "admins" is left out: an admin has yet to approve it for this machine.',
    'The MCP server "disguised" is left out: an admin has yet to approve it for this machine.',
    "The agent's variables are left out: an admin has yet to approve them for this machine.",
  ]);
  expect((await bo.getTask({ task_id: run.id })).receipt).toMatchObject({ variables: [] });
  const shown = { variable_count: 1, mcp_servers: ['admins', 'disguised'], machine_owner_ids: [team.bo.id] };
  for (const api of [admin, bo]) expect(await waiting(agent, api)).toMatchObject([shown]);
  expect(await waiting({}, team.ann.api)).toEqual([]);

  expect(await refusal(bo.approveSecrets(agent))).toBe('forbidden');
  expect(await refusal(admin.approveSecrets({ ...agent, machine_owner_ids: [team.ann.id] }))).toBe('revision_stale');
  expect(await admin.approveSecrets({ ...agent, machine_owner_ids: [team.bo.id] })).toMatchObject({
    machine_owner_ids: [team.bo.id],
  });
  expect(await admin.approveSecrets(agent)).toMatchObject({ machine_owner_ids: [] });
  expect(await given(agent)).toEqual(EVERYTHING);

  await bo.updateAgent({ ...agent, runtime_id: bosOther.id });
  expect(await waiting(agent)).toEqual([]);
});

it('keeps them from a fallback, which a check reaches at once, and still gives them to the first runtime', async () => {
  const agent = await agentWithSecrets();
  await bo.updateAgent({ ...agent, fallback_runtimes: [{ runtime_id: bos.id }] });
  await bo.checkAgent(agent);

  const checks = team.machines.map(({ questions }) => questions.findLast(({ about }) => about === 'check').check);
  expect(checks.map(secretsIn)).toEqual([EVERYTHING, ONLY_THE_OWNERS]);
});

it('holds them back after a rollback to a machine that the agent left before they were set', async () => {
  const { id: agent_id } = await team.agent({ runtime_id: bos.id }, team.bo);
  await bo.updateAgent({ agent_id, runtime_id: team.runtime.id });
  await admin.setAgentEnv({ agent_id, custom_env: { API_KEY: 'variable7Qx2Lm9Vt4Rk' } });
  expect(Object.keys((await dispatched({ agent_id })).custom_env)).toEqual(['API_KEY']);

  await bo.rollBackAgent({ agent_id, revision: 1 });
  expect((await dispatched({ agent_id })).custom_env).toEqual({});
});

it('holds them back when the move is applied from a file', async () => {
  const agent = await agentWithSecrets();
  await bo.updateAgent({ ...agent, runtime_id: bos.id });
  const { files } = await bo.exportAgents({ ids: agent.agent_id });
  await bo.updateAgent({ ...agent, runtime_id: team.runtime.id });
  expect(await given(agent)).toEqual(EVERYTHING);

  await bo.applyAgents({ files, plan_id: (await bo.planAgents({ files })).plan_id });
  expect(await given(agent)).toEqual(ONLY_THE_OWNERS);
});

it("goes on waiting through the owner's and the admin's other edits", async () => {
  const agent = await agentWithSecrets();
  await bo.updateAgent({ ...agent, runtime_id: bos.id });
  await bo.updateAgent({ ...agent, fallback_runtimes: [{ runtime_id: bosOther.id }] });
  await bo.setOwnServer({ ...agent, name: 'owners', config: withPassword('owner9Xw2Lb6') });
  await admin.setAgentEnv({ ...agent, custom_env: { API_KEY: 'another2Vb7Nq4' } });
  const { mcp_config } = await admin.unlockOwnServers(agent);
  await admin.updateAgent({ ...agent, mcp_config, fallback_runtimes: [] });

  expect(await given(agent)).toEqual(ONLY_THE_OWNERS);
});

it("needs no approval for an admin's own move, or for an agent that has only its owner's secrets", async () => {
  const { claude: admins } = await team.addMachine(team.admin);
  await admin.setRuntimeVisibility({ runtime_id: admins.id, visibility: 'public' });
  const agent = await agentWithSecrets();
  await admin.updateAgent({ ...agent, runtime_id: admins.id });
  expect(await given(agent)).toEqual(EVERYTHING);

  const { id: agent_id } = await team.agent(
    { mcp_config: { mcpServers: { owners: withPassword('owner4Kd8Zp1') } } },
    team.bo,
  );
  await bo.updateAgent({ agent_id, runtime_id: bos.id });
  expect(await given({ agent_id })).toEqual({ variables: [], servers: ['owners'] });
});

it('tells the member on the command line, and lets an admin approve there, which the audit log records', async () => {
  const { agent_id } = await agentWithSecrets();
  const [asBo, asAdmin] = [team.bo, team.admin].map((owner) => team.stack.addMachine({ owner }));

  const moved = await asBo.cli(['agent', 'update', agent_id, '--runtime-id', bos.id]);
  expect(moved.stderr).toContain(
    'runs without the variables and the MCP server "admins" and the MCP server "disguised" until an admin',
  );
  expect((await asAdmin.cli(['agent', 'secrets', 'waiting'])).stdout).toContain(team.bo.email);
  expect(await asAdmin.cli(['agent', 'secrets', 'approve', agent_id, '--yes'])).toMatchObject({ exitCode: 0 });

  expect(await given({ agent_id })).toEqual(EVERYTHING);
  await until('its audit record', async () =>
    JSON.stringify(await admin.listAudit({ action: 'agent.secrets_approved' })).includes(agent_id),
  );
});
