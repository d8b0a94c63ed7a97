import { randomUUID } from 'node:crypto';
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { allPages } from '@retinue/client';
import { AgentSettings, fieldsOf } from '@retinue/contracts';
import { until } from '@retinue/flow';
import { refusal, sharedStack, simulateMachine } from '@retinue/testing';
import fc from 'fast-check';
import { PNG } from '../permissions/world.js';

const SECRET = 'never-in-a-file';
const BINARY = Buffer.from([0, 255, 13, 10, 200]);

let stack;

beforeAll(async () => {
  stack = await sharedStack();
});
afterAll(() => stack?.stop());

/** A workspace with nothing in it but one machine's runtimes. */
async function emptyWorkspace() {
  const { id } = await stack.owner.api.createWorkspace({ name: randomUUID() });
  const owner = { ...stack.owner, workspaceId: id, api: stack.client(stack.owner.token, id) };
  const { runtimes } = await simulateMachine(stack, { claude: [], codex: [] }, owner);
  const add = (name, fields) => owner.api.createAgent({ name, runtime_id: runtimes.claude.id, ...fields });
  return { owner, api: owner.api, runtimes, add };
}

const pack = (texts) =>
  Object.entries(texts).map(([path, text]) => ({
    path,
    executable: false,
    content: Buffer.from(text).toString('base64'),
  }));
const unpack = ({ files }) =>
  Object.fromEntries(files.map(({ path, content }) => [path, Buffer.from(content, 'base64').toString()]));
const agentFile = (name, lines = '', body = '') =>
  `---\nretinue: 1\nname: ${name}\ntool: claude\n${lines}\n---\n${body}`;
const folder = (texts) => ({ files: pack({ 'retinue.yaml': 'retinue: 1', ...texts }) });
const summary = ({ changes }) => changes.map(({ action, kind, name }) => `${action} ${kind} ${name}`);
const named = async (api, ref) => (await api.listAgents({ ref })).items[0];

