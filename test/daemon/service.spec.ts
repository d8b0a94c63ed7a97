import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ended, Program, reached, run, sharedStack, start, until } from '@retinue/testing';
import which from 'which';
import { launchdAgent } from '../../services/cli/src/unit-files.js';

const AWKWARD = String.raw`Ann's "box" \n 100%h $HOME é;`;
let stack, api;

beforeAll(async () => {
  stack = await sharedStack();
  api = stack.owner.api;
});
afterAll(() => stack?.stop());

it('installs a unit whose daemon has its keys and drains on SIGTERM, and removes it again', async () => {
  const machine = stack.addMachine({ env: { ANTHROPIC_API_KEY: 'key-marker', UNRELATED: 'unrelated-marker' } });
  const calls = join(machine.home, 'calls');
  writeFileSync(join(machine.env.PATH, 'systemctl'), `#!/bin/sh\necho "$*" >> ${calls}\n`, { mode: 0o755 });
  const install = machine.launch([
    'daemon',
    'install',
    '--user',
    '--max-concurrent-tasks',
    '3',
    '--run-memory-mb',
    '900',
  ]);
  await until('the start', () => existsSync(calls) && readFileSync(calls, 'utf8').includes('--user start'));

  // The test stands in for systemd, with nothing but what the unit says.
  const unitPath = await install.prints(/Installed (.*\/\.config\/systemd\/user\/retinue-daemon.*\.service)\./);
  const unit = readFileSync(unitPath, 'utf8');
  const env = Object.fromEntries([...unit.matchAll(/^Environment="(\w+)=(.*)"$/gm)].map((match) => match.slice(1)));
  const daemon = new Program(/^ExecStart=".*?" "(.*)" "(.*)"$/m.exec(unit).slice(1), env);
  expect((await install.exited).exitCode).toBe(0);
  await machine.untilRuntimeIs('online', api);
  expect(machine.runtime.metadata).toMatchObject({ isolation: 'bubblewrap', sandbox: { memory_mb: 900 } });
  const agent = await stack.addAgent(machine);
  expect((await run(api, agent, { shell: 'echo ${ANTHROPIC_API_KEY:+a stand-in}' })).outputs).toEqual(['a stand-in\n']);
  expect(readFileSync(machine.profile.serviceEnvironment, 'utf8')).toContain('key-marker');
  expect(unit + readFileSync(machine.profile.serviceEnvironment, 'utf8')).not.toContain('unrelated-marker');
  expect(unit).not.toContain('key-marker');
  expect(statSync(machine.profile.serviceEnvironment).mode & 0o077).toBe(0);
  expect((await machine.cli(['daemon', 'status', '--output', 'json'])).json().max_concurrent_tasks).toBe(3);
  expect((await machine.cli(['daemon', 'restart', '--device-name', 'x'])).stderr).toContain('installed as a service');

  const gate = stack.standIns.gate();
  const task = await reached(api, await start(api, agent, gate), 'running');
  const exitCode = daemon.stop('SIGTERM');
  await machine.untilRuntimeIs('offline', api);
  gate.open();
  expect([await exitCode, (await ended(api, task)).status]).toEqual([0, 'completed']);

  await machine.cli(['daemon', 'uninstall']);
  expect([unitPath, machine.profile.serviceEnvironment].filter((path) => existsSync(path))).toEqual([]);
  expect(readFileSync(calls, 'utf8')).toMatch(/--user enable retinue-daemon\S*\.service\n[^]*--user disable --now/);
});

it('writes nothing where there is no service manager', async () => {
  const machine = stack.addMachine();
  expect(await machine.cli(['daemon', 'install', '--user'])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('use "retinue daemon start"'),
  });
  expect(existsSync(join(machine.home, '.config'))).toBe(false);
});

const withSystemd = which.sync('systemd-analyze', { nothrow: true }) ? describe : describe.skip;

withSystemd('where systemd is installed', () => {
  it.each(['--user', '--system'])('prints a unit, with %s, that systemd reads as it was meant', async (scope) => {
    const flags = ['--print', scope, '--device-name', AWKWARD, '--drain-timeout', '1h'];
    const path = join(stack.directory, 'retinue-daemon.service');
    writeFileSync(path, (await stack.addMachine().cli(['daemon', 'install', ...flags])).stdout);
    const verify = (env) =>
      spawnSync('systemd-analyze', ['verify', path], { encoding: 'utf8', env: { ...process.env, ...env } });

    // The tests may be run as `nobody`, which systemd advises against.
    expect(verify()).toMatchObject({ status: 0, stderr: expect.not.stringMatching(/retinue-daemon(?!.*user nobody)/) });
    const { stdout: read } = verify({ SYSTEMD_LOG_LEVEL: 'debug' });
    expect(read).toContain(`Environment: RETINUE_DAEMON_DEVICE_NAME=${AWKWARD}\n`);
    expect(read).toContain('TimeoutStopSec: 1h 30s');
  });
});

it("keeps a person's text as text in a launchd agent", () => {
  const text = launchdAgent({
    name: 'retinue-daemon',
    command: ['/a&b/node'],
    env: { NAME: '</string>' },
    stopSeconds: 630,
  });
  expect(text).toContain('<string>/a&#38;b/node</string>');
  expect(text).toContain('<key>NAME</key><string>&#60;/string&#62;</string>');
});
