import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { allPages } from '@retinue/client';
import { downlinkSubject, LINK_PROTOCOL, newEvent, uplinkSubject, VERSION } from '@retinue/contracts';
import { ended, reached, refusal, run, script, Stack, start, transcript, until } from '@retinue/testing';
import { parse as parseYaml } from 'yaml';
import { startCollector } from './collector.js';

let collector, stack, api, machine, agent, nats, metricsUrl;

beforeAll(async () => {
  collector = await startCollector();
  const tracing = {
    OTEL_EXPORTER_OTLP_ENDPOINT: collector.url,
    OTEL_EXPORTER_OTLP_HEADERS: 'x-tenant=blue',
    OTEL_RESOURCE_ATTRIBUTES: 'deployment.environment.name=test',
    OTEL_BSP_SCHEDULE_DELAY: '20',
  };
  stack = await Stack.start({ env: { ...tracing, RETINUE_TRANSCRIPT_RETENTION: '30d' } });
  api = stack.owner.api;
  machine = await stack.startDaemon({ env: tracing });
  agent = await stack.addAgent(machine, { max_concurrent_tasks: 1, custom_env: { API_KEY: 'secret8Hq2Zr5Tn' } });
  nats = await stack.nats();
  metricsUrl = `http://127.0.0.1:${/"probe_port":(\d+)/.exec(readFileSync(stack.host.profile.path('server', 'retinue.log'), 'utf8'))[1]}/metrics`;
});
afterAll(async () => {
  await stack?.stop();
  collector?.stop();
});

const scrape = async () => (await fetch(metricsUrl)).text();
async function metric(series) {
  const line = (await scrape()).split('\n').find((candidate) => candidate.startsWith(`${series} `));
  return line && Number(line.slice(series.length));
}
const admin = (...args) => stack.host.cli(['admin', ...args]);

describe('a trace', () => {
  const RUN_SPANS = ['wait in queue', 'pick up and dispatch', 'run', 'end task'];
  const spanOf = (task, name) =>
    collector.spans.find((span) => span.name === name && span.attributes['retinue.task.id'] === task.id);
  const parentOf = ({ parentSpanId }) => collector.spans.find(({ spanId }) => spanId === parentSpanId);
  const ancestry = (span) => (span ? [...ancestry(parentOf(span)), span.name] : []);
  const exported = (task) =>
    until(
      'the spans',
      () => RUN_SPANS.every((name) => ancestry(spanOf(task, name))[0] === 'gateway runAgent') && spanOf(task, 'run'),
    );

  it("follows a run from the caller's request to the daemon and back, with no prompt or secret", async () => {
    const [traceId, callerSpan] = ['4bf92f3577b34da6a3ce929d0e0e4736', '00f067aa0ba902b7'];
    const response = await fetch(`${stack.url}/api/v1/workspaces/${agent.workspace_id}/agents/${agent.id}/runs`, {
      method: 'POST',
      headers: {
        authorization: `Bearer ${stack.owner.token}`,
        'content-type': 'application/json',
        traceparent: `00-${traceId}-${callerSpan}-01`,
      },
      body: JSON.stringify({ prompt: script({ shell: 'env' }, { say: 'prompt3Wd7Kc1Xv' }) }),
    });
    const task = await response.json();
    const onDaemon = await exported(task);

    const request = ['gateway runAgent', 'run-scheduler runAgent'];
    expect(RUN_SPANS.map((name) => ancestry(spanOf(task, name)))).toEqual([
      [...request, 'wait in queue'],
      [...request, 'pick up and dispatch'],
      [...request, 'pick up and dispatch', 'run'],
      [...request, 'end task'],
    ]);
    expect(onDaemon).toMatchObject({
      traceId,
      resource: { 'service.name': 'retinue-daemon', 'deployment.environment.name': 'test' },
      attributes: { 'retinue.tool': 'claude', 'retinue.task.status': 'completed' },
    });
    expect(collector.spans.find(({ parentSpanId }) => parentSpanId === callerSpan).name).toBe('gateway runAgent');
    expect(collector.headers['x-tenant']).toBe('blue');
    for (const hidden of ['prompt3Wd7Kc1Xv', 'secret8Hq2Zr5Tn', stack.owner.token])
      expect(collector.received).not.toContain(hidden);
  });

  it("is each turn's own, and costs a conversation no warm process", async () => {
    const turn = async () =>
      ended(api, await api.runAgent({ agent_id: agent.id, conversation: 'one', prompt: script({ stay: true }) }));
    const [first, second] = [await turn(), await turn()];

    expect([first.receipt.warm, second.receipt.warm]).toEqual([false, true]);
    expect((await exported(second)).traceId).not.toBe((await exported(first)).traceId);
  });

  it('stays with its own task when that waits behind another, and marks a failure by its code alone', async () => {
    const gate = stack.standIns.gate();
    const first = await start(api, agent, gate);
    const second = await start(api, agent, { result: 'failure6Pm4Ja9Ls', is_error: true });
    gate.open();
    const [passed, failed] = [await exported(first), await exported(second)];

    expect(failed.traceId).not.toBe(passed.traceId);
    expect([passed.status.code, failed.status.code]).toEqual([0, 2]);
    expect(spanOf(second, 'end task').attributes['error.type']).toBe((await ended(api, second)).failure_reason);
    expect(collector.received).not.toContain('failure6Pm4Ja9Ls');
  });
});

