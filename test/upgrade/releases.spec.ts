import { join } from 'node:path';
import { allPages } from '@retinue/client';
import { SERVICES } from '@retinue/contracts';
import { roleOf, rolesScript } from '@retinue/local-servers';
import { ended, outcome, PROCESS_NAMES, transcript, until, WebhookReceiver } from '@retinue/testing';
import { Webhook } from 'standardwebhooks';
import { slow } from '../tiers.js';
import { emptyStores, factsOf, storesOf } from './earlier-release.js';

/** The stored webhook's sealed URL names this port. */
const RECEIVER_PORT = 10_099;
/** These take several pages to hand over. */
const OLD_DELIVERIES = 1_200;

const underUp = (stack) => stack.up();

/** The new services start first, and have to wait for those that hold their data. */
async function asProcessesWithRoles(stack) {
  await stack.sql(rolesScript(() => 'example'));
  const start = (name) => {
    if (!SERVICES.includes(name)) return stack.startService(name);
    const url = Object.assign(new URL(stack.servers.env.RETINUE_DATABASE_URL), {
      username: roleOf(name),
      password: 'example',
    });
    return stack.startService(name, { RETINUE_DATABASE_URL: url.href });
  };
  const early = ['notifier', 'repos'];
  const starting = early.map(start);
  await Promise.all(early.map((name) => stack.processes[name].prints(/to hand a table over/)));
  await Promise.all([...starting, ...PROCESS_NAMES.filter((name) => !early.includes(name)).map(start)]);
}

async function throughBackup(stack) {
  const admin = async (...args) => {
    const { exitCode, stderr } = await stack.host.cli(['admin', ...args, join(stack.directory, 'backup')]);
    if (exitCode !== 0) throw new Error(stderr);
  };
  await admin('backup');
  await emptyStores(stack);
  await admin('restore', '--resume-queued');
  await stack.up();
}

