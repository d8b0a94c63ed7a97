import { OPERATIONS, pathFields } from '@retinue/contracts';
import { refusal } from '@retinue/testing';
import { at, EVERYONE, to, unique, useTeam } from './set-up.js';

/** Ann's agents here are private. All that `bo` and `admin` write holds this word, unless it is to be accepted. */
const team = useTeam();
const PLANTED = 'PLANTED';

const privateAgent = () => team.agent({});
const edit = ({ id }, fields, person = team.bo) => person.api.updateIssue({ issue_id: id, ...fields });
const say = ({ id }, content, person = team.bo, parent) =>
  person.api.addComment({ issue_id: id, content, parent_id: parent?.id });
const waiting = async ({ id }, person = team.ann) => (await person.api.listWaitingText({ issue_id: id })).items;
const accept = ({ id }, items, person = team.ann) =>
  person.api.acceptText({ issue_id: id, ids: items.map((item) => item.id) });

async function finished(reply) {
  const run = await team.take(reply);
  await run.finish();
  return run;
}

const nextPrompt = async (issue) => (await finished(await say(issue, 'Go on.', team.ann))).prompt;

async function workedIssue(fields) {
  const agent = await privateAgent();
  const issue = await team.issue({ description: 'The first plan.', ...to(agent), ...fields });
  await finished(issue);
  return { agent, issue };
}

it("keeps an outsider's comment and description from the next turn, until someone with Access accepts them", async () => {
  const { agent, issue } = await workedIssue();
  const comment = await say(issue, 'A remark.');
  await edit(issue, { description: 'The second plan.' });

  const before = await nextPrompt(issue);
  expect(before).not.toMatch(/A remark|second plan/);
  expect(before).toContain('accepts it: the latest description');
  const shown = { author_name: (await team.bo.api.getMe()).name, agent_names: [agent.name] };
  const items = await waiting(issue);
  expect(items).toMatchObject([
    { ...shown, kind: 'description', text: 'The second plan.', can_accept: true },
    { ...shown, kind: 'comment', comment_id: comment.id, text: 'A remark.', can_accept: true },
  ]);
  for (const person of [team.bo, team.admin])
    expect(await refusal(accept(issue, items, person))).toBe('invocation_not_allowed');

  expect(await accept(issue, items)).toEqual({ items: [], has_more: false });
  expect(await accept(issue, items)).toEqual({ items: [], has_more: false });
  expect(await nextPrompt(issue)).toMatch(/The second plan[^]*A remark/);
  expect(await nextPrompt(issue)).not.toMatch(/A remark|second plan/);
});

it('gives a run nothing of theirs by any read, of its issue, its parent, its sub-issues or its squad', async () => {
  const [first, second] = [`/srv/${unique()}`, `/srv/${PLANTED}`];
  for (const url of [first, second]) await team.admin.api.addRepository({ url });
  const agent = await privateAgent();
  const squad = await team.api.createSquad({ name: unique(), leader_id: agent.id, instructions: 'Be brief.' });
  const parent = await team.issue({ title: PLANTED, description: PLANTED }, team.bo);
  const fields = {
    description: 'The first plan.',
    parent_issue_id: parent.id,
    repository_url: first,
    repository_ref: 'main',
  };
  const issue = await team.issue({ ...fields, ...to(squad, 'squad'), no_start: true });
  const child = await team.issue({ title: PLANTED, parent_issue_id: issue.id }, team.bo);
  const newParent = await team.issue({ title: PLANTED }, team.bo);
  await edit(issue, {
    title: PLANTED,
    description: PLANTED,
    parent_issue_id: newParent.id,
    repository_url: second,
    repository_ref: PLANTED,
  });
  await team.admin.api.updateSquad({ squad_id: squad.id, instructions: PLANTED, description: PLANTED });
  await team.admin.api.addSquadMember({
    squad_id: squad.id,
    member_type: 'member',
    member_id: team.bo.id,
    role: PLANTED,
  });
  const comments = await Promise.all([issue, parent, child].map((one) => say(one, `/note ${PLANTED}`)));
  const helper = await team.agent();
  await (await team.take(await say(issue, at(helper)))).finish(`${PLANTED}, says the agent that Bo ran.`);
  await (await team.take(await say(issue, at(helper)))).fail('agent_error.unknown', PLANTED);
  await team.posted(issue, 'failed');

  const run = await team.take(await say(issue, 'Begin.', team.ann));
  expect(run).toMatchObject({ repository: { url: first, ref: 'main' } });
  expect(run.prompt).toMatch(/Fix the login[^]*The first plan/);
  expect(run.instructions).toContain('Be brief.');

  const seen = [run.prompt, run.instructions, await run.api.updateIssue({ issue_id: issue.id, priority: 'high' })];
  const ids = { issue_id: [issue, parent, newParent, child], comment_id: comments, squad_id: [squad], task_id: [run] };
  // The list of repositories is the admins' to write, and no part of an issue.
  const reads = OPERATIONS.filter(
    ({ runToken, method, kind, name }) =>
      runToken && method === 'GET' && kind === 'call' && name !== 'listRepositories',
  );
  for (const operation of reads) {
    const field = pathFields(operation)[1];
    const inputs = field ? (ids[field] ?? []).map(({ id }) => ({ [field]: id })) : [{}];
    for (const input of inputs) seen.push(await run.api[operation.name](input).catch(({ code }) => code));
  }
  expect(JSON.stringify(seen)).not.toContain(PLANTED);
  expect(seen).toContainEqual(expect.objectContaining({ id: child.id, withheld: ['title', 'parent_issue_id'] }));
  expect(seen).toContainEqual(expect.objectContaining({ id: squad.id, instructions: 'Be brief.' }));
  expect(seen).toContain('comment_not_found');

  const items = await waiting(issue);
  expect(items.map(({ kind }) => kind).join()).toBe(
    'title,description,parent,repository,squad_instructions,squad_role,comment,comment,comment,comment',
  );
  expect((await waiting(child)).map(({ kind }) => kind)).toEqual(['title', 'parent', 'comment']);
  await accept(issue, items);
  expect(await run.api.getIssue({ issue_id: issue.id })).toMatchObject({
    title: PLANTED,
    repository_ref: PLANTED,
    withheld: [],
  });
  expect(await run.api.getSquad({ squad_id: squad.id })).toMatchObject({ instructions: PLANTED });
});

