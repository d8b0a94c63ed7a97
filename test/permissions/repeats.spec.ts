import { randomUUID } from 'node:crypto';
import { isWrite, OPERATIONS, takesKey } from '@retinue/contracts';
import { refusal, until } from '@retinue/testing';
import { permitted, TABLE } from './table.js';
import { PASSWORD, unique, World } from './world.js';

let world;

beforeAll(async () => {
  world = await World.start();
});
afterAll(() => world?.stop());

const KEYED_ROWS = TABLE.filter(({ operation }) => takesKey(operation)).filter((row) => permitted(row).length > 0);
const keysOf = ({ service }) => `${service.replaceAll('-', '_')}.idempotency_keys`;
const idIn = (reply) => reply.id ?? reply.task_id ?? reply.agent?.id ?? reply.skill?.id ?? reply.integration?.id;

/** Leaves the service's keys as they are when a replica dies between a commit and its reply. */
const interrupt = (operation) => world.stack.sql(`UPDATE ${keysOf(operation)} SET sealed_reply = NULL`);

it('takes a key on every write but those that sign someone in', () => {
  expect(OPERATIONS.filter((operation) => isWrite(operation) && !takesKey(operation)).map(({ name }) => name)).toEqual([
    'acceptInvitation',
    'finishProviderSignIn',
    'redeemSignInLink',
    'signInWithPassword',
    'startProviderSignIn',
  ]);
  const walked = new Set(KEYED_ROWS.map(({ operation }) => operation));
  expect(OPERATIONS.filter((operation) => operation.creates && !walked.has(operation))).toEqual([]);
});

describe('with one key', () => {
  async function prepare(row) {
    const caller = world.callers[permitted(row)[0]];
    const input = { ...(await row.input(world, caller)), idempotency_key: `ü ${randomUUID()}` };
    return (transport = 'REST') => world.call(transport, row.operation, input, caller);
  }

  // Once a workspace has been deleted, its members are refused before their keys are looked at.
  const rows = KEYED_ROWS.filter(({ name }) => name !== 'deleteWorkspace');
  it.each(rows.map((row) => [row.title, row]))('%s acts once, at once or later, over REST or gRPC', async (_, row) => {
    const send = await prepare(row);
    const answers = [...(await Promise.all([send(), send()])), await send()];
    const first = answers.find(({ code }) => code === 'ok');
    const shownOnce = { code: 'already_created', reply: expect.stringContaining(String(first.reply.id)) };
    const repeat = row.operation.showsOnce ? shownOnce : first;
    expect(answers.filter((answer) => answer !== first)).toEqual([repeat, repeat]);
    expect((await send('gRPC')).code).toBe(repeat.code);
  });

  const adding = rows.filter(({ operation }) => operation.creates ?? operation.adds);
  it.each(adding.map((row) => [row.title, row]))('%s makes no second one after an interruption', async (_, row) => {
    const send = await prepare(row);
    const id = idIn((await send()).reply);
    await interrupt(row.operation);
    const { code, reply } = await send();
    expect(id).toEqual(expect.any(String));
    expect(code === 'ok' ? idIn(reply) : code).toMatch(new RegExp(`^${id}$|^already_created$|_name_taken$`));
  });
});

