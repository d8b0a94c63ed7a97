import { allPages } from '@retinue/client';
import { ERROR_CODES, eventSubject, newEvent } from '@retinue/contracts';
import { until } from '@retinue/testing';
import { NO_CHANGE, PRIVATE } from '../permissions/outcomes.js';
import { callersWho, permitted, TABLE } from '../permissions/table.js';
import { SERVER, unique, World } from '../permissions/world.js';

let world, stack, admin, terminal;

beforeAll(async () => {
  world = await World.start();
  ({ stack, admin } = world);
  terminal = stack.addMachine({ owner: stack.owner });
});
afterAll(() => world?.stop());

const titled = (rows) => rows.map((row) => [row.title, row]);
const isForbidden = (code) => ERROR_CODES[code] === 'forbidden';
const now = () => new Date().toISOString();
const byUser = (actor_id) => ({ actor_type: 'user', actor_id, run_id: null, originator_id: null });

/** Waits for this many records of the action. Read from the table, as a deleted workspace's log has no reader. */
const recordsOf = (action, since, isWanted = () => true, count = 1) =>
  until(
    `${count} of ${action}`,
    async () => {
      const rows = await stack.sql('SELECT * FROM audit.records WHERE action = $1 AND created_at >= $2', [
        action,
        since,
      ]);
      return rows.filter(isWanted).length >= count && rows.filter(isWanted);
    },
    10_000,
  );

describe('a change or an unlock', () => {
  it.each(
    titled(
      TABLE.filter(({ operation, records }) => operation.method !== 'GET' && ![NO_CHANGE, PRIVATE].includes(records)),
    ),
  )('%s is recorded with its actor', async (_, row) => {
    const caller = world.callers[permitted(row)[0]];
    const input = await row.input(world, caller);
    const since = now();
    const { code, reply } = await world.call('REST', row.operation, input, caller);
    expect(code).toBe('ok');

    const [record] = await recordsOf(
      row.records,
      since,
      // A run that an earlier row started may be posting its answer.
      ({ actor_type, details }) =>
        actor_type !== 'agent' && (!input.task_id || row.name === 'retryTask' || details.task_id === input.task_id),
    );
    const signedInAs = row.operation.who === 'anyone' ? reply.user?.id : caller.id;
    expect(record).toMatchObject(signedInAs ? byUser(signedInAs) : { actor_type: 'system' });
  });

  it('names keys and servers, and never a value', async () => {
    const [first, second, header] = [unique(), unique(), unique()];
    const { id: agent_id } = await stack.addAgent(
      world.publicMachine,
      { custom_env: { KEPT: first, CHANGED: first, GONE: first } },
      admin,
    );
    await admin.api.setAgentEnv({ agent_id, custom_env: { KEPT: '****', CHANGED: second, ADDED: second } });
    await admin.api.getAgentEnv({ agent_id });
    await admin.api.setOwnServer({ agent_id, name: 'docs', config: { ...SERVER, headers: { 'X-Key': header } } });
    await admin.api.unlockOwnServers({ agent_id });

    const actions = [
      'agent.created',
      'agent.env_changed',
      'agent.env_unlocked',
      'agent.mcp_changed',
      'agent.mcp_unlocked',
    ];
    const details = [];
    for (const action of actions)
      details.push((await recordsOf(action, 'epoch', (record) => record.agent_id === agent_id))[0].details);
    expect(details[0].variables.toSorted()).toEqual(['CHANGED', 'GONE', 'KEPT']);
    expect(details[1]).toEqual({ agent_id, added: ['ADDED'], changed: ['CHANGED'], removed: ['GONE'] });
    expect(details[2].keys.toSorted()).toEqual(['ADDED', 'CHANGED', 'KEPT']);
    expect(details.slice(3)).toEqual([
      { agent_id, servers: ['docs'] },
      { agent_id, servers: ['docs'] },
    ]);
    expect(JSON.stringify(await allPages(admin.api.listAudit))).not.toMatch(
      new RegExp([first, second, header].join('|')),
    );
  });

  it.each([
    ['getAgentEnv', 'agent_config', {}],
    ['setAgentEnv', 'agent_config', { custom_env: { KEY: 'changed' } }],
    ['unlockOwnServers', 'mcp_registry', {}],
    ['unsetOwnServer', 'mcp_registry', { name: 'docs' }],
  ])('%s fails if its record cannot be written', async (name, schema, fields) => {
    const secrets = { custom_env: { KEY: 'stored' }, mcp_config: { mcpServers: { docs: SERVER } } };
    const { id: agent_id } = await stack.addAgent(world.publicMachine, secrets, admin);
    await stack.sql(`ALTER TABLE ${schema}.outbox ADD CONSTRAINT unwritable CHECK (false) NOT VALID`);
    try {
      await expect(admin.api[name]({ agent_id, ...fields })).rejects.toMatchObject({ code: 'internal' });
    } finally {
      await stack.sql(`ALTER TABLE ${schema}.outbox DROP CONSTRAINT unwritable`);
    }
    expect({
      ...(await admin.api.getAgentEnv({ agent_id })),
      ...(await admin.api.unlockOwnServers({ agent_id })),
    }).toMatchObject(secrets);
  });
});