describe('an export', () => {
  let source, settings, exported;

  beforeAll(async () => {
    source = await emptyWorkspace();
    const { api, add, runtimes } = source;
    const skill = await api.createSkill({ name: 'House Style', content: '---\nname: style\n---\nBe brief.\n' });
    const spare = await api.createSkill({ name: 'blank' });
    await api.putSkillFile({
      skill_id: skill.id,
      path: 'bin/check',
      data: BINARY.toString('base64'),
      executable: true,
    });
    settings = {
      description: 'Reviews: all',
      instructions: 'Read first.\n\n---\n\nThen write.',
      conversation_starters: [{ label: 'Go', prompt: 'Review\nthis.' }],
      avatar_url: 'emoji:🦊',
      model: 'opus',
      thinking_level: 'high',
      service_tier: '',
      custom_args: ['--bare'],
      fallback_runtimes: [{ runtime_id: runtimes.codex.id, model: 'large', custom_args: [] }],
      budget: { run_usd: 0.5, monthly_tokens: 1e12 },
      runtime_config: { zone: 'no', a: [1.5] },
      max_concurrent_tasks: 2,
      skill_ids: [skill.id, spare.id],
      disabled_runtime_skills: [],
      inherit_runtime_mcp: true,
      network: 'restricted',
      allowed_hosts: ['*.example.com', '[2001:db8::1]:8443'],
      mcp_config: { mcpServers: { docs: { command: 'docs', args: ['--key', SECRET] } } },
      permission_mode: 'public_to',
      invocation_targets: [{ target_type: 'workspace' }],
    };
    const { id: agent_id } = await add('Reviewer', { ...settings, custom_env: { API_KEY: SECRET } });
    const { id: server_id } = await api.addMcpServer({
      name: 'tracker',
      config: { url: `https://example.com/${SECRET}` },
    });
    await api.assignServer({ agent_id, server_id });
    await api.switchAssignment({ agent_id, server_id, enabled: false });
    await api.switchAgentSkill({ agent_id, skill_id: spare.id, enabled: false });
    await api.setAgentAvatar({
      agent_id: (await add('../名/x', { inherit_runtime_mcp: false, disabled_runtime_skills: ['old'] })).id,
      content: PNG,
    });
    await api.archiveAgent({ agent_id: (await add('Gone')).id });
    exported = await api.exportAgents();
  });

  it('is tried here with every setting that an agent has', () => {
    expect(new Set(['workspace_id', ...Object.keys(settings)])).toEqual(new Set(fieldsOf(AgentSettings).keys()));
  });

  it('is readable, and has no id and no secret', () => {
    const texts = unpack(exported);
    expect(Object.keys(texts)).toEqual([
      'agents/reviewer.md',
      'agents/名-x.md',
      expect.stringMatching(/^avatars\/\w+\.png$/),
      'retinue.yaml',
      'skills/blank/SKILL.md',
      'skills/house-style.yaml',
      'skills/house-style/SKILL.md',
      'skills/house-style/bin/check',
    ]);
    expect(texts['agents/reviewer.md']).toContain(
      'fallback_runtimes:\n  - tool: codex\n    runtime: Codex (simulated)\n    model: large\n',
    );
    expect(texts['agents/reviewer.md']).toContain(
      'own_mcp_servers:\n  - docs\nvariables:\n  - API_KEY\n---\n\nRead first.',
    );
    expect(JSON.stringify(texts)).not.toMatch(new RegExp(`${SECRET}|[0-9a-f]{8}-[0-9a-f]{4}-`));
  });

  it('changes nothing where it came from', async () => {
    expect(await source.api.planAgents({ ...exported, prune: true })).toMatchObject({
      changes: [],
      unchanged: 4,
      problems: [],
      notes: [],
      unset: [],
    });
  });

  it('applied to an empty workspace, exports the same, and a second apply changes nothing', async () => {
    const { api, runtimes } = await emptyWorkspace();
    const archive = (await source.api.downloadAgents()).content;
    const plan = await api.planAgents({ archive });
    expect(plan.unset.map(({ kind, name }) => `${kind} ${name}`)).toEqual([
      'variable API_KEY',
      'own_mcp_server docs',
      'library_mcp_server tracker',
    ]);
    expect(await api.applyAgents({ archive, plan_id: plan.plan_id })).toMatchObject({ applied: 4, remaining: 0 });

    expect(await api.exportAgents()).toEqual(exported);
    const { skill_ids: _, mcp_config: __, ...plain } = settings;
    const agent = await named(api, 'Reviewer');
    expect(agent).toMatchObject({
      ...plain,
      fallback_runtimes: [{ runtime_id: runtimes.codex.id }],
      revision: 1,
      has_custom_env: false,
    });
    expect(await api.applyAgents(exported)).toMatchObject({ applied: 0 });

    const agent_id = agent.id;
    await api.addMcpServer({ name: 'tracker', config: { url: 'https://example.com' } });
    await api.setAgentEnv({ agent_id, custom_env: { API_KEY: 'new' } });
    expect(await api.applyAgents(exported)).toMatchObject({ applied: 1 });
    expect((await api.listAssignedServers({ agent_id })).items).toMatchObject([{ name: 'tracker', enabled: false }]);
    expect(await api.planAgents(exported)).toMatchObject({ changes: [], unset: [{ name: 'docs' }] });
    expect(await api.exportAgents()).toEqual(exported);
  });

  it('makes that round trip for awkward names and texts', async () => {
    const text = fc
      .array(fc.constantFrom(...'a|A|ß|/|.|-|---|: |#|"|no|1.10|é|名|🦊| |\r\n|\n'.split('|')), { maxLength: 5 })
      .map((parts) => parts.join(''));
    const agents = fc.sample(
      fc.record({
        name: text,
        description: text,
        instructions: text,
        custom_args: fc.array(text.map((arg) => `x${arg}`)),
      }),
      { seed: 1, numRuns: 25 },
    );
    const [from, to] = [await emptyWorkspace(), await emptyWorkspace()];
    const outcomes = await Promise.all(
      agents.map(({ name, ...fields }) => refusal(from.add(name.replaceAll(/\r?\n/g, ''), fields))),
    );
    const files = await from.api.exportAgents();

    const made = outcomes.filter((outcome) => outcome === 'accepted').length;
    expect(made).toBeGreaterThan(15);
    expect(await to.api.applyAgents(files)).toMatchObject({ applied: made });
    expect(await to.api.exportAgents()).toEqual(files);
    for (const { api } of [from, to]) expect(await api.planAgents(files)).toMatchObject({ changes: [], problems: [] });
  });

  it.each([
    [{ instructions: `Hello.\nUse ghp_${'a1'.repeat(18)}` }, 'agents/leak.md, line 11'],
    [{ custom_args: ['--api-key', SECRET] }, 'agents/leak.md, custom_args'],
    [{ custom_args: [`--db=postgres://app:${SECRET}@db/x`] }, 'agents/leak.md, custom_args'],
    [{ custom_args: ['--set', `base_url="https://app:${SECRET}@host/v1"`] }, 'agents/leak.md, custom_args'],
    [{ custom_args: [`mongodb://app:${SECRET}@one:27017,two:27017/db`] }, 'agents/leak.md, custom_args'],
    [{ custom_args: [`--set=provider.bearer_token=${SECRET}`] }, 'agents/leak.md, custom_args'],
    [{ custom_args: ['--token=dG9rZW5zZWNyZXQ='] }, 'agents/leak.md, custom_args'],
    [{ custom_args: ['--token=dG9rZW5zZWNyZQ=='] }, 'agents/leak.md, custom_args'],
    [{ custom_args: ['--password', 'hunter2'] }, 'agents/leak.md, custom_args'],
  ])('stops at a credential in %j', async (fields, place) => {
    const { api, add } = await emptyWorkspace();
    await add('Leak', fields);
    await expect(api.exportAgents()).rejects.toMatchObject({
      code: 'credential_in_export',
      message: expect.stringContaining(place),
    });
    expect((await api.exportAgents({ allow_credentials: true })).files).toHaveLength(2);
  });

  it.each(['latin1', 'utf16le'])("stops at a credential in a skill's %s file", async (encoding) => {
    const { api } = await emptyWorkspace();
    const { id: skill_id } = await api.createSkill({ name: 's' });
    const data = Buffer.from(`# café\ntoken=ghp_${'a1'.repeat(18)}`, encoding).toString('base64');
    await api.putSkillFile({ skill_id, path: 'run', data });
    await expect(api.exportAgents()).rejects.toThrow('skills/s/run, line 2');
  });
});

