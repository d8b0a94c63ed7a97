import { randomUUID } from 'node:crypto';
import { parse } from '@retinue/contracts';
import { createLogger } from '@retinue/observability';
import { Keyring } from '@retinue/secrets';
import { Store, StoreSettings } from '@retinue/store';
import { Stack } from '@retinue/testing';
import { migrations } from '../../services/run-scheduler/src/migrations/index.js';

const KEY = `example:${Buffer.alloc(32).toString('base64url')}`;

let stack;

beforeAll(async () => {
  stack = await Stack.start();
});
afterAll(() => stack?.stop());

async function migrate(wanted) {
  const settings = parse(StoreSettings, { database_url: stack.servers.env.RETINUE_DATABASE_URL });
  const log = createLogger({ log_level: 'silent' });
  const options = {
    schema: 'earlier',
    entities: [],
    migrations: wanted,
    env: { RETINUE_SECRET_KEYS: KEY },
    log,
    publish: () => Promise.resolve(),
  };
  await (await Store.open(settings, options)).close();
}

it('gives the tasks of 0.2.0 their origins, audiences and whole dispatches, and an agent on a fallback its own runtime', async () => {
  const firstUnreleased = migrations.findIndex((migration) => new (migration({}))().name.startsWith('Network'));
  await migrate(migrations.slice(0, firstUnreleased));
  const [agent, own, spare, issue, comment, chat, first, retry, answer, oneOff] = Array.from({ length: 10 }, () =>
    randomUUID(),
  );
  await stack.sql(
    `INSERT INTO earlier.lanes (agent_id, workspace_id, owner_id, runtime_id, runtime_ids, max_concurrent_tasks, revision, waiting)
     VALUES ($1, $1, $1, $3, ARRAY[$2, $3]::uuid[], 1, 1, true)`,
    [agent, own, spare],
  );
  await stack.sql(
    `WITH machine AS (
       INSERT INTO earlier.machines (id, daemon_id, device_info, max_concurrent_tasks, online, profile_ids, boot_id, connection,
         status_sent_at, last_seen_at, silent_at) VALUES ($1, '', '', 1, true, '{}', $1, '', 1, now(), now())
     ) INSERT INTO earlier.runtimes (id, workspace_id, machine_id, provider, name, owner_id, runtime_mode, visibility, metadata)
       VALUES ($1, $2, $1, 'claude', 'Spare', $2, 'local', 'private', '{}')`,
    [spare, agent],
  );
  const keyring = new Keyring(KEY);
  const [unconfirmed, guest] = [randomUUID(), randomUUID()];
  const sealed_dispatch = keyring.seal({ prompt: 'Sealed.' }, `tasks:${unconfirmed}`);
  const onIssue = {
    kind: 'comment',
    conversation_id: issue,
    turn_id: first,
    issue_id: issue,
    trigger_comment_id: comment,
  };
  const tasks = [
    { ...onIssue, id: first, status: 'failed' },
    { ...onIssue, id: retry, status: 'running', holds_slot: true },
    { id: answer, kind: 'chat', conversation_id: chat, turn_id: answer, chat_id: chat, status: 'queued' },
    { id: oneOff, kind: 'direct', conversation_id: oneOff, status: 'deferred' },
    {
      id: unconfirmed,
      kind: 'direct',
      conversation_id: unconfirmed,
      originator_id: guest,
      status: 'dispatched',
      holds_slot: true,
      runtime_id: spare,
      sealed_dispatch,
    },
  ];
  for (const task of tasks) {
    const row = { workspace_id: agent, agent_id: agent, originator_id: agent, prompt: 'Old', priority: 2, ...task };
    const columns = Object.keys(row).join();
    await stack.sql(
      `INSERT INTO earlier.tasks (${columns}, max_attempts) SELECT ${columns}, 2 FROM json_populate_record(NULL::earlier.tasks, $1)`,
      [row],
    );
  }

  await migrate(migrations);

  const ofIssue = { origin_kind: 'issue', origin_id: issue, trigger_id: comment, audience: 'workspace' };
  const migrated = await stack.sql('SELECT * FROM earlier.tasks ORDER BY position');
  expect(migrated).toMatchObject([
    { ...ofIssue, prompt_provider: 'collab', first_task_id: null },
    { ...ofIssue, prompt_provider: 'collab', first_task_id: first, status: 'running', holds_slot: true },
    { origin_kind: 'chat', origin_id: chat, audience: 'originator', prompt_provider: null, prompt: 'Old' },
    { origin_kind: 'direct', origin_id: null, audience: 'managers', prompt_provider: null, status: 'deferred' },
    { origin_kind: 'direct', status: 'dispatched', holds_slot: true },
  ]);
  expect(keyring.open(migrated.at(-1).sealed_dispatch, `tasks:${unconfirmed}`)).toEqual({
    prompt: 'Sealed.',
    sandbox: { network: 'internet', allowed_hosts: [] },
    originator_id: guest,
    machine_owners: { agent: true, run: false },
  });
  expect(await stack.sql('SELECT id FROM earlier.ready_tasks')).toEqual([{ id: answer }]);
  expect(await stack.sql('SELECT runtime_id, fallback_ids FROM earlier.scheduled_agents')).toEqual([
    { runtime_id: own, fallback_ids: [spare] },
  ]);
});
