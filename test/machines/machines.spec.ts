import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { credentialsAuthenticator } from '@retinue/bus/accounts';
import { allPages } from '@retinue/client';
import { findRuntime } from '@retinue/contracts';
import { isRoot } from '@retinue/processes';
import { ended, outcome, reached, run, sharedStack, start, until } from '@retinue/testing';
import { connect } from 'nats.ws';
import { WebSocket } from 'ws';

globalThis.WebSocket = WebSocket;

let stack, api, standIns, machine, agent;

beforeAll(async () => {
  stack = await sharedStack();
  ({ standIns } = stack);
  api = stack.owner.api;
  machine = await stack.startDaemon({
    env: {
      DATABASE_URL: 'postgres://daemon-only',
      RETINUE_TOKEN: stack.owner.token,
      LANG: 'C.UTF-8',
      EXTRA_ONE: 'passed',
      RETINUE_DAEMON_PASS_ENV: 'STAND_IN_JOURNAL,EXTRA_*,RETINUE_*',
    },
  });
  agent = await stack.addAgent(machine);
});
afterAll(() => stack?.stop());

const dial = (credentials) =>
  connect({
    servers: `${stack.url.replace('http', 'ws')}/daemon`,
    authenticator: credentialsAuthenticator(credentials),
    reconnect: false,
  });
const runtimesOf = async ({ machine_id }) =>
  (await allPages(api.listRuntimes)).filter((runtime) => runtime.machine_id === machine_id);

describe("a machine's credential", () => {
  it('outlives a repeat of its enrolment under the same idempotency key', async () => {
    const { token: join_token } = await api.createJoinToken({ name: 'repeated' });
    const input = { daemon_id: 'repeated', name: 'repeated', idempotency_key: 'once' };
    for (const enrol of [() => api.enrolMachine(input), () => api.enrolCloudMachine({ ...input, join_token })]) {
      const { id, credentials } = await enrol();
      await expect(enrol()).rejects.toMatchObject({ code: 'already_created', message: expect.stringContaining(id) });
      await (await dial(credentials)).close();
    }
  });
  it("can neither read another's dispatches nor report on its tasks", async () => {
    const { id, credentials } = await api.enrolMachine({ daemon_id: 'other', name: 'other' });
    const other = await dial(credentials);
    const victim = machine.runtime.machine_id;
    const refusals = [];
    void (async () => {
      for await (const { permissionContext } of other.status())
        if (permissionContext) refusals.push(permissionContext.subject);
    })();
    const overheard = [];
    const forbidden = [`dispatch.${victim}.>`, 'dispatch.*.run', '>', '_INBOX.>'];
    for (const subject of forbidden)
      other.subscribe(subject, { callback: (error, message) => error ?? overheard.push(message.subject) });
    const acks = other.subscribe(`dispatch.${id}.ack`)[Symbol.asyncIterator]();

    const gate = standIns.gate();
    const task = await start(api, agent, gate, { say: 'genuine' });
    await reached(api, task, 'running');
    const toVictim = (await stack.nats()).subscribe(`dispatch.${victim}.cancel`);
    const records = Array(5).fill({ message: { type: 'text', content: 'forged' } });
    const forged = JSON.stringify({
      task_id: task.id,
      offset: 0,
      records: [...records, { ended: { status: 'completed', result: 'forged' } }],
    });
    const unspeakable = [
      `machine.${victim}.report`,
      `dispatch.${victim}.cancel`,
      'query.agent-config.configureRun',
      'events.settings.x',
    ];
    for (const subject of unspeakable) other.publish(subject, forged);
    other.publish(`machine.${id}.report`, forged, { reply: `dispatch.${victim}.cancel` });

    expect((await acks.next()).value.json()).toEqual({ task_id: task.id, stored: 0, closed: true });
    await until('every refusal', () => refusals.length === 8);
    expect(refusals).toEqual([...forbidden, ...unspeakable]);
    gate.open();
    expect(await outcome(api, task)).toMatchObject({ status: 'completed', result: 'done', text: 'genuine' });
    expect([overheard.length, toVictim.getReceived()]).toEqual([0, 0]);
    await other.close();
  });

  it('is cut off when revoked, and its runs are cancelled', async () => {
    const doomed = await stack.startDaemon();
    const task = await start(api, await stack.addAgent(doomed), { hang: true });
    await reached(api, task, 'running');
    const { credentials, machine_id } = doomed.profile.enrolment();
    await expect((await stack.addPerson()).api.revokeMachine({ machine_id })).rejects.toMatchObject({
      code: 'forbidden',
    });
    await api.revokeMachine({ machine_id });

    await expect(dial(credentials)).rejects.toThrow(/Authorization/);
    expect(await ended(api, task)).toMatchObject({ status: 'cancelled' });
    expect((await doomed.daemon.exited).exitCode).toBe(1);
    expect(doomed.daemon.output).toContain('revoked or replaced');
  });
});

