import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { allPages } from '@retinue/client';
import { SERVICES } from '@retinue/contracts';
import { Keyring } from '@retinue/secrets';
import { outcome, run, Stack, until } from '@retinue/testing';
import { KEYS } from './earlier-release.js';

const KEY = { Authorization: 'Bearer opensesame' };
/** Nothing connects to these. */
const LIBRARY = {
  hosted: { type: 'http', url: 'https://1.2.3.4/mcp', headers: KEY },
  inside: { type: 'http', url: 'http://127.0.0.1:1/mcp', headers: KEY },
  open: { type: 'http', url: 'https://1.2.3.4/open' },
  program: { type: 'stdio', command: 'program', env: { API_KEY: 'opensesame' } },
};

let stack, api, agent;

/** As the first release stored a library server that was assigned to its agent. */
async function storeAssigned(name, config) {
  const id = randomUUID();
  const sealed = new Keyring(KEYS.RETINUE_SECRET_KEYS).seal(config, `library_servers:${id}`);
  await stack.sql(
    `WITH server AS (
       INSERT INTO mcp_registry.library_servers (id, workspace_id, name, transport, sealed_config)
       SELECT $1, workspace_id, $2, $3, $4 FROM agent_config.agents
     ) INSERT INTO mcp_registry.assignments SELECT id, $1 FROM agent_config.agents`,
    [id, name, config.type, sealed],
  );
}

beforeAll(async () => {
  stack = await Stack.start({ env: KEYS });
  await stack.processes.standalone.stop();
  await stack.sql(`DROP SCHEMA ${SERVICES.map((name) => name.replace('-', '_')).join()} CASCADE`);
  await stack.sql(readFileSync(new URL('first-release.sql', import.meta.url), 'utf8'));
  for (const [name, config] of Object.entries(LIBRARY)) await storeAssigned(name, config);
  // So that its task counts for this month.
  await stack.sql('UPDATE run_scheduler.tasks SET completed_at = now()');
  await stack.up();
  const { stdout: link } = await stack.host.cli(['admin', 'sign-in-link']);
  stack.owner = stack.personFrom(await stack.client().redeemSignInLink({ code: link.split('#')[1] }));
  api = stack.owner.api;
  [agent] = await allPages(api.listAgents);
});
afterAll(() => stack?.stop());

describe('a database of the first release', () => {
  it('keeps its people, agents, revisions, secrets, tasks and audit log', async () => {
    const agent_id = agent.id;
    const bo = (await allPages(api.listMembers)).find(({ email }) => email === 'bo@example.com');
    expect(await api.getWorkspace({})).toMatchObject({ slug: 'main', max_chain_links: 10, network: 'internet' });
    expect(agent).toMatchObject({
      name: 'Reviewer',
      invocation_targets: [{ target_id: bo.user_id }],
      skills: [{ name: 'notes' }],
      inherit_runtime_mcp: true,
      network: 'internet',
      allowed_hosts: [],
      fallback_runtimes: [],
      budget: {},
    });
    expect((await api.getAgentSpending({ agent_id })).spent).toEqual({ tokens: 12, usd: 0.0001 });
    expect((await api.diffRevisions({ agent_id, revision: 1 })).changes).toEqual([
      { field: 'instructions', before: 'Review.', after: 'Review with care.' },
    ]);
    expect((await api.getAgentEnv({ agent_id })).custom_env).toEqual({ REGION: 'north-of-nowhere' });
    const [task] = await allPages(api.listTasks);
    expect(await outcome(api, task)).toMatchObject({
      status: 'completed',
      text: 'Looks good.',
      receipt: { variables: ['REGION'] },
    });
    expect(await api.verifyAudit({})).toMatchObject({ valid: true, complete: true });
  });

  it('runs its agent, with its skill and servers, and on an issue', async () => {
    const machine = await stack.startDaemon();
    await api.updateAgent({ agent_id: agent.id, runtime_id: machine.runtime.id });
    const skill = { shell: 'cat ../../.runs/*/skills/.claude/skills/notes/SKILL.md' };
    expect((await run(api, agent, skill, { show: 'mcp' })).outputs).toEqual([
      expect.stringContaining('Keep them short.'),
      expect.stringContaining('docs-mcp'),
    ]);
    const issue = await api.createIssue({ title: 'Review', assignee_type: 'agent', assignee_id: agent.id });
    const comment = await until('its reply', async () => (await api.listComments({ issue_id: issue.id })).items[0]);
    expect([issue.identifier, comment.author_name]).toEqual(['MAI-1', 'Reviewer']);
  });

  it('still gives it every library server, through the broker where that is sure to work', async () => {
    const { mcpServers } = JSON.parse(JSON.parse((await run(api, agent, { show: 'mcp' })).outputs[0]));
    const library = await allPages(api.listMcpServers);

    expect(Object.keys(mcpServers)).toEqual(expect.arrayContaining(Object.keys(LIBRARY)));
    expect(library.map(({ name, machine_reason, needs_approval }) => [name, machine_reason, needs_approval])).toEqual([
      ['hosted', null, false],
      ['inside', 'predates_broker', true],
      ['open', 'predates_broker', false],
      ['program', 'stdio', true],
    ]);
    expect((await api.listWaitingAssignments({})).items).toEqual([]);
  });

  it('has approved those servers only for the owner of the machine that ran it next', async () => {
    const { runtime } = await stack.startDaemon({ owner: await stack.addPerson('admin') });
    await stack.sql('UPDATE agent_config.agents SET runtime_id = $2 WHERE id = $1', [agent.id, runtime.id]);

    const { items } = await api.listWaitingAssignments({});
    expect(items.map(({ server_name }) => server_name)).toEqual(['inside', 'program']);
  });
});