describe('a refusal', () => {
  it.each(titled(TABLE.filter((row) => callersWho(row, isForbidden).length > 0)))(
    'of %s is recorded with its actor',
    async (_, row) => {
      const { callers, agent, task, holder } = world;
      const names = callersWho(row, isForbidden);
      const input = await row.input(world, holder);
      const since = now();
      await Promise.all(names.map((name) => world.call('REST', row.operation, input, callers[name])));

      const records = await recordsOf(
        'request.refused',
        since,
        ({ details }) => details.operation === row.name,
        names.length,
      );
      const byRun = { actor_type: 'agent', actor_id: agent.id, run_id: task.id, originator_id: holder.id };
      for (const name of names) {
        const actor = name === 'run' ? byRun : byUser(callers[name].id);
        expect(records.find(({ actor_id }) => actor_id === actor.actor_id)).toMatchObject({
          ...actor,
          workspace_id: callers[name].workspaceId,
          agent_id: input.agent_id ?? null,
          details: { code: row.outcomes[name] },
        });
      }
    },
  );
});

describe('reading the log', () => {
  const cli = (...args) => terminal.cli(['audit', ...args]);

  it('filters by agent, actor, action and time', async () => {
    const { id: agent_id } = await world.newAgent();
    const since = now();
    await admin.api.getAgentEnv({ agent_id });
    await expect(world.member.api.getAgentEnv({ agent_id })).rejects.toMatchObject({ code: 'forbidden' });
    await until('the records', async () => (await admin.api.listAudit({ agent_id })).items.length === 3);
    const actions = async (...flags) =>
      (await cli('list', '--output', 'json', '--agent', agent_id, ...flags))
        .json()
        .map(({ action }) => action)
        .toSorted();

    expect(await actions()).toEqual(['agent.created', 'agent.env_unlocked', 'request.refused']);
    expect(await actions('--actor', world.member.email)).toEqual(['request.refused']);
    expect(await actions('--action', 'agent')).toEqual(['agent.created', 'agent.env_unlocked']);
    expect(await actions('--since', since)).toEqual(['agent.env_unlocked', 'request.refused']);
    expect((await admin.api.listAudit({ agent_id, action: 'agent.created' })).items).toHaveLength(1);
    expect((await admin.api.listAudit({ agent_id, action: 'agent.env' })).items).toEqual([]);
  });

  it('verifies after every kind of record, whatever the letter case of an id that was sent', async () => {
    const since = now();
    await expect(world.member.api.getAgentEnv({ agent_id: world.agent.id.toUpperCase() })).rejects.toMatchObject({
      code: 'forbidden',
    });
    await recordsOf('request.refused', since);

    const { exitCode, json } = await cli('verify');
    expect(json()).toMatchObject({ valid: true, complete: true });
    expect(exitCode).toBe(0);
  });
});

