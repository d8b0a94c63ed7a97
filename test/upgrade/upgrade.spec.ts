import { readFileSync } from 'node:fs';
import { allPages } from '@retinue/client';
import { SERVICES } from '@retinue/contracts';
import { outcome, run, Stack, until } from '@retinue/testing';

/** Those that the dump was made under. */
const KEYS = {
  RETINUE_SECRET_KEYS: `example:${Buffer.alloc(32).toString('base64url')}`,
  RETINUE_SECRET_KEYS_FILE: undefined,
  RETINUE_AUDIT_KEY: 'an-example-key-for-the-audit-log-of-this-test',
};

let stack, api, agent;

beforeAll(async () => {
  stack = await Stack.start({ env: KEYS });
  await stack.processes.standalone.stop();
  await stack.sql(`DROP SCHEMA ${SERVICES.map((name) => name.replace('-', '_')).join()} CASCADE`);
  await stack.sql(readFileSync(new URL('first-release.sql', import.meta.url), 'utf8'));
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
    expect(await api.getWorkspace({})).toMatchObject({ slug: 'main', max_chain_links: 10 });
    expect(agent).toMatchObject({
      name: 'Reviewer',
      invocation_targets: [{ target_id: bo.user_id }],
      skills: [{ name: 'notes' }],
      inherit_runtime_mcp: true,
    });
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
    const skill = { shell: 'cat "$TMPDIR/../skills/.claude/skills/notes/SKILL.md"' };
    expect((await run(api, agent, skill, { show: 'mcp' })).outputs).toEqual([
      expect.stringContaining('Keep them short.'),
      expect.stringContaining('docs-mcp'),
    ]);
    const issue = await api.createIssue({ title: 'Review', assignee_type: 'agent', assignee_id: agent.id });
    const comment = await until('its reply', async () => (await api.listComments({ issue_id: issue.id })).items[0]);
    expect([issue.identifier, comment.author_name]).toEqual(['MAI-1', 'Reviewer']);
  });
});