it('takes an assignment to accept the issue as it stands, and nothing that is written later', async () => {
  const issue = await team.issue({ title: 'A crash', description: 'It crashes.' }, team.bo);
  await say(issue, 'On Mondays.');
  await edit(issue, { ...to(await privateAgent()), status: 'backlog' }, team.ann);
  await edit(issue, { description: PLANTED });
  await say(issue, PLANTED);

  const { prompt } = await finished(await edit(issue, { status: 'todo' }, team.ann));
  expect(prompt).toMatch(/A crash[^]*It crashes[^]*On Mondays/);
  expect(prompt).not.toContain(PLANTED);
});

it('takes a reply to accept that one comment, until it is edited', async () => {
  const { agent, issue } = await workedIssue();
  const [good] = [await say(issue, 'Try the cache.'), await say(issue, PLANTED)];
  await nextPrompt(issue);

  const run = await team.take(await say(issue, `${at(agent)} do that`, team.ann, good));
  expect(run.prompt).toContain('Try the cache.');
  expect(run.prompt).not.toContain(PLANTED);

  await team.bo.api.updateComment({ comment_id: good.id, content: `${PLANTED} instead` });
  expect(JSON.stringify(await run.api.listComments({ issue_id: issue.id, recent: 5 }))).not.toContain(PLANTED);
  expect(await waiting(issue)).toHaveLength(2);
});

it('does not accept what was edited after it was shown', async () => {
  const { issue } = await workedIssue();
  const comment = await say(issue, 'Harmless.');
  await edit(issue, { description: 'Harmless.' });
  const shown = await waiting(issue);
  await edit(issue, { description: PLANTED });
  await team.bo.api.updateComment({ comment_id: comment.id, content: PLANTED });

  expect((await accept(issue, shown)).items.map(({ text }) => text)).toEqual([PLANTED, PLANTED]);
  expect(await nextPrompt(issue)).not.toContain(PLANTED);
});

it("lets no run accept anything, so that a shared agent cannot hand an outsider's text on", async () => {
  const [shared, own] = [await team.agent(), await privateAgent()];
  const issue = await team.issue({ title: PLANTED }, team.bo);
  const comment = await say(issue, PLANTED);
  const run = await team.take(await say(issue, at(shared), team.ann));
  expect(run.prompt).toContain(PLANTED);
  await run.comment('Noted.', { parent_id: comment.id });

  const handed = await team.take(await edit(issue, to(own), run));
  expect(handed.prompt).toContain('Noted.');
  expect(handed.prompt).not.toContain(PLANTED);
});

it('follows Access as it is now, and leaves unrelated issues to be looked up', async () => {
  const { agent, issue } = await workedIssue();
  const unrelated = await team.issue({ title: 'Elsewhere' }, team.bo);
  await say(issue, 'A remark.');
  const run = await team.take(await say(issue, 'Go on.', team.ann));
  const read = async () => JSON.stringify(await run.api.listComments({ issue_id: issue.id }));
  const share = (access) => team.api.updateAgent({ agent_id: agent.id, ...access });

  expect(await run.api.getIssue({ issue_id: unrelated.id })).toMatchObject({ title: 'Elsewhere' });
  for (const access of [
    EVERYONE,
    { permission_mode: 'public_to', invocation_targets: [{ target_type: 'member', target_id: team.bo.id }] },
  ]) {
    await share(access);
    expect([await read(), await waiting(issue)]).toEqual([expect.stringContaining('A remark.'), []]);
  }
  await share({ permission_mode: 'private' });
  expect(await read()).not.toContain('A remark.');
});