describe('applying', () => {
  it('reports the problem of every file, and then changes nothing', async () => {
    const { api } = await emptyWorkspace();
    const files = folder({
      'agents/a.md': agentFile('Fine'),
      'agents/b.md': agentFile('B', 'custom_args: [--resume]'),
      'agents/c.md': agentFile('C', 'tools: Read'),
      'agents/d.md': agentFile('fine'),
      'agents/e.md': agentFile('E', 'skills: [missing]'),
      'agents/f.md': agentFile('F', 'runtime: Elsewhere'),
      'agents/g.md': agentFile('G', 'access: [nobody@example.com]'),
      'agents/h.md': agentFile('H', 'variables: [PATH]'),
      'agents/i.md': agentFile('I', 'fallback_runtimes: [{ tool: codex, custom_args: [--listen=x] }]'),
      'agents/j.md': agentFile('J', `variables: { KEY: ${SECRET} }`),
      'skills/fine/SKILL.md': '# Fine',
    });
    const { problems } = await api.planAgents(files);
    const causes = [
      '--resume',
      'tools is not a key',
      'agents/a.md',
      '"missing"',
      '"Elsewhere"',
      'nobody@',
      'PATH',
      'fallback_runtimes.0',
      'variables',
    ];
    expect(problems.map(({ message }) => message)).toEqual(causes.map((cause) => expect.stringContaining(cause)));
    expect(JSON.stringify(problems)).not.toContain(SECRET);
    expect(await refusal(api.applyAgents(files))).toBe('agents/b.md');
    expect(unpack(await api.exportAgents())).toEqual({ 'retinue.yaml': expect.any(String) });
  });

  it('shows a diff, makes one audited revision, and keeps secrets through a rename', async () => {
    const { api, add } = await emptyWorkspace();
    const { id: agent_id } = await add('Old', {
      instructions: 'One.',
      model: 'opus',
      custom_env: { KEY: SECRET },
      mcp_config: { docs: { command: 'd' } },
    });
    const files = { files: pack({ 'new.md': agentFile('New', 'renamed_from: Old', 'Two.') }) };
    const plan = await api.planAgents(files);
    expect(plan.changes[0].patch).toMatch(/-name: Old\n\+name: New\n[^]*-model: opus\n[^]*-One\.\n\+Two\./);
    expect(plan.notes[0].message).toContain('keeps KEY, docs');
    await api.applyAgents(files);

    expect(await api.getAgent({ agent_id })).toMatchObject({
      name: 'New',
      model: '',
      revision: 2,
      mcp_config_redacted: true,
    });
    expect((await api.getAgentEnv({ agent_id })).custom_env).toEqual({ KEY: SECRET });
    await until('its audit record', async () => (await api.listAudit({ action: 'agent.updated' })).items.length === 1);
    expect((await api.planAgents(files)).changes).toEqual([]);
  });

  it('renames no agent over another', async () => {
    const { api, add } = await emptyWorkspace();
    await Promise.all([add('Old'), add('New')]);
    const renaming = { 'agents/new.md': agentFile('New', 'renamed_from: Old') };

    expect((await api.planAgents(folder(renaming))).problems).toMatchObject([
      { message: expect.stringContaining('renamed_from') },
    ]);
    expect((await api.planAgents(folder({ ...renaming, 'agents/old.md': agentFile('Old') }))).problems).toEqual([]);
  });

  it('forgets an awaited name once it has been set', async () => {
    const { api } = await emptyWorkspace();
    await api.applyAgents(folder({ 'agents/a.md': agentFile('A', 'variables: [KEY, OTHER]') }));
    const { id: agent_id } = await named(api, 'A');
    await api.setAgentEnv({ agent_id, custom_env: { KEY: SECRET } });
    await until(
      'the event',
      async () =>
        (
          await stack.sql(
            `SELECT FROM agent_config.awaited_secrets WHERE agent_id = $1 AND names->'variables' = '["OTHER"]'`,
            [agent_id],
          )
        ).length,
    );
    await api.setAgentEnv({ agent_id, custom_env: {} });
    expect(unpack(await api.exportAgents())['agents/a.md']).toContain('variables:\n  - OTHER\n---');
  });

  it('refuses a stale plan, and goes on with a long one in parts', async () => {
    const { api, add } = await emptyWorkspace();
    const { id: agent_id } = await add('A');
    const files = folder({
      'agents/a.md': agentFile('A', 'skills: [s]'),
      'agents/b.md': agentFile('B', 'skills: [s]'),
      'skills/s/SKILL.md': '# S',
    });
    const stale = await api.planAgents(files);
    await api.updateAgent({ agent_id, description: 'Meanwhile' });
    expect(await refusal(api.applyAgents({ ...files, plan_id: stale.plan_id }))).toBe('plan_stale');

    let { plan_id } = await api.planAgents(files);
    for (const remaining of [2, 1, 0]) {
      const part = await api.applyAgents({ ...files, plan_id, limit: 1 });
      expect(part).toMatchObject({ applied: 1, remaining });
      ({ plan_id } = part);
    }
    expect((await named(api, 'B')).skills).toMatchObject([{ name: 's' }]);
  });

  it('removes only when asked, and restores an agent whose file is back', async () => {
    const { api, add } = await emptyWorkspace();
    const [used] = await Promise.all(['used', 'unused'].map((name) => api.createSkill({ name })));
    await Promise.all([add('Stays', { skill_ids: [used.id] }), add('Goes')]);
    const before = await api.exportAgents();
    const files = folder({ 'agents/stays.md': unpack(before)['agents/stays.md'] });
    expect(summary(await api.planAgents(files))).toEqual([]);
    expect(summary(await api.planAgents({ ...files, prune: true }))).toEqual([
      'archive agent Goes',
      'delete skill unused',
    ]);
    expect(await refusal(api.planAgents({ files: files.files.slice(1), prune: true }))).toBe('prune');

    await api.applyAgents({ ...files, prune: true });
    expect(summary(await api.planAgents(before))).toEqual(['create skill unused', 'restore agent Goes']);
    await api.applyAgents(before);
    expect(await api.exportAgents()).toEqual(before);
  });

  it('lets nobody do what the ordinary operations would refuse', async () => {
    const { api, owner, add, runtimes } = await emptyWorkspace();
    const [member, admin] = [await stack.addPerson('member', owner), await stack.addPerson('admin', owner)];
    await add('Shared', {
      permission_mode: 'public_to',
      invocation_targets: [{ target_type: 'member', target_id: member.id }],
      custom_env: { HIDDEN_NAME: 'x' },
    });
    await Promise.all([add('Private'), api.createSkill({ name: 'theirs' })]);
    await api.setRuntimeVisibility({ runtime_id: runtimes.codex.id, visibility: 'public' });
    const shared = unpack(await api.exportAgents())['agents/shared.md'];
    const problemsOf = async (person, texts) =>
      (await person.api.planAgents(folder(texts))).problems.map(({ message }) => message).join();

    expect(JSON.stringify(unpack(await member.api.exportAgents()))).not.toMatch(/Private|HIDDEN_NAME/);
    expect(await member.api.planAgents({ ...folder({ 'agents/a.md': shared }), prune: true })).toMatchObject({
      changes: [],
      problems: [],
    });
    expect(await problemsOf(member, { 'agents/a.md': `${shared}More.` })).toContain('owner and admins');
    expect(await problemsOf(member, { 'agents/a.md': agentFile('Private') })).toContain('Another member');
    expect(await problemsOf(member, { 'skills/theirs/SKILL.md': 'Mine' })).toContain('creator and admins');
    expect(await problemsOf(admin, { 'agents/a.md': agentFile('Shared', 'access: workspace') })).toContain(
      'who may run it',
    );
    expect(
      await problemsOf(admin, {
        'agents/a.md': '---\nretinue: 1\nname: N\ntool: codex\nfallback_runtimes: [tool: claude]\n---\n',
      }),
    ).toContain('is private');
    expect(await admin.api.applyAgents(folder({ 'agents/a.md': `${shared}More.` }))).toMatchObject({ applied: 1 });
  });

  it("leaves a member's assignment to wait for approval, and says so", async () => {
    const { api, owner, runtimes } = await emptyWorkspace();
    const member = await stack.addPerson('member', owner);
    await api.setRuntimeVisibility({ runtime_id: runtimes.claude.id, visibility: 'public' });
    await api.addMcpServer({ name: 'vault', config: { command: 'vault', env: { TOKEN: SECRET } } });
    const files = folder({ 'agents/a.md': agentFile('A', 'mcp_servers: [vault]') });
    const waits = { message: expect.stringContaining('"vault", which waits for an admin') };

    expect(await member.api.applyAgents(files)).toMatchObject({ applied: 1, notes: [waits] });
    expect((await member.api.planAgents(files)).changes).toEqual([]);
    const imported = await member.api.importAgent({
      content: '---\nname: B\nmcpServers: [vault]\n---\n',
      runtime_id: runtimes.claude.id,
    });
    expect(imported.left_out).toMatchObject([waits]);
    expect((await api.listWaitingAssignments()).items).toHaveLength(2);
  });

  it("approves an admin's own assignment, and never one of a member's that an export has kept", async () => {
    const { api, owner, runtimes } = await emptyWorkspace();
    const member = await stack.addPerson('member', owner);
    await api.setRuntimeVisibility({ runtime_id: runtimes.claude.id, visibility: 'public' });
    const server = await api.addMcpServer({ name: 'vault', config: { command: 'vault', env: { TOKEN: SECRET } } });
    await member.api.applyAgents(folder({ 'agents/a.md': agentFile('Theirs', 'mcp_servers: [vault]') }));
    const { files } = await api.exportAgents({});
    const [{ agent_id }] = (await api.listWaitingAssignments()).items;
    await api.unassignServer({ agent_id, server_id: server.id });

    expect((await api.applyAgents({ files })).notes).toMatchObject([{ message: expect.stringContaining('waits') }]);
    const own = await api.applyAgents(folder({ 'agents/b.md': agentFile('Own', 'mcp_servers: [vault]') }));
    expect(own).toMatchObject({ applied: 1, notes: [] });
    expect((await api.listWaitingAssignments()).items).toMatchObject([{ agent_id }]);
  });

  it('takes a stand-in of the same tool for a runtime that is missing', async () => {
    const { api, runtimes } = await emptyWorkspace();
    const files = folder({ 'agents/a.md': agentFile('A', 'runtime: Elsewhere') });
    expect((await api.planAgents({ ...files, runtime_ids: [runtimes.codex.id] })).problems).toHaveLength(1);
    const input = { ...files, runtime_ids: [runtimes.codex.id, runtimes.claude.id] };
    await api.applyAgents(input);
    expect((await named(api, 'A')).runtime_id).toBe(runtimes.claude.id);
    expect((await api.planAgents(input)).changes).toEqual([]);
  });
});