describe('the hash chain', () => {
  const lengthOf = async ({ api }) => (await api.listAudit({ limit: 1 })).items[0]?.seq ?? 0;

  async function grow(log, count) {
    const length = (await lengthOf(log)) + count;
    for (let index = 0; index < count; index++) {
      const details = { task_id: crypto.randomUUID(), agent_id: world.agent.id, parent_task_id: null };
      const event = newEvent('task.created', { workspace_id: log.id }, details);
      world.nats.publish(eventSubject(event), JSON.stringify(event));
    }
    await until('the log to grow', async () => (await lengthOf(log)) >= length, 60_000);
  }

  async function logOf(length) {
    const { id } = await stack.owner.api.createWorkspace({ name: unique() });
    const log = {
      id,
      api: stack.client(stack.owner.token, id),
      cli: (command) => terminal.cli(['--workspace-id', id, 'audit', command]),
    };
    await until('the first record', () => lengthOf(log));
    await grow(log, length - 1);
    return log;
  }

  const tamper = async ({ id }, statements) => {
    for (const statement of statements)
      await stack.sql(statement.replaceAll('WHERE', 'WHERE workspace_id = $1 AND'), [id]);
  };
  const remove = (which) => `DELETE FROM audit.records WHERE ${which}`;
  const move = (from, to) => `UPDATE audit.records SET seq = ${to} WHERE seq = ${from}`;
  const WIND_BACK = 'UPDATE audit.heads SET seq = 4, hash = (SELECT hash FROM audit.records WHERE seq = 4) WHERE true';
  const BEHEAD = 'DELETE FROM audit.heads WHERE true';

  it('is exported and verified whole when it is longer than one call checks', async () => {
    const log = await logOf(10_050);
    expect(await log.api.verifyAudit()).toMatchObject({ valid: true, complete: false });

    const records = (await log.cli('export')).stdout.split('\n').map((line) => JSON.parse(line));
    expect(records.map(({ seq }) => seq)).toEqual(Array.from({ length: 10_050 }, (_, index) => index + 1));
    expect(records[0]).toMatchObject({ action: 'workspace.created', ...byUser(stack.owner.id) });
    expect((await log.cli('verify')).json()).toEqual({
      valid: true,
      complete: true,
      checked: 10_050,
      hash: records.at(-1).hash,
    });

    await tamper(log, [remove('seq = 10001')]);
    expect((await log.cli('verify')).json()).toMatchObject({
      valid: false,
      checked: 10_000,
      problem: 'Record 10001 is missing.',
    });
  });

  it.each([
    ['edited details', [`UPDATE audit.records SET details = '{}' WHERE seq = 3`], /Record 3 has been altered/],
    ['an edited actor', ['UPDATE audit.records SET actor_id = NULL WHERE seq = 1'], /Record 1 has been altered/],
    ['an edited time', [`UPDATE audit.records SET created_at = 'epoch' WHERE seq = 5`], /Record 5 has been altered/],
    ['a record removed from the middle', [remove('seq = 3')], /Record 3 is missing/],
    ['the last record removed', [remove('seq = 5')], /Record 5 is missing/],
    ['the last record removed and the head wound back', [remove('seq = 5'), WIND_BACK], /head/],
    ['the head wound back', [WIND_BACK], /head/],
    ['the head removed', [BEHEAD], /missing/],
    ['the whole log removed', [remove('true'), BEHEAD], /missing/],
    ['two records swapped', [move(2, 9), move(3, 2), move(9, 3)], /Record 2 .* out of place/],
  ])('shows %s, also after the log has gone on', async (_, statements, problem) => {
    const log = await logOf(5);
    expect(await log.api.verifyAudit()).toMatchObject({ valid: true, checked: 5 });
    await tamper(log, statements);

    const { exitCode, json } = await log.cli('verify');
    expect(json()).toMatchObject({ valid: false, problem: expect.stringMatching(problem) });
    expect(exitCode).toBe(1);

    const since = now();
    await log.api.updateWorkspace({ name: 'Renamed' });
    await recordsOf('workspace.updated', since);
    expect(await log.api.verifyAudit()).toMatchObject({ valid: false });
  });
});
