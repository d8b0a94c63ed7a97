import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { handlersOf, pendingEventCount } from '@retinue/bus';
import { allPages } from '@retinue/client';
import { eventSubject, newEvent, WEBHOOK_EVENTS } from '@retinue/contracts';
import { outcome, run, script, Stack, until, WebhookReceiver } from '@retinue/testing';
import { Redis } from 'ioredis';
import { Webhook } from 'standardwebhooks';

let stack, api, machine;
let hooks = [];

beforeAll(async () => {
  // Retries after 10 ms, 0.6 s and 3.6 s. 127.0.0.2 stands for an address that is not allowed.
  stack = await Stack.start({
    env: {
      RETINUE_FETCH_ALLOWED_NETWORKS: '127.0.0.1',
      RETINUE_WEBHOOK_FIRST_RETRY: '10ms',
      RETINUE_WEBHOOK_TIMEOUT: '60s',
    },
  });
  ({ api } = stack.owner);
  machine = await stack.startDaemon();
});
afterEach(async () => {
  for (const { receiver } of hooks) receiver.stop();
  for (const { id } of (await api.listWebhooks()).items) await api.deleteWebhook({ webhook_id: id });
  hooks = [];
});
afterAll(() => stack?.stop());

const answering = (status, headers) => (response) => response.writeHead(status, headers).end();
const never = () => undefined;
const verify = (secret, { body, headers }) => new Webhook(secret).verify(body, headers);
const rename = () => api.updateWorkspace({ description: randomUUID() });

async function allEventsHandled() {
  const manager = await (await stack.nats()).jetstreamManager();
  await until('notifier to catch up', async () => (await pendingEventCount(manager, handlersOf('notifier'))) === 0);
}

async function subscribe({ answer, events = ['workspace.updated'], as = api } = {}) {
  const receiver = await WebhookReceiver.start();
  if (answer) receiver.answer = answer;
  const { id, secret } = await as.createWebhook({ url: receiver.url, events });
  const ref = { webhook_id: id };
  const log = (filter) => allPages((paging) => as.listWebhookDeliveries({ ...ref, ...filter, ...paging }));
  const logged = (isWanted) => until('a delivery', async () => (await log()).find(isWanted));
  const ended = (delivery) => logged(({ id, status }) => status !== 'pending' && (!delivery || id === delivery.id));
  hooks.push({ receiver, ref, secret, log, logged, ended });
  return hooks.at(-1);
}

