import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { agentFromDraft } from '@retinue/contracts';
import { rigOf } from '@retinue/harnesses/rigs/index';
import { outcome, ScriptedModel, sharedStack, until } from '@retinue/testing';
import { execa } from 'execa';
import { at, taskOf, to } from './set-up.js';

const PROVIDERS = ['claude', 'codex'];
const AUTHOR = '-c user.name=Agent -c user.email=agent@example.com';

let stack, api;
/** By provider: its machine, its own scripted model, and how that model asks it for a shell command. */
const tools = {};

beforeAll(async () => {
  stack = await sharedStack();
  api = stack.owner.api;
  for (const provider of PROVIDERS) {
    const model = await ScriptedModel.start();
    tools[provider] = { model, shell: rigOf(provider).shell, machine: await stack.startDaemon({ model, provider }) };
  }
});
afterAll(() => Promise.all([stack?.stop(), ...Object.values(tools).map(({ model }) => model.stop())]));

const commentsOn = async ({ id }) => (await api.listComments({ issue_id: id })).items;
const statusOf = async ({ id }) => (await api.getIssue({ issue_id: id })).status;

async function completed(task) {
  const result = await outcome(api, task);
  expect(result).toMatchObject({ status: 'completed', error: null });
  return result;
}

async function newRepository(name) {
  const url = join(stack.standIns.directory, name);
  mkdirSync(url);
  writeFileSync(join(url, 'greeting.txt'), 'Helo\n');
  await execa('sh', ['-c', `git init -q -b main && git add . && git ${AUTHOR} commit -qm Start`], { cwd: url });
  return api.addRepository({ url });
}

