import { closeSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { built, listenOnLoopback, script, sharedStack } from '@retinue/testing';

let stack, machine, api;

beforeAll(async () => {
  stack = await sharedStack();
  api = stack.owner.api;
  machine = await stack.startDaemon();
});
afterAll(() => stack?.stop());

const attempt = (...args) => machine.cli(args, { cwd: machine.home });

async function retinue(...args) {
  const result = await attempt(...args);
  expect(result).toMatchObject({ exitCode: 0 });
  return result;
}

const json = async (...args) => (await retinue(...args)).json();
const file = (name, content) => (writeFileSync(join(machine.home, name), content), `./${name}`);
const create = (name, ...flags) => json('agent', 'create', '--name', name, '--runtime-id', 'claude', ...flags);

describe('agents from the command line', () => {
  it('are created, given a library server, copied, and cleared field by field', async () => {
    const starters = [{ label: 'Check a page', prompt: 'Check the page that I name.' }];
    const flags = [
      '--description',
      'Checks pages',
      '--instructions',
      'Read first.',
      '--model',
      'opus',
      '--custom-args',
      '["--bare"]',
    ];
    const agent = await create('Page Checker', ...flags, '--conversation-starters', JSON.stringify(starters));
    expect(agent).toMatchObject({
      runtime_id: machine.runtime.id,
      instructions: 'Read first.',
      conversation_starters: starters,
    });

    const server = await json(
      'workspace',
      'mcp',
      'add',
      'tracker',
      '--server-config-file',
      file('tracker.json', '{"url": "https://mcp.example.com/mcp"}'),
    );
    expect((await retinue('agent', 'mcp', 'add', agent.id, server.id)).stdout).toMatch(/tracker +http +true/);
    expect(await json('workspace', 'mcp', 'list')).toMatchObject([{ name: 'tracker', transport: 'http' }]);
    expect((await retinue('workspace', 'mcp', 'list', '--output', 'table')).stdout).toContain('Used by 1 agent');
    expect(await json('agent', 'copy', agent.id)).toMatchObject({
      name: 'Page Checker (copy)',
      conversation_starters: starters,
    });
    expect(await attempt('agent', 'copy', agent.id, '--conversation-starters', '[]')).toMatchObject({ exitCode: 1 });

    const cleared = await json(
      'agent',
      'update',
      'page checker',
      '--conversation-starters',
      '[]',
      '--model',
      '',
      '--custom-args',
      '[]',
      '--mcp-config',
      'null',
    );
    expect(cleared).toMatchObject({
      conversation_starters: [],
      model: '',
      custom_args: [],
      description: 'Checks pages',
    });
    expect((await retinue('agent', 'diff', agent.id.slice(0, 8), '1', '--output', 'table')).stdout).toContain(
      '-opus\n',
    );
    expect(await json('agent', 'rollback', agent.id, '1')).toMatchObject({ model: 'opus' });
  });

  it('take Access in either spelling, and say what sharing secrets means', async () => {
    const member = await stack.addPerson();
    const { id } = await create('Shared', '--custom-env', '{"KEY": "value"}');
    const share = (...flags) => retinue('agent', 'update', id, ...flags);

    const everyone = await share('--visibility', 'workspace');
    expect([everyone.json().visibility, everyone.stderr]).toEqual([
      'workspace',
      expect.stringContaining('can have it disclose'),
    ]);
    expect(
      (await share('--permission-mode', 'public_to', '--public-to-member', member.email)).json().invocation_targets,
    ).toEqual([{ target_type: 'member', target_id: member.id }]);
    expect((await share('--permission-mode', 'private', '--visibility', 'workspace')).json()).toMatchObject({
      permission_mode: 'private',
    });
    expect(await attempt('agent', 'update', id, '--permission-mode', 'public_to')).toMatchObject({ exitCode: 5 });
  });

  it('take variables from JSON or a .env file as people save it, and never quote a bad one', async () => {
    const { id } = await create('With variables');
    await retinue(
      'agent',
      'env',
      'set',
      id,
      '--from-dotenv',
      file('.env', '\uFEFF# keys\r\nexport KEY="a b" # note\r\nEMPTY=\r\n'),
    );
    expect(await json('agent', 'env', 'get', id)).toEqual({ agent_id: id, custom_env: { KEY: 'a b', EMPTY: '' } });

    const set = (input, ...flags) =>
      machine.cli(['agent', 'env', 'set', id, '--custom-env-stdin', ...flags], { input });
    expect(await set('{"KEY": s3cret}')).toMatchObject({
      exitCode: 1,
      stderr: 'Error: --custom-env is not valid JSON.',
    });
    expect(await set('\n')).toMatchObject({ exitCode: 1, stderr: 'Error: --custom-env is empty.' });
    expect(await set('{}', '--custom-env', '{}')).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('only one of'),
    });
    expect(await json('agent', 'get', id)).toMatchObject({ custom_env_key_count: 2 });
  });

  it('keep text that looks like a flag, and lose nothing to a second reader of standard input', async () => {
    await stack.startDaemon({ owner: await stack.addPerson() });
    const { id, runtime_id } = await create('Careful', '--instructions', '-Verify every claim');
    const twice = await machine.cli(['agent', 'update', id, '--instructions-stdin', '--mcp-config-stdin'], {
      input: 'null',
    });

    expect([runtime_id, twice.stderr]).toEqual([machine.runtime.id, 'Error: Only one option can read standard input.']);
    expect(await json('agent', 'get', id)).toMatchObject({ instructions: '-Verify every claim' });
    for (const mistake of [
      ['update', id, '--custom-env={"K":"s3cret"}'],
      ['env', 'set', id, '--custom-env-file', '{"K":"s3cret"}'],
      ['env', 'set', id, '{"K":"s3cret"}'],
    ]) {
      const { exitCode, stderr } = await attempt('agent', ...mistake);
      expect([exitCode, stderr.includes('s3cret')]).toEqual([1, false]);
    }
  });

  it('take skills by name', async () => {
    await create('Skilled');
    for (const name of ['one', 'two']) await retinue('skill', 'create', '--name', name, '--content', 'Do it.');
    await retinue('agent', 'skills', 'set', 'Skilled', '--skill-ids', 'one');
    await retinue('agent', 'skills', 'add', 'Skilled', '--skill-ids', 'two');
    expect(await json('agent', 'skills', 'disable', 'Skilled', 'one')).toMatchObject([
      { name: 'one', enabled: false },
      { name: 'two', enabled: true },
    ]);

    expect(await attempt('skill', 'delete', 'two')).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('--yes'),
    });
    await retinue('skill', 'delete', 'two', '--yes');
    expect(await json('agent', 'skills', 'list', 'Skilled', '--output', 'json')).toMatchObject([{ name: 'one' }]);
  });

  it('are run and followed, with exit 1 unless the run completed, and cannot steer the terminal', async () => {
    const { id } = await create('Runner \u202e');
    const steps = [
      { stream: ['Look', 'ing.\u001b]0;title\u0007'] },
      { call: 'Read', input: { path: 'a' }, output: 'text' },
    ];
    expect((await retinue('agent', 'run', id, '--prompt', script(...steps), '--follow')).stdout).toBe(
      'Looking.\uFFFD]0;title\uFFFD\n→ Read {"path":"a"}\n  ← text',
    );
    expect((await retinue('agent', 'list')).stdout).toContain('Runner \uFFFD');

    const failed = await attempt(
      'agent',
      'run',
      id,
      '--prompt',
      script({ say: '1' }, { say: '2' }, { exit: 1 }),
      '--wait',
    );
    expect([failed.exitCode, failed.json().status]).toEqual([1, 'failed']);
    expect(await json('task', 'messages', failed.json().id, '--since', '1')).toMatchObject([{ seq: 2, content: '2' }]);
    expect(await json('task', 'list', '--agent', id, '--status', 'failed', '--output', 'json')).toMatchObject([
      { id: failed.json().id },
    ]);
  });
});