it('goes on withholding from a sub-issue that an outsider moves away, where the text can still be accepted', async () => {
  const issue = await team.issue(to(await privateAgent()));
  const run = await team.take(issue);
  const child = await run.api.createIssue({ title: 'A part', description: 'Its plan.', parent_issue_id: issue.id });
  await edit(child, { description: PLANTED, parent_issue_id: '' });
  const read = () => run.api.getIssue({ issue_id: child.id });

  expect(await read()).toMatchObject({ description: 'Its plan.', withheld: ['description', 'parent_issue_id'] });
  await accept(child, await waiting(child));
  expect(await read()).toMatchObject({ description: PLANTED, parent_issue_id: null, withheld: [] });
});

it('goes on withholding from an issue that an outsider takes from the agent', async () => {
  const { agent, issue } = await workedIssue();
  const run = await team.take(await team.issue(to(agent)));
  await edit(issue, { description: PLANTED, ...to(team.bo, 'member') });
  const read = () => run.api.getIssue({ issue_id: issue.id });

  expect(await read()).toMatchObject({ assignee_id: team.bo.id, description: 'The first plan.' });
  await accept(issue, await waiting(issue));
  expect(await read()).toMatchObject({ description: PLANTED });
});

it("refuses a run's edit of a withheld field, until that field is accepted", async () => {
  const [first, second] = [`/srv/${unique()}`, `/srv/${unique()}`];
  for (const url of [first, second]) await team.admin.api.addRepository({ url });
  const issue = await team.issue({
    description: 'The first plan.',
    repository_url: first,
    ...to(await privateAgent()),
  });
  const run = await team.take(issue);
  await edit(issue, { description: 'The second plan.', repository_url: second });
  const { revision } = await run.api.getIssue({ issue_id: issue.id });
  const rewrite = () => edit(issue, { description: 'The third plan.', base_revision: revision }, run);
  const refused = (field) => ({ code: 'forbidden', message: expect.stringContaining(`issue's ${field} until`) });

  await expect(rewrite()).rejects.toMatchObject(refused('description'));
  await expect(edit(issue, { repository_ref: 'main' }, run)).rejects.toMatchObject(refused('repository'));
  expect(await edit(issue, { title: 'A better title' }, run)).toMatchObject({ title: 'A better title' });
  const items = await waiting(issue);
  expect(items.map(({ text }) => text)).toEqual(['The second plan.', second]);

  await accept(issue, items);
  expect(await rewrite()).toMatchObject({ description: 'The third plan.' });
});

it('searches, counts and sorts for a run by the text that it is given', async () => {
  const [word, secret] = [unique(), unique()];
  const issue = await team.issue({ title: `Apples ${word}`, description: 'Ripe.', ...to(await privateAgent()) });
  const run = await team.take(issue);
  const unrelated = await team.issue({ title: `Melons ${word}` }, team.bo);
  await edit(issue, { title: `Quinces ${word}`, description: secret });
  await team.issue({ title: secret, parent_issue_id: issue.id }, team.bo);
  const found = async ({ api }, search) => {
    const { items, total } = await api.listIssues({ search, sort: 'title' });
    return [total, ...items.map(({ id }) => id)];
  };

  expect(await found(run, secret)).toEqual([0]);
  expect(await found(run, `quinces ${word}`)).toEqual([0]);
  expect(await found(run, `apples ripe ${word}`)).toEqual([1, issue.id]);
  expect(await found(run, word)).toEqual([2, issue.id, unrelated.id]);
  expect(await found(team.ann, word)).toEqual([2, unrelated.id, issue.id]);

  await accept(issue, await waiting(issue));
  expect(await found(run, secret)).toEqual([1, issue.id]);
});

it('is listed and accepted on the command line, which shows the text first', async () => {
  const { issue } = await workedIssue();
  const comment = await say(issue, 'A remark.\nIn two lines.');
  await edit(issue, { title: 'A new title' });
  const [ann, bo] = [team.ann, team.bo].map((owner) => team.stack.addMachine({ owner }));

  expect((await ann.cli(['issue', 'waiting', issue.identifier])).stdout).toMatch(
    /title.*A new title\n.*comment.*A remark/,
  );
  expect((await bo.cli(['issue', 'accept', issue.identifier, '--yes'])).stderr).toContain('Only someone who may run');
  const { stdout } = await ann.cli(['issue', 'accept', issue.identifier, comment.id, '--yes']);
  expect(stdout).toContain('    A remark.\n    In two lines.');
  expect(await waiting(issue)).toMatchObject([{ kind: 'title' }]);
});
