import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  chmodSync,
  cpSync,
  mkdtempSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createClient, nodeTransport } from '@retinue/client';
import { inspect } from '@retinue/processes';
import { outcome, reached, script, StandIns, start, TestMachine, until } from '@retinue/testing';

let directory, standIns, machine, up;

beforeAll(() => {
  directory = mkdtempSync(join(tmpdir(), 'retinue-'));
  chmodSync(directory, 0o755);
  standIns = new StandIns(join(directory, 'shared'));
  machine = new TestMachine(join(directory, 'home'), {
    STAND_IN_JOURNAL: standIns.journalPath,
    RETINUE_DAEMON_PASS_ENV: 'STAND_IN_JOURNAL',
    RETINUE_DAEMON_ALLOW_PATHS: `${standIns.directory}:rw`,
  });
  machine.installTool('claude', standIns.tool);
});
afterAll(async () => {
  await up?.stop();
  rmSync(directory, { recursive: true, force: true });
});

const retinue = (...args) => machine.cli(args);
const startUp = () => (up = machine.launch(['up', '--port', '0'])).prints(/ready.*link: (\S+)/);
const children = () =>
  ['server/postgres.pid', 'server/redis.pid', 'server/nats.pid', 'daemon/daemon.pid'].map(
    (file) => JSON.parse(readFileSync(machine.profile.path(file), 'utf8')).pid,
  );
const alive = (pids) => pids.filter((pid) => inspect(pid));

describe('retinue up', () => {
  it('ends signed in, with the tools listed as runtimes and a link that works once', async () => {
    const link = await startUp();

    expect(up.output).toContain('Claude Code 2.1.0: online');
    expect((await retinue('runtime', 'list', '--output', 'json')).json()).toMatchObject([
      { provider: 'claude', status: 'online' },
    ]);
    expect(await retinue('doctor')).toMatchObject({ exitCode: 0 });
    expect((await fetch(link)).status).toBe(200);
    expect(await retinue('--profile', 'second', 'login', link)).toMatchObject({ exitCode: 0 });
    expect(await retinue('--profile', 'third', 'login', link)).toMatchObject({ exitCode: 3 });
    for (const file of ['config.json', 'server/secrets.json', 'daemon/machine.json']) {
      expect(statSync(machine.profile.path(file)).mode & 0o077).toBe(0);
    }
  });

  it("keeps Redis in a directory of its own, where it finds no other Redis's dump", () => {
    expect(readlinkSync(`/proc/${children()[1]}/cwd`)).toBe(realpathSync(machine.profile.path('server', 'redis')));
  });

  it('refuses to start twice, or over a sign-in to another server', async () => {
    expect(await retinue('up')).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('already running') });
    expect(await retinue('--profile', 'second', 'up')).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('is signed in to'),
    });
  });

  it('recovers after kill -9, with its data, and ends what was left running', async () => {
    await retinue(
      'agent',
      'create',
      '--name',
      'Survivor',
      '--runtime-id',
      'claude',
      '--custom-env',
      '{"KEY":"kept-value"}',
    );
    const leftovers = children();
    await up.stop('SIGKILL');
    await startUp();

    expect(alive(leftovers)).toEqual([]);
    expect((await retinue('agent', 'env', 'get', 'survivor')).json().custom_env).toEqual({ KEY: 'kept-value' });
    expect((await retinue('agent', 'run', 'Survivor', '--prompt', script(), '--wait')).json()).toMatchObject({
      status: 'completed',
    });
  });

  it('starts each of its servers again when it dies, while a run goes on and another waits', async () => {
    const { server_url, token, workspace_id } = machine.profile.config();
    const api = createClient({ serverUrl: server_url, token, workspaceId: workspace_id, transport: nodeTransport });
    const [runtime] = (await api.listRuntimes({})).items;
    const agent = await api.createAgent({ name: 'Patient', runtime_id: runtime.id, max_concurrent_tasks: 1 });
    const gate = standIns.gate();
    const running = await reached(api, await start(api, agent, gate, { say: 'whole' }), 'running');
    const waiting = await start(api, agent, { say: 'next' });

    for (const [index, name] of ['Postgres', 'Redis', 'NATS'].entries()) {
      process.kill(children()[index], 'SIGKILL');
      await up.prints(new RegExp(`${name} stopped[^]*${name} is running again`));
    }
    await until('the API', () => api.getTask({ task_id: running.id }).catch(() => false));
    gate.open();

    expect(await outcome(api, running)).toMatchObject({ status: 'completed', text: 'whole' });
    expect(await outcome(api, waiting)).toMatchObject({ status: 'completed', text: 'next' });
    expect(standIns.starts([running, waiting])).toEqual([running.id, waiting.id]);
  });

  it('refuses a copy of its home that was made while it ran, and is not stopped by it', async () => {
    const copy = new TestMachine(join(directory, 'copy'));
    // Postgres changes its own files meanwhile.
    const filter = (path) => !path.endsWith('/postgres');
    cpSync(machine.profile.directory, copy.profile.directory, { recursive: true, filter });

    expect(await copy.cli(['up', '--port', '0'])).toMatchObject({
      exitCode: 1,
      stderr: expect.stringMatching(/copied from .* while that Retinue was running/),
    });
    expect(alive(children())).toHaveLength(4);
  });

  it('stops everything on Ctrl-C, though a browser has opened a connection in advance', async () => {
    const unused = connect(Number(new URL(machine.profile.config().server_url).port), '127.0.0.1');
    await once(
      unused.on('error', () => undefined),
      'connect',
    );
    const started = children();
    expect(alive(started)).toHaveLength(4);
    expect(await up.stop('SIGINT')).toBe(0);
    expect(alive(started)).toEqual([]);

    expect(await retinue('agent', 'list')).toMatchObject({ exitCode: 2 });
    const { exitCode, stdout } = await retinue('doctor');
    expect(exitCode).toBe(1);
    expect(stdout).toMatch(/FAIL +server .*retinue up[^]*FAIL +daemon .*retinue daemon start[^]*ok +tool/);
  });

  it("starts after a power loss, though another program has the number in Postgres's lock", async () => {
    const data = machine.profile.path('server', 'postgres', 'data');
    const other = spawn('sleep', ['100'], { uid: statSync(data).uid, cwd: '/' });
    try {
      await once(other, 'spawn');
      writeFileSync(join(data, 'postmaster.pid'), `${other.pid}\n`);
      expect(await startUp()).toContain('/sign-in#');
    } finally {
      other.kill();
    }
  });
});