describe('the command line', () => {
  it.each([
    [1, ['agent', 'frobnicate']],
    [1, ['agent', 'create', '--name', 'No runtime']],
    [2, ['--server-url', 'http://127.0.0.1:1', 'login', '--token', 'rtp_any']],
    [3, ['login', '--token', 'rtp_unknown']],
    [4, ['agent', 'get', 'nobody']],
    [5, ['agent', 'create', '--name', 'Too busy', '--runtime-id', 'claude', '--max-concurrent-tasks', '51']],
  ])('exits %i for %j, with nothing on standard output', async (exitCode, args) => {
    expect(await attempt(...args)).toMatchObject({ exitCode, stdout: '', stderr: expect.stringMatching(/^error: /i) });
  });

  it('prefers a flag to the environment, and that to the profile', async () => {
    const [first, second] = [
      await api.createWorkspace({ name: 'First' }),
      await api.createWorkspace({ name: 'Second' }),
    ];
    const slug = async (args, env) => (await machine.cli([...args, 'workspace', 'get'], { env })).json().slug;
    const env = { RETINUE_WORKSPACE_ID: first.slug };

    expect([await slug([]), await slug([], env), await slug(['--workspace-id', second.id.slice(0, 8)], env)]).toEqual([
      (await api.getWorkspace({})).slug,
      'first',
      'second',
    ]);
  });

  it('sends the saved token to no other server, and no token over plain HTTP beyond loopback', async () => {
    expect(await attempt('--server-url', stack.url.replace('127.0.0.1', 'localhost'), 'agent', 'list')).toMatchObject({
      exitCode: 3,
    });
    const { stderr } = await attempt('--server-url', 'http://retinue.invalid', 'login', '--token', stack.owner.token);
    expect(stderr).toContain('Refusing to send credentials');

    const laptop = stack.addMachine();
    await laptop.cli(['config', 'set', 'server_url', 'http://127.0.0.1:1']);
    expect(laptop.profile.config()).toEqual({ server_url: 'http://127.0.0.1:1' });
  });

  it('saves settings, and never shows the token', async () => {
    await retinue('config', 'set', 'agent_timeout', '2h');
    const { stdout } = await retinue('config', 'show');
    expect([JSON.parse(stdout).agent_timeout, stdout.includes(stack.owner.token)]).toEqual(['2h', false]);
    expect(await attempt('config', 'set', 'agent_timeout', 'soon')).toMatchObject({ exitCode: 1 });
  });

  it('starts, reports on and stops a daemon in the background', async () => {
    const laptop = stack.addMachine();
    const daemon = (...args) => laptop.cli(['daemon', ...args]);
    expect(await daemon('start', '--max-concurrent-tasks', 'many')).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('MAX_CONCURRENT_TASKS must be an integer'),
    });
    expect(await daemon('start', '--max-concurrent-tasks', '3')).toMatchObject({ exitCode: 0 });

    expect(await daemon('restart', '--heartbeat-interval', '0')).toMatchObject({ exitCode: 1 });
    expect((await daemon('status', '--output', 'json')).json()).toMatchObject({
      status: 'running',
      connected: true,
      max_concurrent_tasks: 3,
    });
    expect(await daemon('start')).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('already running') });
    const probe = async (path) =>
      (await fetch(`http://127.0.0.1:${laptop.profile.daemonProcess.running().port}${path}`)).text();
    expect([await probe('/readyz'), await probe('/metrics')]).toEqual([
      'ready\n',
      expect.stringContaining('retinue_daemon_runs_active 0'),
    ]);
    await daemon('stop');
    expect((await daemon('logs', '-n', '1')).json()).toMatchObject({ msg: 'stopped' });
    expect((await daemon('status', '--output', 'json')).json()).toEqual({ status: 'stopped' });
  });

  it("holds none of the servers' code", () => {
    const loadedAtStart = (path) => {
      const imports = [...readFileSync(path, 'utf8').matchAll(/\b(?:from|import)\s*"(\.\/[^"]+)"/g)].map(([, chunk]) =>
        join(path, '..', chunk),
      );
      return [...JSON.parse(readFileSync(`${path}.map`, 'utf8')).sources, ...imports.flatMap(loadedAtStart)];
    };
    const sources = loadedAtStart(built('cli')).join('\n');

    expect(sources).toContain('libs/client/src/client.ts');
    expect(sources).not.toMatch(/nestjs|typeorm|class-validator|bullmq|node_modules\/nats|services\/(?!cli)/);
  });
});