describe('a delivery', () => {
  it('is signed, has the id of its audit record, and goes only to those who chose its type', async () => {
    const [exact, family, other] = [
      await subscribe({ events: ['issue.created'] }),
      await subscribe({ events: ['issue.*'] }),
      await subscribe(),
    ];
    const elsewhere = await subscribe({ events: ['issue.*'], as: (await stack.addOutsider()).api });
    const issue = await api.createIssue({ title: 'A title' });

    const [request] = await exact.receiver.untilReceived(1);
    const record = await until('its record', async () => (await api.listAudit({ action: 'issue.created' })).items[0]);
    expect(exact.secret).toMatch(/^whsec_[A-Za-z0-9+/]{43}=$/);
    expect(request.headers['webhook-id']).toBe(record.id);
    expect(verify(exact.secret, request)).toEqual({
      type: 'issue.created',
      timestamp: record.created_at,
      workspace_id: stack.owner.workspaceId,
      actor: { type: 'user', id: stack.owner.id },
      data: { issue_id: issue.id, number: issue.number, assignee_id: null },
    });
    expect(() => verify(family.secret, request)).toThrow('No matching signature');
    expect(await family.ended()).toMatchObject({
      status: 'delivered',
      payload: JSON.parse(request.body),
      attempts: [{ http_status: 204, error: null }],
    });
    expect([await other.log(), await elsewhere.log()]).toEqual([[], []]);
  });

  it('tells of one-off and issue tasks, and not even of the existence of a chat or a Builder turn', async () => {
    const hook = await subscribe({ events: ['*'] });
    const agent = await stack.addAgent(machine);
    const { id: chat_id } = await api.createChat({ agent_id: agent.id });
    await api.sendChatMessage({ chat_id, content: script({ say: 'Private words.' }) });
    const { id: draft_id } = await api.createDraft({ runtime_id: machine.runtime.id });
    await api.askBuilder({ draft_id, content: script({ say: 'Private words.' }) });
    const oneOff = await run(api, agent, { say: 'Done.' });
    const issue = await api.createIssue({ title: 'Work', assignee_type: 'agent', assignee_id: agent.id });
    const [onIssue] = (await api.listIssueRuns({ issue_id: issue.id })).items;
    await outcome(api, onIssue);
    await api.createAgent({ name: 'Built', runtime_id: machine.runtime.id, draft_id });
    const recorded = async (action) => (await api.listAudit({ action })).items;
    await until(
      'every record',
      async () => (await recorded('task')).length === 8 && (await recorded('agent.created')).length === 2,
    );

    await allEventsHandled();
    const payloads = (await hook.log()).map(({ payload }) => payload);
    const ofTasks = payloads
      .filter(({ type }) => type.startsWith('task.'))
      .map(({ type, data }) => `${type} ${data.task_id} ${data.issue_id}`);
    expect(ofTasks.toSorted()).toEqual(
      ['task.created', 'task.ended']
        .flatMap((type) => [`${type} ${oneOff.id} null`, `${type} ${onIssue.id} ${issue.id}`])
        .toSorted(),
    );
    expect(JSON.stringify(payloads)).not.toMatch(new RegExp([chat_id, draft_id, 'Private words'].join('|')));
  });

  it("names no agent's run, and is not made for a task that might be a chat's", async () => {
    const hook = await subscribe({ events: ['*'] });
    const [agent_id, task_id, issue_id] = [randomUUID(), randomUUID(), randomUUID()];
    const cause = {
      workspace_id: stack.owner.workspaceId,
      actor: { kind: 'run', agent_id, task_id, originator_id: stack.owner.id },
    };
    const events = [
      newEvent('task.created', cause, { task_id, agent_id }),
      newEvent('issue.deleted', cause, { issue_id, number: 9 }),
    ];
    const jetstream = (await stack.nats()).jetstream();
    for (const event of events) await jetstream.publish(eventSubject(event), JSON.stringify(event));

    const { payload } = await hook.logged(({ event_id }) => event_id === events[1].id);
    expect(payload.actor).toEqual({ type: 'agent', id: agent_id });
    expect(JSON.stringify(await hook.log())).not.toContain(task_id);
  });

  it('does not hold up its audit record, and is made once however often its event comes', async () => {
    const hook = await subscribe();
    const record = async () => (await api.listAudit({ action: 'workspace.updated' })).items[0];
    const event = newEvent('workspace.updated', { workspace_id: stack.owner.workspaceId }, { fields: ['name'] });
    const jetstream = (await stack.nats()).jetstream();
    const publish = () => jetstream.publish(eventSubject(event), JSON.stringify(event));
    await stack.sql('ALTER TABLE notifier.deliveries ADD CONSTRAINT unwritable CHECK (false) NOT VALID');
    await publish();
    await until('the failure', () => stack.logs().includes('unwritable'));
    await until('its record', async () => (await record())?.id === event.id);
    await stack.sql('ALTER TABLE notifier.deliveries DROP CONSTRAINT unwritable');

    await hook.ended();
    await publish();
    await allEventsHandled();
    expect(await hook.log()).toMatchObject([{ event_id: event.id }]);
  });

  it('is retried with the same id and body, and follows no redirect', async () => {
    const target = await subscribe({ events: ['skill.*'] });
    const answers = [
      answering(307, { location: target.receiver.url }),
      (response) => response.destroy(),
      answering(200),
    ];
    const hook = await subscribe({ answer: (response) => answers.shift()(response) });
    await rename();

    expect((await hook.ended()).attempts).toMatchObject([
      { http_status: 307, error: expect.stringContaining('Redirects are not followed') },
      { http_status: null, error: expect.stringContaining('The connection failed') },
      { http_status: 200, error: null },
    ]);
    expect(new Set(hook.receiver.received.map(({ headers, body }) => headers['webhook-id'] + body)).size).toBe(1);
    expect(target.receiver.received).toEqual([]);
  });

  it('waits on BullMQ as long as Retry-After asks, with the later ones, until an admin asks for it', async () => {
    const hook = await subscribe({ answer: answering(503, { 'retry-after': '1800' }) });
    const witness = await subscribe();
    await rename();
    const { id, attempts, next_attempt_at } = await hook.logged((delivery) => delivery.attempts.length > 0);
    expect(Date.parse(next_attempt_at) - Date.parse(attempts[0].ended_at)).toBeGreaterThanOrEqual(1_800_000);
    const redis = new Redis(stack.servers.env.RETINUE_REDIS_URL);
    await until('its job', () => redis.zcard('retinue-jobs:notifier:delayed')).finally(() => redis.disconnect());
    await rename();
    await witness.receiver.untilReceived(2);
    expect(hook.receiver.received).toHaveLength(1);

    hook.receiver.answer = answering(204);
    await api.redeliverWebhook({ ...hook.ref, delivery_id: id });
    await until('both', async () => (await hook.log({ status: 'delivered' })).length === 2);
  });

  it('is held up by no other webhook, however many of its requests hang', async () => {
    const [slow, quick] = [await subscribe({ answer: never }), await subscribe()];
    await Promise.all(Array.from({ length: 20 }, rename));

    await Promise.all([quick.receiver.untilReceived(20), slow.receiver.untilReceived(8)]);
    expect(slow.receiver.received).toHaveLength(8);
    const first = await api.listWebhookDeliveries({ ...slow.ref, limit: 15 });
    const rest = await api.listWebhookDeliveries({ ...slow.ref, cursor: first.next_cursor });
    expect(new Set([...first.items, ...rest.items].map(({ id }) => id)).size).toBe(20);
    expect(rest).toMatchObject({ items: { length: 5 }, next_cursor: null });
  });
});