describe('presence', () => {
  it('lets an agent be made on a runtime that is away only for a moment', async () => {
    const setOfflineSince = (time) =>
      stack.sql(`UPDATE run_scheduler.runtimes SET offline_since = ${time} WHERE id = $1`, [machine.runtime.id]);
    // In the future, so that the moment lasts until the test ends it.
    await setOfflineSince(`now() + interval '1 hour'`);
    const nats = await stack.nats();
    const asked = nats.subscribe(findRuntime.subject, { max: 1 });
    await nats.flush();
    const made = stack.addAgent(machine);
    for await (const _ of asked) await setOfflineSince('NULL');

    expect(await made).toMatchObject({ runtime_id: machine.runtime.id });
  });

  it.each(['SIGTERM', 'SIGKILL'])(
    'shows a daemon offline after %s without waiting for a heartbeat, and reuses its runtime',
    async (signal) => {
      const laptop = await stack.startDaemon({ env: { RETINUE_DAEMON_HEARTBEAT_INTERVAL: '1h' } });
      const { id } = laptop.runtime;
      await laptop.daemon.stop(signal);
      await laptop.untilRuntimeIs('offline', api);
      await expect(stack.addAgent(laptop)).rejects.toMatchObject({ code: 'runtime_offline' });

      await laptop.startDaemon();
      await laptop.untilRuntimeIs('online', api);
      expect(await runtimesOf(laptop.runtime)).toMatchObject([{ id, owner_id: stack.owner.id, visibility: 'private' }]);
    },
  );

  it('shows a silent daemon offline, and sends it nothing until it wakes', async () => {
    const laptop = await stack.startDaemon({ env: { RETINUE_DAEMON_HEARTBEAT_INTERVAL: '500ms' } });
    const sleeper = await stack.addAgent(laptop);
    process.kill(laptop.daemon.pid, 'SIGSTOP');
    await laptop.untilRuntimeIs('offline', api);
    const task = await start(api, sleeper);
    await run(api, agent);
    expect(await api.getTask({ task_id: task.id })).toMatchObject({ status: 'queued', wait_reason: 'runtime_offline' });

    process.kill(laptop.daemon.pid, 'SIGCONT');
    expect(await ended(api, task)).toMatchObject({ status: 'completed' });
  });

  it('stays up with no tool, says how to get one, and finds one that is installed later', async () => {
    const bare = stack.addMachine();
    rmSync(join(bare.env.PATH, 'claude'));
    await bare.startDaemon();
    expect(bare.daemon.output).toContain('npm install -g @anthropic-ai/claude-code');

    bare.installTool('claude', standIns.tool);
    await bare.untilRuntimeIs('online', api);
    expect(bare.runtime.metadata).toMatchObject({ version: '2.1.0', isolation: 'bubblewrap' });
  });

  it('says when a tool does not start, notices when it does, and runs a shim under its own name', async () => {
    const [shim, mended] = [join(standIns.directory, 'shim'), standIns.gate()];
    const lines = [
      '#!/bin/sh',
      `[ -e ${mended.gate} ] || { echo not yet >&2; exit 1; }`,
      `case $0 in */claude) exec ${standIns.tool} "$@";; esac`,
      'exit 126',
    ];
    writeFileSync(shim, lines.join('\n'), { mode: 0o755 });
    const laptop = await stack.startDaemon({ tool: shim });
    expect(laptop.runtime.metadata.problem).toContain('does not start: not yet');

    mended.open();
    await until('the problem to go', async () => !(await runtimesOf(laptop.runtime))[0].metadata.problem);
    expect(await run(api, await stack.addAgent(laptop))).toMatchObject({ status: 'completed' });
  });

  it('registers a runtime in each workspace that the machine is enrolled in', async () => {
    const laptop = await stack.startDaemon();
    const { id } = await api.createWorkspace({ name: 'Another' });
    await laptop.daemon.stop();
    await laptop.startDaemon({ RETINUE_WORKSPACE_ID: id });

    await laptop.untilRuntimeIs('online', stack.client(stack.owner.token, id));
    await laptop.untilRuntimeIs('online', api);
    expect((await api.listRuntimes({ workspace_id: id })).items).toHaveLength(1);
  });
});

