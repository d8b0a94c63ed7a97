import {
  appendFileSync,
  cpSync,
  existsSync,
  readdirSync,
  readFileSync,
  renameSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { credentialsAuthenticator } from '@retinue/bus/accounts';
import { allPages, createClient, nodeTransport } from '@retinue/client';
import { generateKeys } from '@retinue/local-servers';
import { ended, reached, run, Stack, start, TestMachine, transcript, until } from '@retinue/testing';
import { connect } from 'nats.ws';
import pg from 'pg';
import { WebSocket } from 'ws';

Object.assign(globalThis, { WebSocket });

const SECRET = 'secret5Fy1Qb8Dm3';
let stack, machine, agent, finished, running, queued, revoked, enrolledSince, backup, backedUp;
const cleanUps = [];
const at = (name) => join(stack.directory, name);

/** Backs up a system that is running a task, taking writes, and behind with its audit log. */
beforeAll(async () => {
  stack = await Stack.start();
  const { api } = stack.owner;
  machine = await stack.startDaemon();
  agent = await stack.addAgent(machine, { max_concurrent_tasks: 1, custom_env: { API_KEY: SECRET } });
  finished = await run(api, agent, { say: 'before the backup' });
  await api.enrolMachine({ daemon_id: 'known', name: 'known' });
  revoked = await api.enrolMachine({ daemon_id: 'stolen', name: 'stolen' });
  await api.revokeMachine({ machine_id: revoked.id });
  const gate = stack.standIns.gate();
  running = await reached(api, await start(api, agent, gate), 'running');
  queued = await start(api, agent, { say: 'queued' });

  const auditBlocker = new pg.Client(stack.servers.env.RETINUE_DATABASE_URL);
  await auditBlocker.connect();
  await auditBlocker.query('BEGIN; SELECT FROM audit.heads FOR UPDATE');
  await api.createIssue({ title: 'Only in JetStream' });
  await until('the outbox to empty', async () => (await stack.sql('SELECT FROM collab.outbox')).length === 0);

  backup = at('backup');
  const backingUp = stack.host.cli(['admin', 'backup', backup]).then((result) => (backedUp = result));
  await until('the backup', async () => (await api.createIssue({ title: 'Meanwhile' })) && backedUp, 60_000);
  await Promise.all([backingUp, auditBlocker.end()]);
  gate.open();
  await ended(api, queued);
  enrolledSince = await Promise.all(['known', 'new'].map((name) => api.enrolMachine({ daemon_id: name, name })));
  await stack.processes.standalone.stop();
});
afterAll(async () => {
  for (const cleanUp of cleanUps.toReversed()) await cleanUp();
  await stack?.stop();
});

/** On the old address, where the daemon is still dialling. */
async function startUp(computer, env) {
  const up = computer.launch(['up', '--no-daemon', '--port', new URL(stack.url).port], {
    RETINUE_GRPC_PORT: '0',
    ...env,
  });
  cleanUps.push(() => up.stop());
  await up.prints(/ready/);
  const { token, workspaceId } = stack.owner;
  return { up, api: createClient({ serverUrl: stack.url, token, workspaceId, transport: nodeTransport }) };
}

describe('a backup of a running system', () => {
  it('is private, whole, and never written over', async () => {
    expect(backedUp).toMatchObject({ exitCode: 0, stderr: expect.stringContaining('keys directory') });
    const paths = [backup, ...readdirSync(backup, { recursive: true }).map((name) => join(backup, name))];
    expect(paths.filter((path) => statSync(path).mode & 0o077)).toEqual([]);
    expect(readFileSync(join(backup, 'events.jsonl'), 'utf8')).toContain('issue.created');
    expect(await stack.host.cli(['admin', 'backup', backup])).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('is not empty'),
    });
  });

  it('is refused by a database in use, under other keys, and when it is damaged', async () => {
    cpSync(backup, at('damaged'), { recursive: true });
    appendFileSync(at('damaged/database.dump'), 'x');
    cpSync(backup, at('keyless'), { recursive: true, filter: (path) => !path.endsWith('/keys') });
    const { RETINUE_NATS_CREDENTIALS } = await generateKeys();
    const attempts = await Promise.all([
      stack.host.cli(['admin', 'restore', backup]),
      stack.host.cli(['admin', 'restore', backup], { env: { RETINUE_AUDIT_KEY: 'x'.repeat(43) } }),
      stack.host.cli(['admin', 'restore', at('damaged')]),
      stack.host.cli(['admin', 'restore', at('keyless')], { env: { RETINUE_NATS_CREDENTIALS } }),
    ]);

    expect(attempts.map(({ stderr }) => stderr)).toEqual(
      [
        'database is not empty',
        "differ from the backup's: RETINUE_AUDIT_KEY",
        'database.dump is missing or damaged',
        'the account of RETINUE_NATS_CREDENTIALS',
      ].map((cause) => expect.stringContaining(cause)),
    );
    expect(await stack.sql('SELECT id FROM agent_config.agents')).toEqual([{ id: agent.id }]);
  });
});