describe.each(PROVIDERS)('the real %s', (provider) => {
  it('commits in the repository of its issue, reports through the CLI, and resumes its session for a reply', async () => {
    const { model, machine, shell } = tools[provider];
    const agent = await stack.addAgent(machine, {
      instructions: 'instructions-marker',
      description: 'description-marker',
    });
    const { url } = await newRepository(provider);
    const issue = await api.createIssue({
      title: 'Mend the greeting',
      description: 'issue-marker',
      repository_url: url,
    });
    const key = issue.identifier;
    model.script([
      shell(
        `cd "$(retinue repo checkout ${url})" && grep Helo greeting.txt && echo Hello > greeting.txt && git ${AUTHOR} commit -qam Mend`,
      ),
      shell(
        `cd "$(retinue repo checkout ${url})" && git log --format='%s on %D' -1 | retinue issue comment add ${key} --content-stdin`,
      ),
      shell(`retinue issue status ${key} in_review`),
      { say: 'first-answer-marker' },
    ]);
    const first = await completed(taskOf(await api.updateIssue({ issue_id: key, ...to(agent) })));
    for (const marker of ['instructions-marker', 'issue-marker', 'Working on an issue'])
      expect(model.requests[0]).toContain(marker);
    expect(model.requests.join()).not.toContain('description-marker');
    const [report] = await commentsOn(issue);
    expect(report).toMatchObject({ author_id: agent.id, content: `Mend on HEAD -> ${first.branch_name}\n` });
    expect(await statusOf(issue)).toBe('in_review');

    model.script([shell(`retinue issue comment add ${key} --content 'It was a typo.'`), { say: 'Done.' }]);
    const reply = await api.addComment({ issue_id: key, parent_id: report.id, content: 'What was wrong?' });
    const second = await completed(taskOf(reply));
    expect(model.requests[0]).toMatch(/first-answer-marker[^]*What was wrong\?/);
    expect(second).toMatchObject({ work_dir: first.work_dir, receipt: { warm: true } });
    const sessions = await stack.sql('SELECT DISTINCT session_id FROM run_scheduler.tasks WHERE origin_id = $1', [
      issue.id,
    ]);
    expect(sessions).toEqual([{ session_id: expect.any(String) }]);
    expect((await commentsOn(issue)).slice(2)).toMatchObject([
      { content: 'It was a typo.', parent_id: reply.id, task_id: second.id },
    ]);
  });

  it('chats on a warm process, and reads its chat', async () => {
    const { model, machine, shell } = tools[provider];
    const { id: chat_id } = await api.createChat({ agent_id: (await stack.addAgent(machine)).id });
    const say = async (content) => completed(taskOf(await api.sendChatMessage({ chat_id, content })));
    model.script([{ say: 'Hello, Bo.' }, shell('retinue chat history'), { say: 'You are Bo.' }]);
    await say('I am Bo.');
    const second = await say('Who am I?');
    expect(second).toMatchObject({ receipt: { warm: true }, outputs: [expect.stringContaining('Hello, Bo.')] });
    expect((await api.listChatMessages({ chat_id })).items[0]).toMatchObject({
      content: 'You are Bo.',
      status: 'completed',
    });
  });

  it('leads a squad, and delegates to a member on the other tool', async () => {
    const [leading, serving] = [tools[provider], tools[PROVIDERS.find((other) => other !== provider)]];
    const [leader, member] = [await stack.addAgent(leading.machine), await stack.addAgent(serving.machine)];
    const squad = await api.createSquad({ name: 'Web', leader_id: leader.id });
    await api.addSquadMember({ squad_id: squad.id, member_id: member.id, role: 'role-marker' });
    const issue = await api.createIssue({ title: 'Add a test' });
    const key = issue.identifier;
    leading.model.script([
      leading.shell(
        `retinue issue comment add ${key} --content '${at(member)} Write it.' && retinue squad activity ${key} action`,
      ),
      { say: 'Delegated.' },
      leading.shell(`retinue issue status ${key} in_review && retinue squad activity ${key} no_action`),
      { say: 'Nothing to add.' },
    ]);
    serving.model.script([{ say: 'The test is written.' }]);
    await api.updateIssue({ issue_id: key, ...to(squad, 'squad') });

    const runs = await until('the third run', async () => {
      const { items } = await api.listIssueRuns({ issue_id: key });
      return items.length === 3 && items;
    });
    for (const run of runs) await completed(run);
    expect(runs.map(({ agent_id }) => agent_id)).toEqual([leader.id, member.id, leader.id]);
    expect(leading.model.requests[0]).toContain('role-marker');
    expect(serving.model.requests[0]).toContain('Write it.');
    expect(leading.model.requests[2]).toContain('The test is written.');
    expect((await commentsOn(issue)).map(({ author_id }) => author_id)).toEqual([leader.id, member.id]);
    expect(await statusOf(issue)).toBe('in_review');
  });

  it('runs the Builder, whose conversation ends in an agent', async () => {
    const { model, machine } = tools[provider];
    const { id: draft_id } = await api.createDraft({ runtime_id: machine.runtime.id });
    const ask = async (content, prose, fields) => {
      model.script([{ say: `${prose}\n<agent_draft>${JSON.stringify(fields)}</agent_draft>` }]);
      const { task_id } = await api.askBuilder({ draft_id, content });
      for await (const { text, draft } of api.watchBuilder({ draft_id, task_id })) {
        expect(prose.startsWith(text)).toBe(true);
        if (draft) return draft;
      }
    };
    await ask('A reviewer.', 'Which language?', { name: `Built on ${provider}`, instructions: 'Review.' });
    expect(model.requests[0]).toMatch(/The Agent Builder[^]*user_request|user_request[^]*The Agent Builder/);
    const draft = await ask('Go.', 'Here it is.', { instructions: 'Review Go code.' });

    const agent = await api.createAgent(agentFromDraft(draft));
    expect(agent).toMatchObject({
      name: `Built on ${provider}`,
      instructions: 'Review Go code.',
      runtime_id: machine.runtime.id,
    });
    expect((await api.getDraft({ draft_id })).archived).toBe(true);
  });
});
