import { refusal, until } from '@retinue/testing';
import { EVERYONE, taskOf, to, unique, useTeam } from './set-up.js';

const team = useTeam();
const about =
  (type, { id } = {}) =>
  (change) =>
    change.type === type && change.id === id;

it('opens with a reset, also by slug, and then names each kind of change as it is made', async () => {
  const { slug } = await team.api.getWorkspace();
  const closed = new AbortController();
  const stream = team.bo.api.watchWorkspace({ workspace_id: slug }, closed.signal);
  expect((await stream.next()).value.type).toBe('reset');
  const hears = async (isWanted) => {
    for (;;) {
      const { value } = await stream.next();
      if (isWanted(value)) return value;
    }
  };

  const agent = await team.agent();
  await hears(about('agent', agent));
  const issue = await team.issue(to(agent));
  await hears(about('issue', issue));
  expect(await hears(about('task', taskOf(issue)))).toMatchObject({ issue_id: issue.id, agent_id: agent.id });
  expect(await hears(about('comment', await team.comment(issue, '/note')))).toMatchObject({ issue_id: issue.id });
  await hears(about('squad', await team.api.createSquad({ name: 'Web', leader_id: agent.id })));
  await hears(about('chat', await team.bo.api.createChat({ agent_id: agent.id })));
  await hears(about('draft', await team.bo.api.createDraft({ runtime_id: team.runtime.id })));
  await hears(about('skill', await team.api.createSkill({ name: unique() })));
  await hears(about('repository', await team.admin.api.addRepository({ url: '/srv/shop' })));

  const machine = await team.stack.startDaemon();
  await hears(about('runtime', machine.runtime));
  await hears(about('agent'));
  await machine.daemon.stop('SIGKILL');
  await until('the runtime to be heard of as offline', async () => {
    await hears(about('runtime', machine.runtime));
    return (await team.bo.api.listRuntimes()).items.some(
      ({ id, status }) => id === machine.runtime.id && status === 'offline',
    );
  });
  closed.abort();
});

it('tells each person only of the agents and tasks that they may see', async () => {
  const since = await team.cursorOf(team.bo);
  const agent = await team.agent({});
  const task = await team.api.runAgent({ agent_id: agent.id, prompt: 'Look.' });
  for (const person of [team.ann, team.admin])
    for (const change of [about('task', task), about('agent', agent)]) await team.changes(person, since, change);
  const seen = await team.changes(team.bo, since, about('issue', await team.issue()));
  expect(JSON.stringify(seen)).not.toMatch(new RegExp(`${agent.id}|${task.id}`));
});

it('tells admins alone of invitations, join tokens, webhooks and the audit log, and a person alone of their tokens', async () => {
  const since = await team.cursorOf(team.bo);
  await team.admin.api.inviteMember({ email: `${unique()}@example.com` });
  const joinToken = await team.admin.api.createJoinToken({ name: unique() });
  const webhook = await team.admin.api.createWebhook({
    name: unique(),
    url: 'https://example.com/in',
    events: ['skill.*'],
  });
  await team.admin.api.deleteWebhook({ webhook_id: webhook.id });
  const own = await team.bo.api.createToken({ name: 'Own' });
  const other = await team.api.createToken({ name: 'Other' });

  const forAdmins = [about('join_token', joinToken), about('webhook', webhook)];
  for (const change of [...forAdmins, about('invitation'), about('audit')])
    await team.changes(team.admin, since, change);
  await team.changes(team.ann, since, about('token', other));
  await team.changes(team.bo, since, about('token', own));

  const last = about('issue', await team.issue());
  const heard = async (person, types) =>
    (await team.changes(person, since, last)).filter(({ type }) => types.includes(type)).map(({ id }) => id);
  expect(await heard(team.bo, ['invitation', 'join_token', 'webhook', 'audit', 'token'])).toEqual([own.id]);
  expect(await heard(team.admin, ['token'])).toEqual([]);
});

it('has those who lose sight of an agent read the list again', async () => {
  const agent = await team.agent(EVERYONE);
  await team.settled();
  const since = await team.cursorOf(team.bo);
  await team.api.updateAgent({ agent_id: agent.id, permission_mode: 'private' });
  expect(JSON.stringify(await team.changes(team.bo, since, about('agent')))).not.toContain(agent.id);
});

it('resumes from a cursor, and misses nothing of writes that commit at once', async () => {
  let since = await team.cursorOf(team.bo);
  const making = Promise.all([...Array(60)].map(async () => team.comment(await team.issue(), 'Hello.')));
  const heard = new Set();
  while (heard.size < 60) {
    const changes = await team.changes(team.bo, since, ({ type }) => type === 'comment');
    expect(changes[0].cursor).toBeGreaterThan(since);
    since = changes.at(-1).cursor;
    heard.add(changes.at(-1).id);
  }
  expect(heard).toEqual(new Set((await making).map(({ id }) => id)));
});

it('resets a reader whose cursor is too old or unknown, and ends for one who is removed', async () => {
  const person = await team.stack.addPerson();
  const since = await team.cursorOf(person);
  await team.changes(person, since, about('issue', await team.issue()));
  await team.stack.sql('UPDATE notifier.feeds SET floor = head');
  for (const cursor of [since, since + 1_000_000])
    expect(await team.changes(person, cursor, () => true)).toMatchObject([{ type: 'reset' }]);

  const reading = refusal(team.changes(person, await team.cursorOf(person), () => false));
  await team.admin.api.removeMember({ user_id: person.id });
  expect(await reading).toBe('workspace_not_found');
});