describe('a webhook', () => {
  it('is disabled by a 410, which other webhooks hear of, and can be tested and enabled again', async () => {
    const [hook, watcher] = [
      await subscribe({ answer: answering(410) }),
      await subscribe({ events: ['webhook.disabled', 'workspace.*'] }),
    ];
    await rename();
    const failed = await hook.ended();
    expect(await api.getWebhook(hook.ref)).toMatchObject({ enabled: false, disabled_reason: 'gone' });
    await rename();
    const heard = (await watcher.receiver.untilReceived(3)).map(({ body }) => JSON.parse(body).data);
    expect(heard).toContainEqual(expect.objectContaining({ ...hook.ref, reason: 'gone' }));
    expect(await hook.log()).toMatchObject([{ status: 'failed', attempts: { length: 1 } }]);

    hook.receiver.answer = answering(204);
    expect(await hook.ended(await api.testWebhook(hook.ref))).toMatchObject({
      status: 'delivered',
      event_type: 'webhook.test',
    });
    expect(await api.updateWebhook({ ...hook.ref, enabled: true })).toMatchObject({
      disabled_reason: null,
      failing_since: null,
    });
    await api.redeliverWebhook({ ...hook.ref, delivery_id: failed.id });
    expect(await hook.ended(failed)).toMatchObject({ status: 'delivered', attempts: { length: 2 } });
    expect(hook.receiver.received.at(-1).headers['webhook-id']).toBe(failed.event_id);
  });

  it.each([
    ['is disabled when it took nothing during all retries', 500, 'failing'],
    ['stays enabled when it took something else meanwhile', 204, null],
  ])('%s', async (_, testStatus, disabled_reason) => {
    const hook = await subscribe({ answer: answering(503, { 'retry-after': '1800' }) });
    await rename();
    const delivery = await hook.logged(({ attempts }) => attempts.length > 0);
    hook.receiver.answer = answering(testStatus);
    await hook.ended(await api.testWebhook(hook.ref));
    hook.receiver.answer = answering(500);
    await stack.sql('UPDATE notifier.deliveries SET tries = 9 WHERE id = $1', [delivery.id]);
    await api.redeliverWebhook({ ...hook.ref, delivery_id: delivery.id });

    expect(await hook.ended(delivery)).toMatchObject({ status: 'failed', next_attempt_at: null });
    expect(await api.getWebhook(hook.ref)).toMatchObject({ disabled_reason });
  });

  it('sends nothing more once an admin has disabled it', async () => {
    const held = [];
    const hook = await subscribe({ answer: (response) => held.push(response) });
    await rename();
    await hook.receiver.untilReceived(1);
    await api.updateWebhook({ ...hook.ref, enabled: false });
    answering(500)(held[0]);

    expect((await hook.ended()).attempts).toMatchObject([
      { http_status: 500 },
      { error: 'Not sent: the webhook is disabled.' },
    ]);
    expect(hook.receiver.received).toHaveLength(1);
  });

  it('signs with both secrets while they overlap', async () => {
    const hook = await subscribe();
    const accepting = async (...secrets) => {
      await hook.ended(await api.testWebhook(hook.ref));
      const { headers, body } = hook.receiver.received.at(-1);
      const signedAt = new Date(headers['webhook-timestamp'] * 1_000);
      return secrets.map((secret) =>
        headers['webhook-signature']
          .split(' ')
          .includes(new Webhook(secret).sign(headers['webhook-id'], signedAt, body)),
      );
    };
    const second = await api.rotateWebhookSecret(hook.ref);
    expect(await accepting(hook.secret, second.secret)).toEqual([true, true]);
    await stack.sql('UPDATE notifier.webhooks SET previous_secret_expires_at = now()');
    expect(await accepting(hook.secret, second.secret)).toEqual([false, true]);
    const third = await api.rotateWebhookSecret({ ...hook.ref, overlap_hours: 0 });
    expect(await accepting(second.secret, third.secret)).toEqual([false, true]);
  });

  it.each([
    [{ url: 'ftp://127.0.0.1/' }, 'must be an http or https URL'],
    [{ url: 'http://user:word@127.0.0.1/' }, 'without a user name or password'],
    [{ url: 'http://127.0.0.2/' }, 'private or local address'],
    [{ url: 'http://[::1]/' }, 'private or local address'],
    [{ events: [] }, 'at least one'],
    [{ events: ['request.refused'] }, 'task.ended'],
  ])('is refused with %j', async (fields, message) => {
    const { ref, receiver } = await subscribe();
    await expect(api.createWebhook({ url: receiver.url, events: ['*'], ...fields })).rejects.toThrow(message);
    await expect(api.updateWebhook({ ...ref, ...fields })).rejects.toThrow(message);
  });

  it('is created once for a key, and at most 20 times in a workspace', async () => {
    const fields = { url: (await subscribe()).receiver.url, events: ['skill.*'] };
    await api.createWebhook({ ...fields, idempotency_key: 'once' });
    await expect(api.createWebhook({ ...fields, idempotency_key: 'once' })).rejects.toMatchObject({
      code: 'already_created',
    });
    const results = await Promise.allSettled(Array.from({ length: 20 }, () => api.createWebhook(fields)));
    expect(results.flatMap(({ reason }) => reason?.code ?? [])).toEqual(['too_many_webhooks', 'too_many_webhooks']);
  });

  it('goes with its workspace', async () => {
    const { id: workspace_id, slug } = await api.createWorkspace({ name: 'Doomed' });
    const { ref } = await subscribe({ as: stack.client(stack.owner.token, workspace_id) });
    const stored = () => stack.sql('SELECT FROM notifier.webhooks WHERE id = $1', [ref.webhook_id]);
    expect(await stored()).toHaveLength(1);
    await api.deleteWorkspace({ workspace_id, confirm: slug });
    await until('its removal', async () => (await stored()).length === 0);
  });
});