describe('importing', () => {
  const content = `---\nname: reader\ndescription: ${'long '.repeat(60)}\ntools: Read, Bash(git log:*)\nmodel: sonnet\nskills: [style, absent]\n---\nRead.`;

  it('carries a restriction that the tool can keep, and creates nothing where it cannot', async () => {
    const { api, runtimes } = await emptyWorkspace();
    await api.createSkill({ name: 'Style' });
    const onCodex = { content, runtime_id: runtimes.codex.id };
    await expect(api.importAgent(onCodex)).rejects.toMatchObject({
      code: 'restriction_not_held',
      errors: [{ field: 'tools' }],
    });
    expect((await api.importAgent({ ...onCodex, dry_run: true })).left_out[0]).toMatchObject({
      field: 'tools',
      restriction: true,
    });
    expect(await allPages(api.listAgents)).toEqual([]);
    expect((await api.importAgent({ ...onCodex, name: 'Open', allow_unrestricted: true })).agent).toMatchObject({
      model: '',
      custom_args: [],
    });

    const { agent, left_out } = await api.importAgent({ content, runtime_id: runtimes.claude.id });
    expect(agent).toMatchObject({
      name: 'reader',
      instructions: 'Read.',
      model: 'sonnet',
      custom_args: ['--tools=Read'],
      inherit_runtime_mcp: false,
      skills: [{ name: 'Style' }],
    });
    expect(left_out.map(({ field }) => field)).toEqual(['tools', 'tools', 'description', 'skills']);
  });

  it('from the command line, needs a flag to lose a restriction', async () => {
    const machine = stack.addMachine({ owner: (await emptyWorkspace()).owner });
    const file = join(machine.home, 'careful.agent.md');
    writeFileSync(file, "---\ntools: ['read']\n---\nLook only.");
    const args = ['agent', 'import', file, '--runtime-id', 'claude'];

    expect(await machine.cli(args)).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('tools will not hold'),
    });
    const allowed = await machine.cli([...args, '--allow-unrestricted']);
    expect(allowed.stderr).toContain('UNRESTRICTED: tools');
    expect(allowed.json()).toMatchObject({ id: expect.any(String), name: 'careful', dialect: 'github' });
  });

  it('counts arguments that cannot be kept as a lost restriction', async () => {
    const { api, runtimes } = await emptyWorkspace();
    const json = JSON.stringify({
      name: 'Planner',
      instructions: '',
      custom_args: ['--permission-mode', 'plan'],
      max_concurrent_tasks: 3,
    });
    const input = { content: json, runtime_id: runtimes.claude.id };
    expect(await refusal(api.importAgent(input))).toBe('custom_args');
    expect((await api.importAgent({ ...input, allow_unrestricted: true })).agent).toMatchObject({
      custom_args: [],
      max_concurrent_tasks: 3,
    });
  });
});