describe('metrics', () => {
  it('count the queued and running tasks as they are at the scrape', async () => {
    const gate = stack.standIns.gate();
    const tasks = [await start(api, agent, gate), await start(api, agent), await start(api, agent)];
    await reached(api, tasks[0], 'running');
    await stack.sql(`UPDATE run_scheduler.tasks SET created_at = now() - interval '1 hour' WHERE id = $1`, [
      tasks[1].id,
    ]);

    expect(await metric('retinue_queue_depth{runtime="online"}')).toBe(2);
    expect(await metric('retinue_queue_depth{runtime="offline"}')).toBe(0);
    expect(await metric('retinue_queue_oldest_seconds{runtime="online"}')).toBeGreaterThanOrEqual(3600);
    expect(await metric('retinue_tasks_in_flight{status="running"}')).toBe(1);
    for (const task of tasks.toReversed()) await api.cancelTask({ task_id: task.id });
    expect(await metric('retinue_queue_depth{runtime="online"}')).toBe(0);
  });

  it('show an event that cannot leave its outbox, and leave out only what cannot be measured', async () => {
    await stack.sql(`INSERT INTO collab.outbox (id, event, created_at) VALUES ($1, '{}', now() - interval '1 hour')`, [
      randomUUID(),
    ]);
    expect(await metric('retinue_outbox_lag_seconds{service="collab"}')).toBeGreaterThanOrEqual(3600);

    await stack.sql('DELETE FROM collab.outbox; ALTER TABLE collab.outbox RENAME TO away');
    expect(await metric('retinue_outbox_lag_seconds{service="collab"}')).toBeUndefined();
    expect(await metric('retinue_machines{status="online"}')).toBe(1);
    await stack.sql('ALTER TABLE collab.away RENAME TO outbox');
  });

  it('include every series and label that the dashboard and the alerts name, and the docs explain each alert', async () => {
    const { rules } = parseYaml(readFileSync('deploy/monitoring/alerts.yml', 'utf8')).groups[0];
    const { panels } = JSON.parse(readFileSync('deploy/monitoring/dashboard.json', 'utf8'));
    const queries = [...rules, ...panels.flatMap(({ targets = [] }) => targets)].map(({ expr }) => expr);
    const served = (await scrape()).split('\n');
    const servedLabels = new Set(['job', 'instance', ...served.join().match(/\w+(?==")/g)]);
    const isServed = (name, matchers) =>
      served.some((line) => line.split(/[{ ]/)[0] === name && matchers.every((matcher) => line.includes(matcher)));

    const selectors = queries.flatMap((query) => [
      ...query.matchAll(/\b((?:retinue|process|nodejs)_\w+)(\{[^}]*\})?/g),
    ]);
    const unserved = selectors.filter(([, name, labels = '']) => !isServed(name, labels.match(/\w+="[^"]*"/g) ?? []));
    const groupings = queries.flatMap((query) =>
      [...query.matchAll(/by \(([^)]*)\)/g)].flatMap(([, labels]) => labels.split(', ')),
    );

    expect(selectors.length).toBeGreaterThan(20);
    expect(unserved.map(([selector]) => selector)).toEqual([]);
    expect(groupings.filter((label) => !servedLabels.has(label))).toEqual([]);
    const page = readFileSync('docs/operating.md', 'utf8');
    expect(rules.map(({ alert }) => alert).filter((name) => !page.includes(`\`${name}\``))).toEqual([]);
  });
});

describe('parked events', () => {
  const parkedCount = () => metric('retinue_events_parked{consumer="audit"}');

  it('are listed with their cause, replayed to their consumer alone once it is mended, or discarded', async () => {
    await stack.sql(`ALTER TABLE audit.records ADD CONSTRAINT no_repositories CHECK (action <> 'repository.added')`);
    const details = { repository_id: randomUUID(), url: 'https://example.com/a.git' };
    const events = [1, 2].map(() => newEvent('repository.added', { workspace_id: agent.workspace_id }, details));
    for (const event of events)
      await nats.jetstream().publish('events.settings.repository.added', JSON.stringify(event));
    await until('both to be parked', async () => (await parkedCount()) === 2);

    const [kept, dropped] = (await admin('parked', 'list', '--output', 'json')).json();
    expect(kept).toMatchObject({ consumer: 'audit', error: expect.stringContaining('no_repositories') });
    expect(events).toContainEqual(kept.event);
    expect(await admin('parked', 'replay', String(kept.number))).toMatchObject({
      exitCode: 1,
      stderr: expect.stringMatching(/stays parked.*no_repositories/),
    });
    expect(await admin('parked', 'discard', '--yes', String(kept.number), '999')).toMatchObject({ exitCode: 4 });
    expect(await admin('parked', 'discard', '--all')).toMatchObject({ stderr: expect.stringContaining('--yes') });
    expect(await admin('parked', 'discard', '--yes', String(dropped.number))).toMatchObject({ exitCode: 0 });
    expect((await admin('parked', 'show', String(kept.number))).json()).toEqual(kept);

    await stack.sql('ALTER TABLE audit.records DROP CONSTRAINT no_repositories');
    const heardOn = [];
    const listener = nats.subscribe('>', {
      callback(_, message) {
        if (message.string() === JSON.stringify(kept.event)) heardOn.push(message.subject);
      },
    });
    await nats.flush();
    expect(await admin('parked', 'replay', '--all', '--consumer', 'audit')).toMatchObject({ exitCode: 0 });
    await listener.drain();

    expect(heardOn).toEqual(['rpc.audit.replayEvent']);
    expect((await api.listAudit({ action: 'repository.added' })).items.map(({ id }) => id)).toEqual([kept.event.id]);
    expect(await parkedCount()).toBe(0);
  });
});

describe('transcript retention', () => {
  it('deletes only what is past it, keeps the task, and tells every reader', async () => {
    const [old, recent] = [await run(api, agent, { say: 'old' }), await run(api, agent, { say: 'recent' })];
    await stack.sql(
      `UPDATE run_scheduler.tasks SET completed_at = now() - interval '1 day' * CASE id WHEN $1 THEN 31 ELSE 29 END WHERE id IN ($1, $2)`,
      [old.id, recent.id],
    );
    await until('the expiry', async () => (await api.getTask({ task_id: old.id })).transcript_expired_at);

    expect(await stack.sql('SELECT FROM run_scheduler.messages WHERE task_id = $1', [old.id])).toEqual([]);
    expect(await transcript(api, recent)).toEqual(recent.messages);
    expect(await refusal(transcript(api, old))).toBe('transcript_expired');
    expect(await ended(api, old)).toMatchObject({ status: 'completed', result: old.result });
    expect(await machine.cli(['task', 'messages', old.id, '--follow'])).toMatchObject({
      stdout: '',
      stderr: expect.stringContaining('has expired'),
    });
  });
});

describe('a daemon of another version', () => {
  it('is served at protocol 2, and otherwise told what to upgrade, as its runtime is', async () => {
    const { id } = await api.enrolMachine({ daemon_id: randomUUID(), name: 'other' });
    const syncs = nats.subscribe(downlinkSubject(id, 'sync'))[Symbol.asyncIterator]();
    const firstRelease = {
      boot_id: randomUUID(),
      connection: 'other',
      sent_at: 1,
      heartbeat_ms: 3_600_000,
      accepting: true,
      device_info: 'other',
      max_concurrent_tasks: 1,
      tools: [{ provider: 'claude', host: 'other', metadata: { isolation: 'none' } }],
      held: [],
    };
    async function greet(status) {
      nats.publish(uplinkSubject(id, 'status'), JSON.stringify({ ...firstRelease, ...status }));
      const { refusal: told } = (await syncs.next()).value.json();
      const runtime = (await allPages(api.listRuntimes)).find(({ machine_id }) => machine_id === id);
      expect(runtime.metadata.problem).toBe(told);
      return [runtime.status, told];
    }

    expect(await greet({ protocol: 2, version: '0.2.0' })).toEqual(['online', undefined]);
    expect(await greet({ protocol: 1 })).toEqual([
      'offline',
      expect.stringContaining('Upgrade Retinue on this machine'),
    ]);
    expect(await greet({ protocol: LINK_PROTOCOL + 1, novelty: true })).toEqual([
      'offline',
      expect.stringContaining('Upgrade the server'),
    ]);
    expect(await greet({ protocol: 2, version: '0.2.0' })).toEqual(['online', undefined]);
    expect(machine.runtime.daemon_version).toBe(VERSION);
  });
});