it('is managed from the CLI', async () => {
  const { receiver } = await subscribe({ events: ['skill.*'] });
  const webhook = (...args) => machine.cli(['webhook', ...args]);
  const created = JSON.parse(
    (await webhook('create', '--name', 'Bot', '--url', receiver.url, '--events', 'task.ended, issue.*')).stdout,
  );
  expect(created.events).toEqual(['task.ended', 'issue.*']);

  receiver.answer = answering(500);
  const failed = await webhook('test', 'bot');
  expect(failed).toMatchObject({ exitCode: 1, stderr: 'Error: It answered HTTP 500.' });
  receiver.answer = answering(204);
  const shortId = failed.stdout.split('\n')[1].slice(0, 8);
  expect(await webhook('redeliver', 'Bot', shortId)).toMatchObject({
    exitCode: 0,
    stdout: expect.stringMatching(/delivered +2/),
  });
  expect(verify(created.secret, receiver.received[1])).toMatchObject({
    type: 'webhook.test',
    data: { webhook_id: created.id },
  });
});

it('has each type of event in its docs, with its fields', () => {
  const page = readFileSync(new URL('../../docs/webhooks.md', import.meta.url), 'utf8');
  const quotedIn = (cell) => [...cell.matchAll(/`([\w.]+)`/g)].map(([, word]) => word);
  const rows = page
    .split('## Events')[1]
    .split('\n## ')[0]
    .split('\n')
    .filter((line) => line.startsWith('| `'))
    .map((line) => line.split('|').map(quotedIn));
  expect(Object.fromEntries(rows.flatMap(([, types, fields]) => types.map((type) => [type, fields])))).toEqual(
    WEBHOOK_EVENTS,
  );
});