it("exports over a folder as people keep it: rearranged, with CRLF, and with a skill's file that has gone", async () => {
  const { api, owner, add } = await emptyWorkspace();
  const machine = stack.addMachine({ owner });
  const at = (path) => join(machine.home, 'team', path);
  const retinue = (...args) => machine.cli([...args, '-f', at('')]);
  const { id: skill_id } = await api.createSkill({ name: 's', content: '# S' });
  const { id: file_id } = await api.putSkillFile({ skill_id, path: 'old.sh', content: 'true\n' });
  await add('A', { skill_ids: [skill_id] });
  await retinue('export');
  mkdirSync(at('agents/backend'));
  renameSync(at('agents/a.md'), at('agents/backend/first.md'));
  for (const path of ['retinue.yaml', 'skills/s/old.sh'].map(at))
    writeFileSync(path, readFileSync(path, 'utf8').replaceAll('\n', '\r\n'));
  await api.deleteSkillFile({ skill_id, file_id });

  expect(await retinue('export', '--agent', 'A')).toMatchObject({ exitCode: 0 });
  expect([readdirSync(at('agents')), readdirSync(at('skills/s'))]).toEqual([['backend'], ['SKILL.md']]);
  expect(await retinue('apply', '--check')).toMatchObject({ exitCode: 0 });
});