describe('a restore into an empty "retinue up"', () => {
  let computer, up, api;

  beforeAll(async () => {
    computer = new TestMachine(at('new-host'));
    computer.profile.saveEnrolment({ daemon_id: 'tried-first' });
    writeFileSync(join(backup, 'keys/local.json'), JSON.stringify({ enrolment: { daemon_id: 'backed-up' } }));
    const { exitCode, stderr } = await computer.cli(['admin', 'restore', backup]);
    if (exitCode !== 0) throw new Error(stderr);
    renameSync(computer.profile.path('server', 'secret-keys'), at('own-keys'));
    ({ up, api } = await startUp(computer, {
      RETINUE_SECRET_KEYS_FILE: at('own-keys'),
      RETINUE_AUDIT_KEY: stack.servers.env.RETINUE_AUDIT_KEY,
    }));
  });

  it('is the machine that was backed up, whatever was tried there first', () => {
    expect(computer.profile.enrolment()).toEqual({ daemon_id: 'backed-up' });
  });

  it('gives back agents, secrets and runs', async () => {
    expect(await api.getAgent({ agent_id: agent.id })).toMatchObject({ name: agent.name, revision: agent.revision });
    expect((await api.getAgentEnv({ agent_id: agent.id })).custom_env).toEqual({ API_KEY: SECRET });
    expect(await api.getTask({ task_id: finished.id })).toMatchObject({ status: 'completed', result: finished.result });
    expect(await transcript(api, finished)).toEqual(finished.messages);
  });

  it('has a valid audit chain, with a record of each change that it holds and of no other', async () => {
    await until('the backlog', async () => (await api.listAudit({ action: 'workspace.restored' })).items.length > 0);
    const issues = (await allPages(api.listIssues)).map(({ id }) => id);
    const recorded = await until('every record', async () => {
      const records = await allPages((paging) => api.listAudit({ action: 'issue.created', ...paging }));
      return records.length >= issues.length && records.map(({ details }) => details.issue_id);
    });

    expect(issues.length).toBeGreaterThan(1);
    expect(issues.length).toBeLessThan((await stack.sql('SELECT FROM collab.issues')).length);
    expect(recorded.toSorted()).toEqual(issues.toSorted());
    expect(await api.verifyAudit()).toMatchObject({ valid: true, complete: true });
  });

  it('fails what was unfinished without running it again, and gives the same daemon new work', async () => {
    await machine.untilRuntimeIs('online', api);
    expect(await run(api, agent, { say: 'after' })).toMatchObject({ status: 'completed', text: 'after' });

    for (const task of [running, queued]) {
      const { status, error, retry_task_id } = await ended(api, task);
      expect([status, error, retry_task_id]).toEqual([
        'failed',
        expect.stringContaining('restored from a backup'),
        undefined,
      ]);
    }
    expect(stack.standIns.starts([running, queued])).toEqual([running.id, queued.id]);
  });

  it('keeps a revoked machine out', async () => {
    const options = { servers: `${stack.url.replace('http', 'ws')}/daemon`, reconnect: false };
    await expect(connect({ ...options, authenticator: credentialsAuthenticator(revoked.credentials) })).rejects.toThrow(
      /authoriz/i,
    );
  });

  it('shuts out each credential that was issued since, which nobody could revoke', async () => {
    const options = { servers: `${stack.url.replace('http', 'ws')}/daemon`, reconnect: false };
    for (const { credentials } of enrolledSince) {
      const dial = () => connect({ ...options, authenticator: credentialsAuthenticator(credentials) });
      await (await dial()).closed();
      await expect(dial()).rejects.toThrow(/authoriz/i);
    }
  });

  it('is refused a second time, and can itself be backed up when it is stopped', async () => {
    expect((await computer.cli(['admin', 'restore', backup])).stderr).toContain('is not empty');
    await up.stop();

    const backUp = (env) => computer.cli(['admin', 'backup', at('second')], { env });
    expect((await backUp()).stderr).toContain('last ran with RETINUE_AUDIT_KEY set');
    expect(await backUp({ RETINUE_AUDIT_KEY: stack.servers.env.RETINUE_AUDIT_KEY })).toMatchObject({ exitCode: 0 });
    expect(readFileSync(at('second/keys/secret-keys'), 'utf8')).toBe(readFileSync(at('own-keys'), 'utf8'));
    expect(existsSync(computer.profile.path('server', 'postgres', 'data', 'postmaster.pid'))).toBe(false);
  });
});

describe('a restore into outside stores', () => {
  it('refuses a NATS that has been used, and can keep queued tasks queued', async () => {
    await stack.sql('CREATE DATABASE restored');
    const database = { RETINUE_DATABASE_URL: stack.servers.env.RETINUE_DATABASE_URL.replace(/postgres$/, 'restored') };
    const restore = () => stack.host.cli(['admin', 'restore', backup, '--resume-queued'], { env: database });
    expect((await restore()).stderr).toContain('NATS is not empty');

    const { streams } = await (await stack.nats()).jetstreamManager();
    for (const name of await streams.names().next()) await streams.delete(name);
    await machine.daemon.stop();
    expect(await restore()).toMatchObject({ exitCode: 0 });
    await Promise.all([stack.up(database), machine.startDaemon()]);

    const { api } = stack.owner;
    expect([(await ended(api, running)).status, (await ended(api, queued)).status]).toEqual(['failed', 'completed']);
    expect((await api.getAgentEnv({ agent_id: agent.id })).custom_env).toEqual({ API_KEY: SECRET });
    expect(await api.verifyAudit()).toMatchObject({ valid: true, complete: true });
  });
});