describe('after the server is killed in an attempt, and Redis emptied', () => {
  it('the delivery is made, old ones are forgotten, and stricter settings hold', async () => {
    const [old, hook] = [await subscribe({ events: ['skill.*'] }), await subscribe({ answer: never })];
    await old.ended(await api.testWebhook(old.ref));
    await rename();
    await hook.receiver.untilReceived(1);
    await stack.processes.standalone.stop('SIGKILL');
    const redis = new Redis(stack.servers.env.RETINUE_REDIS_URL);
    await redis.flushall().finally(() => redis.disconnect());
    // As if its lease had run out.
    await stack.sql(`UPDATE notifier.deliveries SET next_attempt_at = now() WHERE status = 'pending'`);
    await stack.up({ RETINUE_WEBHOOK_TIMEOUT: '1s', RETINUE_WEBHOOK_RETENTION: '1s' });

    const [first, second] = await hook.receiver.untilReceived(2);
    expect(second).toMatchObject({ body: first.body, headers: { 'webhook-id': first.headers['webhook-id'] } });
    const { attempts } = await hook.logged((delivery) => delivery.attempts.length > 0);
    expect(attempts[0]).toMatchObject({ http_status: null, error: 'No answer within 1 s.' });
    await until('the old one to go', async () => (await old.log()).length === 0);
  });

  it('a name that resolves to an address that is not allowed is never connected to', async () => {
    const hook = await subscribe();
    await api.updateWebhook({ ...hook.ref, url: hook.receiver.url.replace('127.0.0.1', 'localhost') });
    await stack.processes.standalone.stop();
    await stack.up({ RETINUE_FETCH_ALLOWED_NETWORKS: '' });

    const { attempts } = await hook.ended(await api.testWebhook(hook.ref));
    expect(attempts).toMatchObject([{ error: expect.stringContaining('private or local address') }]);
    expect(hook.receiver.received).toEqual([]);
  });
});