describe('a command', () => {
  it('gives no token to a server that only a link names', async () => {
    const offered = [];
    const stranger = createServer((request, response) => {
      offered.push(request.headers.authorization);
      response.writeHead(500).end();
    });
    const link = `${await listenOnLoopback(stranger)}/join#code`;
    await machine.cli(['join', link], { env: { RETINUE_TOKEN: stack.owner.token }, input: '' });
    stranger.close();

    expect(offered).toEqual([undefined]);
  });

  it("links to the console's own address for a sign-in, where that differs", async () => {
    const options = ['--server-url', stack.url, '--app-url', 'https://console.example.com'];
    const setup = stack.addMachine({ owner: {} }).launch(['setup', 'self-host', ...options]);
    const link = await setup.prints(/(\S+\/cli)#/);
    await setup.stop();

    expect(link).toBe('https://console.example.com/cli');
  });

  it('has the doctor repeat what a failing server says', async () => {
    const failing = createServer((_, response) => response.writeHead(500).end());
    const { stdout } = await machine.cli(['doctor', '--server-url', await listenOnLoopback(failing)]);
    failing.close();

    expect(stdout).toMatch(/^FAIL +server .*500/);
  });

  it('fails when its output cannot be written', async () => {
    const full = openSync('/dev/full', 'w');
    const { exitCode, stderr } = await machine.cli(['audit', 'export'], { stdio: ['ignore', full, 'pipe'] });
    closeSync(full);

    expect([exitCode, stderr]).toEqual([1, expect.stringContaining('ENOSPC')]);
  });

  it.each(['.', '..'])('does not let "%s" choose its route', async (task_id) => {
    await expect(stack.owner.api.getTask({ task_id })).rejects.toThrow('must not be "." or ".."');
  });
});