it('from the command line, touches only its own files and tells drift by its exit code', async () => {
  const { api, owner, add } = await emptyWorkspace();
  const machine = stack.addMachine({ owner });
  const root = join(machine.home, 'team');
  const retinue = (...args) => machine.cli([...args, '-f', root]);
  const { id: skill_id } = await api.createSkill({ name: 's', content: '# S' });
  await api.putSkillFile({ skill_id, path: 'run', data: BINARY.toString('base64'), executable: true });
  const [, leaving] = await Promise.all([add('A'), add('B')]);
  mkdirSync(join(root, 'agents'), { recursive: true });
  writeFileSync(join(root, 'agents/README.md'), 'Ours');

  expect(await retinue('export')).toMatchObject({ exitCode: 0 });
  expect([readFileSync(join(root, 'skills/s/run')), statSync(join(root, 'skills/s/run')).mode & 0o100]).toEqual([
    BINARY,
    0o100,
  ]);
  writeFileSync(join(root, 'agents/a.md'), 'Edited.', { flag: 'a' });
  expect(await retinue('export')).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('agents/a.md') });
  expect(await retinue('apply', '--check')).toMatchObject({ exitCode: 6, stdout: expect.stringContaining('+Edited.') });
  expect(await retinue('apply')).toMatchObject({ exitCode: 0 });
  expect(await retinue('apply', '--check')).toMatchObject({ exitCode: 0, stdout: 'No changes: 3 unchanged.' });

  await api.archiveAgent({ agent_id: leaving.id });
  await retinue('export', '--force');
  expect(readdirSync(join(root, 'agents'))).toEqual(['README.md', 'a.md']);
  symlinkSync(machine.home, join(root, 'skills/t'));
  await api.createSkill({ name: 't' });
  expect(await retinue('export', '--force')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('in the way'),
  });
  expect(existsSync(join(machine.home, 'SKILL.md'))).toBe(false);
  expect(await retinue('apply')).toMatchObject({ exitCode: 5, stderr: expect.stringContaining('is a link') });
});