function opens(commit, open) {
  const { agent_id, tasks, events, issues, repositories, chat_id, cursor, webhook } = factsOf(commit);
  let stack, api, receiver;
  const comments = (issue_id) => allPages((paging) => api.listComments({ issue_id, ...paging }));

  beforeAll(async () => {
    stack = await storesOf(commit);
    receiver = await WebhookReceiver.start(RECEIVER_PORT);
    if (webhook) {
      await stack.sql(
        `INSERT INTO audit.deliveries (webhook_id, event_id, event_type, payload, status, next_attempt_at, ended_at)
         SELECT $1, gen_random_uuid(), 'issue.created', '{}', 'failed', NULL, now() FROM generate_series(1, $2)`,
        [webhook.id, OLD_DELIVERIES],
      );
      await stack.sql(`UPDATE audit.deliveries SET next_attempt_at = now() WHERE status = 'pending'`);
    }
    await open(stack);
    stack.owner = stack.personFrom(await stack.client().redeemSignInLink({ code: await stack.signInCode() }));
    ({ api } = stack.owner);
  }, 180_000);
  afterAll(async () => {
    receiver?.stop();
    await stack?.stop();
  });

  it('has an audit record for each event that was in JetStream or an outbox, in a log that verifies', async () => {
    const records = await until('the records', async () => {
      const all = await allPages(api.listAudit);
      const isLogged = ({ body }) => all.some(({ id }) => id === body.id);
      return events.every(isLogged) && all.some(({ details }) => details.name === 'in-the-outbox') && all;
    });
    const skills = records.filter(({ action }) => action === 'skill.created').map(({ details }) => details.name);
    expect(skills.toSorted()).toEqual(['in-the-outbox', 'in-the-stream']);
    expect(await api.verifyAudit({})).toMatchObject({ valid: true, complete: true });
  });

  it('keeps its tasks, and gets through the unfinished ones once their machine is back', async () => {
    const [finished, running, queued] = [tasks.finished, tasks.running, tasks.queued].map((id) => ({ id }));
    expect(await outcome(api, finished)).toMatchObject({ status: 'completed', text: 'Looks good.' });
    expect(await transcript(api, running)).toContainEqual(expect.objectContaining({ content: 'Begun.' }));
    expect(await api.getTask({ task_id: queued.id })).toMatchObject({ status: 'queued' });
    expect((await api.getAgentEnv({ agent_id })).custom_env).toEqual({ PAUSE: '600' });
    // The task that was running sleeps for this long, and so would its retry.
    await api.setAgentEnv({ agent_id, custom_env: { PAUSE: '0' } });

    await stack.startDaemon({ env: { RETINUE_DAEMON_ID: 'laptop' } });

    expect(await ended(api, running)).toMatchObject({ status: 'failed', failure_reason: 'runtime_recovery' });
    expect(await outcome(api, queued)).toMatchObject({ status: 'completed', text: 'My turn.' });
  });

  if (issues) {
    it('posts the reply of a run that had ended, and answers the issue and the chat that were waiting', async () => {
      for (const [issue_id, author_name] of [
        [issues.answered, 'Helper'],
        [issues.queued, 'Reviewer'],
      ]) {
        await until(`the reply of ${author_name}`, async () => (await comments(issue_id)).length > 0);
        expect(await comments(issue_id)).toMatchObject([{ author_name, content: 'done' }]);
      }
      await until('the answer in the chat', async () =>
        (await api.listChatMessages({ chat_id })).items.some(({ content }) => content === 'done'),
      );
      expect((await api.listSquads({})).items).toMatchObject([{ name: 'Web', leader_id: agent_id }]);
    });

    it("counts what was written as its author's, so that none of the owner's text waits to be accepted", async () => {
      const vouchers = await stack.sql(
        `SELECT vouched_by -> 'description' ? creator_id::text AS is_vouched FROM collab.issues
         UNION SELECT vouched_by ? author_id::text FROM collab.comments WHERE author_type = 'member'`,
      );
      expect(vouchers).toEqual([{ is_vouched: true }]);
      expect((await api.listWaitingText({ issue_id: issues.queued })).items).toEqual([]);
    });

    it('keeps its repositories, and the issue that names one until that is removed', async () => {
      const planned = () => api.getIssue({ issue_id: issues.planned });
      expect((await api.listRepositories({})).items).toMatchObject(
        repositories.map(({ id, url, description }) => ({ id, url, description })),
      );
      expect((await api.addRepository({ url: `${repositories[1].url}.git` })).id).toBe(repositories[1].id);
      expect(await planned()).toMatchObject({ repository_url: repositories[0].url, repository_ref: 'next' });
      expect(await comments(issues.planned)).toMatchObject([{ content: 'Some day.' }]);

      await api.removeRepository({ repository_id: repositories[0].id });
      expect(await planned()).toMatchObject({ repository_url: null, repository_ref: null });
    });

    it('resets a reader of the live stream who has a cursor from before', async () => {
      const stream = api.watchWorkspace({ since: cursor });
      expect((await stream.next()).value.type).toBe('reset');
      await stream.return();
    });
  }

  if (webhook) {
    const ref = { webhook_id: webhook.id };
    const deliveries = (filter) => allPages((paging) => api.listWebhookDeliveries({ ...ref, ...filter, ...paging }));

    it('sends each undelivered webhook once, signed with both of its secrets, and keeps the log', async () => {
      const [refused, earlier] = webhook.deliveries;
      await until('four deliveries', async () => (await deliveries({ status: 'delivered' })).length === 4);

      expect(receiver.received.map(({ body }) => JSON.parse(body).data.name ?? body).toSorted()).toEqual([
        'in-the-outbox',
        'in-the-stream',
        JSON.stringify(refused.payload),
      ]);
      for (const { body, headers } of receiver.received)
        for (const secret of webhook.secrets) expect(new Webhook(secret).verify(body, headers)).toHaveProperty('type');
      const log = await deliveries();
      expect(log).toHaveLength(OLD_DELIVERIES + 4);
      expect(log.slice(0, 2)).toMatchObject([{ event_type: 'skill.created' }, { event_type: 'skill.created' }]);
      expect(log.slice(-2)).toMatchObject([
        { id: refused.id, event_id: refused.event_id, attempts: [{ http_status: 500 }, { http_status: 204 }] },
        { id: earlier.id, payload: earlier.payload, attempts: earlier.attempts },
      ]);
    });

    it('knows the idempotency key that made the webhook, and leaves no copy behind', async () => {
      const { name, url, events: chosen } = await api.getWebhook(ref);
      await expect(api.createWebhook({ name, url, events: chosen, idempotency_key: 'bot' })).rejects.toMatchObject({
        code: 'already_created',
      });
      const copies = () => stack.sql('SELECT FROM audit.handover_rows UNION ALL SELECT FROM collab.handover_rows');
      await until('the copies to go', async () => (await copies()).length === 0);
    });
  }
}

describe('the data of bfc2da8, opened under "retinue up"', () => {
  opens('bfc2da8', underUp);
});

slow.describe.each([
  ['1cf341e', 'under "retinue up"', underUp],
  ['1cf341e', 'through a backup', throughBackup],
  ['77f09d2', 'under "retinue up"', underUp],
  ['77f09d2', 'through a backup', throughBackup],
  ['bfc2da8', 'as processes with a database role each', asProcessesWithRoles],
  ['bfc2da8', 'through a backup', throughBackup],
])('the data of %s, opened %s', (commit, _, open) => opens(commit, open));