describe('a key', () => {
  it('is its caller’s own, refuses other input, and is free again after a refusal', async () => {
    const { api, member } = world;
    const [idempotency_key, title] = [unique(), unique()];
    const assignee = { assignee_type: 'agent', assignee_id: randomUUID() };
    await expect(api.createIssue({ title, ...assignee, idempotency_key })).rejects.toThrow(/agent/);
    const mine = await api.createIssue({ title, idempotency_key });
    expect(await refusal(api.createIssue({ title: 'Another', idempotency_key }))).toBe('idempotency_key_reused');
    expect((await member.api.createIssue({ title, idempotency_key })).id).not.toBe(mine.id);
  });

  it('does not undo a later change, or bring back what was deleted', async () => {
    const { api } = world;
    const skill = { name: unique(), content: 'Review.', idempotency_key: unique() };
    const { id: skill_id } = await api.createSkill(skill);
    const rename = { skill_id, description: 'First', idempotency_key: unique() };
    await api.updateSkill(rename);
    await api.updateSkill({ skill_id, description: 'Second' });
    await api.updateSkill(rename);
    expect((await api.getSkill({ skill_id })).description).toBe('Second');
    await api.deleteSkill({ skill_id });
    expect(await refusal(api.createSkill(skill))).toBe('already_created');
    expect(await refusal(api.getSkill({ skill_id }))).toBe('skill_not_found');
  });

  it('waits for a call that is under way on another replica, and takes over when its lease runs out', async () => {
    const input = { title: unique(), idempotency_key: unique() };
    const { id } = await world.api.createIssue(input);
    await world.stack.sql(
      `UPDATE collab.idempotency_keys SET sealed_reply = NULL, leased_until = now() + interval '300 ms' WHERE resource_id = $1`,
      [id],
    );
    expect((await world.api.createIssue(input)).id).toBe(id);
  });
});

describe('a stored reply', () => {
  it('is withheld from someone who has lost Access, or the role that they had', async () => {
    const { api, granted, owner, stack } = world;
    const { id: agent_id } = await world.newAgent();
    const copy = { agent_id, runtime_id: world.publicMachine.runtime.id, model: '', idempotency_key: unique() };
    const { id } = await granted.api.copyAgent(copy);
    expect((await granted.api.copyAgent(copy)).id).toBe(id);
    await api.updateAgent({ agent_id, permission_mode: 'private', invocation_targets: [] });
    expect(await refusal(granted.api.copyAgent(copy))).toBe('already_created');

    const admin = await stack.addPerson('admin');
    const edit = {
      agent_id: (
        await world.newAgent({ permission_mode: 'public_to', invocation_targets: [{ target_type: 'workspace' }] })
      ).id,
      description: 'Edited',
      idempotency_key: unique(),
    };
    await admin.api.updateAgent(edit);
    await owner.api.setMemberRole({ user_id: admin.id, role: 'member' });
    expect(await refusal(admin.api.updateAgent(edit))).toBe('already_created');
  });

  it('shows none of its text to a reader of the database, and a password leaves no hash there', async () => {
    const { stack, admin } = world;
    const marker = unique();
    await admin.api.createIssue({ title: marker, idempotency_key: unique() });
    await admin.api.setAgentEnv({ agent_id: world.agent.id, custom_env: { KEY: marker }, idempotency_key: unique() });
    const stored = await stack.sql(
      'SELECT sealed_reply FROM collab.idempotency_keys UNION SELECT sealed_reply FROM agent_config.idempotency_keys',
    );
    const texts = stored.flatMap(({ sealed_reply: text }) => (text ? [text, atob(text.split(':')[1])] : []));
    expect(texts.length).toBeGreaterThan(2);
    expect(texts.filter((text) => text.includes(marker))).toEqual([]);

    const { api } = await stack.addPerson();
    await api.setPassword({ password: PASSWORD, idempotency_key: 'once' });
    await expect(api.setPassword({ password: `${PASSWORD}!`, idempotency_key: 'once' })).resolves.toBeDefined();
  });
});

it('makes one agent of a Builder draft, whatever the calls’ keys and names', async () => {
  const { api, machine } = world;
  const runtime_id = machine.runtime.id;
  const { id: draft_id } = await api.createDraft({ runtime_id });
  const create = () =>
    api.createAgent({ name: unique(), runtime_id, draft_id }).then(
      () => 'ok',
      ({ code }) => code,
    );
  expect((await Promise.all([create(), create(), create()])).toSorted((a, b) => a.localeCompare(b))).toEqual([
    'draft_finished',
    'draft_finished',
    'ok',
  ]);

  // An agent of an earlier release does not name its draft.
  await until('the draft to be finished', async () => (await api.getDraft({ draft_id })).archived);
  await world.stack.sql('UPDATE agent_config.agents SET draft_id = NULL');
  expect(await create()).toBe('draft_finished');
});
