import { createHash } from 'node:crypto';
import { findProgram, sibling } from '@retinue/system-packages';
import { outcome, run, Stack } from '@retinue/testing';
import { allPages } from '@retinue/client';
import { execa } from 'execa';

const SECRET = 'pl4nted"s3cret\\value/0123456789';
const FRAGMENT = 's3cret';

let stack, api, machine, agent;

beforeAll(async () => {
  stack = await Stack.start({ env: { RETINUE_LOG_LEVEL: 'debug' } });
  api = stack.owner.api;
  machine = await stack.startDaemon({ env: { RETINUE_LOG_LEVEL: 'debug' } });
  agent = await stack.addAgent(machine, { custom_env: { API_KEY: SECRET, RETRIES: '3', NODE_ENV: 'production' } });
});
afterAll(() => stack?.stop());

describe('a secret', () => {
  it('is masked however the tool prints it, and plain values are left alone', async () => {
    const task = await run(
      api,
      agent,
      { show: 'env' },
      { shell: 'env' },
      { say: 'After 3 tries in production.' },
      { leak: 'API_KEY' },
    );

    expect(JSON.parse(task.outputs[0])).toMatchObject({ API_KEY: '[masked]', RETINUE_TOKEN: '[masked]', RETRIES: '3' });
    expect(task.outputs[1]).toContain('API_KEY=[masked]\n');
    expect(task.text).toBe('After 3 tries in production.in pieces: [masked].');
    expect(task.messages.at(-1).input).toEqual({ '[masked]': ['[masked]'] });
    expect(task.error).toContain('on stderr: [masked]');
  });

  it('is not quoted when a request that holds it is refused', async () => {
    const headers = { authorization: `Bearer ${stack.owner.token}`, 'content-type': 'application/json' };
    const url = `${stack.url}/api/v1/workspaces/main/agents`;
    const base = { name: 'Refused', runtime_id: machine.runtime.id };
    const bodies = [
      JSON.stringify({ ...base, custom_env: { 'not a name': SECRET } }),
      JSON.stringify({ ...base, custom_env: { [SECRET]: 'swapped' } }),
      JSON.stringify({ ...base, custom_env: { PATH: SECRET } }),
      JSON.stringify({ ...base, custom_env: { KEY: [SECRET] } }),
      JSON.stringify({ ...base, custom_env: SECRET }),
      JSON.stringify({ ...base, mcp_config: { mcpServers: { docs: { url: SECRET } } } }),
      `{"custom_env": {"KEY": ${SECRET}}}`,
    ];
    for (const body of bodies) {
      const response = await fetch(url, { method: 'POST', headers, body });
      expect(response.status).toBe(400);
      expect(await response.text()).not.toContain(FRAGMENT);
    }
  });

  it('is in no reply but the unlock, and in no row or log', async () => {
    const replies = [
      await api.getAgent({ agent_id: agent.id }),
      await api.listAgents(),
      await api.updateAgent({ agent_id: agent.id, description: 'Changed.' }),
      await api.setAgentEnv({ agent_id: agent.id, custom_env: { API_KEY: '****', OTHER_KEY: SECRET } }),
      await allPages(api.listTasks),
      await allPages(api.listAudit),
    ];
    const pgDump = sibling(findProgram('postgres'), 'pg_dump');
    const { stdout: dump } = await execa(pgDump.path, [stack.servers.env.RETINUE_DATABASE_URL], { env: pgDump.env });

    expect(dump).toContain(agent.name);
    expect(JSON.stringify(replies) + dump + stack.logs()).not.toContain(FRAGMENT);
    expect((await api.getAgentEnv({ agent_id: agent.id })).custom_env).toEqual({ API_KEY: SECRET, OTHER_KEY: SECRET });
  });
});

describe('large inputs', () => {
  const digest = (text) => createHash('sha256').update(text).digest('hex');

  it('delivers the longest instructions, prompt and variable whole, and none of them as an argument', async () => {
    const instructions = '指示😀 '.repeat(25_000);
    const value = 'v'.repeat(120 * 1024);
    const big = await stack.addAgent(machine, { instructions, custom_env: { BIG: value } });
    const prompt = JSON.stringify([{ digest: 'BIG' }, { show: 'args' }, { padding: '歴史'.repeat(240_000), say: '' }]);
    const task = await outcome(api, await api.runAgent({ agent_id: big.id, prompt }));

    expect(JSON.parse(task.outputs[0])).toEqual({
      prompt: digest(prompt),
      instructions: digest(instructions),
      variable: digest(value),
    });
    expect(task.outputs[1].length).toBeLessThan(1_000);
    expect((await api.getAgent({ agent_id: big.id })).instructions).toBe(instructions);
  });

  it('refuses on save a variable that the system could not pass', async () => {
    const saving = api.setAgentEnv({ agent_id: agent.id, custom_env: { BIG: 'v'.repeat(130 * 1024) } });
    await expect(saving).rejects.toMatchObject({
      code: 'invalid_input',
      message: 'custom_env BIG must be at most 120 KiB',
    });
  });
});