describe('a tool', () => {
  it("cannot read Retinue's home, another conversation's files or another run's processes", async () => {
    const gate = standIns.gate();
    const neighbour = await start(api, agent, { shell: 'echo private > note' }, gate);
    const { work_dir } = await reached(api, neighbour, 'running');
    const { home } = machine.profile;
    const task = await run(
      api,
      agent,
      { shell: `cat ${home}/config.json ${home}/daemon/machine.json ${work_dir}/note | grep -c .` },
      { shell: `cat /proc/[0-9]*/environ 2>&- | grep -ac -e ${neighbour.id} -e daemon-only` },
      { shell: 'echo mine > note && echo home > ~/note && cat note ~/note' },
    );
    gate.open();

    expect(task.outputs[0].match(/No such file/g)).toHaveLength(3);
    expect(task.outputs.slice(1)).toEqual(['0\n', 'mine\nhome\n']);
  });

  it('inherits only the allow-list, and gets a token of its own', async () => {
    const task = await run(
      api,
      agent,
      { show: 'env' },
      { shell: `[ "$RETINUE_TOKEN" != ${stack.owner.token} ] && echo \${RETINUE_TOKEN%%_*}` },
    );
    const env = JSON.parse(task.outputs[0]);

    expect(env).toMatchObject({
      LANG: 'C.UTF-8',
      EXTRA_ONE: 'passed',
      RETINUE_TASK_ID: task.id,
      RETINUE_AGENT_NAME: agent.name,
      RETINUE_DAEMON_URL: expect.stringMatching(/^http:\/\/127\.0\.0\.1:\d+$/),
    });
    expect(env.DATABASE_URL).toBeUndefined();
    expect(
      Object.keys(env)
        .filter((name) => name.startsWith('RETINUE_'))
        .toSorted(),
    ).toEqual(
      ['AGENT_ID', 'AGENT_NAME', 'DAEMON_URL', 'SERVER_URL', 'TASK_ID', 'TOKEN', 'WORKSPACE_ID'].map(
        (name) => `RETINUE_${name}`,
      ),
    );
    expect(task.outputs[1]).toBe('rtr\n');
  });

  it.each(['auto', 'none'])(
    "never acts as the machine's owner through a subprocess with no environment (isolation %s)",
    async (isolation) => {
      // The owner's profile is copied to where the tool's user can read it, which is how it is without --run-as.
      const home = join(standIns.directory, `signed-in-${isolation}`);
      mkdirSync(home);
      writeFileSync(join(home, 'config.json'), JSON.stringify(machine.profile.config()));
      const env = {
        RETINUE_DAEMON_ISOLATION: isolation,
        RETINUE_WORKSPACES_ROOT: `${standIns.directory}/work-${isolation}`,
      };
      const cleared = `env -i RETINUE_HOME=${home} "$(command -v retinue)"`;
      const task = await run(api, await stack.addAgent(await stack.startDaemon({ env })), {
        shell: `${cleared} agent list; echo "exit $?"`,
      });

      expect(task.outputs[0]).toMatch(/exit [1-9]/);
      expect(task.outputs[0]).not.toContain('NAME');
    },
  );

  it('reads its own task through the CLI, and nothing else', async () => {
    const other = await run(api, agent);
    const attempts = [
      'task get $RETINUE_TASK_ID',
      `task get ${other.id}`,
      `agent env get ${agent.id}`,
      'token create --name x',
      'daemon stop',
      'login --token x',
    ];
    const task = await run(
      api,
      agent,
      ...attempts.map((command) => ({ shell: `retinue ${command} >/dev/null 2>&1; printf $?` })),
    );

    expect(task.outputs).toEqual(['0', '4', '3', '3', '3', '3']);
  });

  it('is refused, with the fix named, where it cannot be isolated', async () => {
    const locked = stack.addMachine();
    const broken = join(standIns.directory, 'broken-bwrap');
    writeFileSync(broken, '#!/bin/sh\necho "No permissions to create a namespace" >&2; exit 1\n', { mode: 0o755 });
    locked.installTool('bwrap', broken);
    await locked.startDaemon();
    await locked.untilRuntimeIs('online', api);
    const task = await run(api, await stack.addAgent(locked));

    expect(locked.runtime.metadata).toMatchObject({
      isolation: 'unavailable',
      problem: expect.stringContaining('--isolation none'),
    });
    expect(task).toMatchObject({ status: 'failed', error: locked.runtime.metadata.problem });
    expect(standIns.starts([task])).toEqual([]);
  });

  it('is never started as root if it refuses that: the runtime names --run-as', async () => {
    const plain = await stack.startDaemon({ env: { RETINUE_DAEMON_RUN_AS: undefined } });
    const task = await run(api, await stack.addAgent(plain));

    expect([task.status, /--run-as/.test(task.error)]).toEqual(isRoot() ? ['failed', true] : ['completed', false]);
    expect(plain.runtime.metadata.problem ?? null).toBe(task.error);
  });
});
