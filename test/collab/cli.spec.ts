import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { built, until } from '@retinue/testing';
import { execa } from 'execa';
import which from 'which';
import { at, EVERYONE, to, unique, useTeam } from './set-up.js';

const team = useTeam();
let machine;

beforeAll(() => {
  machine = team.stack.addMachine({ owner: team.ann });
  mkdirSync(join(machine.home, 'work'));
});

const attempt = (args, options) => machine.cli(args, { cwd: join(machine.home, 'work'), ...options });

async function retinue(args, options) {
  const result = await attempt(args, options);
  expect(result).toMatchObject({ exitCode: 0 });
  return result;
}

const json = async (...args) => (await retinue([...args, '--output', 'json'])).json();
const asPerson = ({ token }) => ({ env: { RETINUE_TOKEN: token } });
const inRun = ({ token, id, workspace_id }, input) => ({
  input,
  env: {
    RETINUE_TOKEN: token,
    RETINUE_TASK_ID: id,
    RETINUE_WORKSPACE_ID: workspace_id,
    RETINUE_SERVER_URL: team.stack.url,
  },
});
const nextRun = async (isWanted, count = 0) =>
  team.take(
    await until(
      'a dispatch',
      () =>
        team.machines[0].dispatches.filter(
          (dispatch, index, all) =>
            isWanted(dispatch) && all.findIndex(({ task_id }) => task_id === dispatch.task_id) === index,
        )[count],
    ),
  );

describe('issues from the command line', () => {
  it('are created, assigned by a loose name, listed and changed', async () => {
    const [agent, word] = [await team.agent({ name: 'Frontend Reviewer' }), unique()];
    await team.agent({ name: 'Backend Reviewer' });
    const issue = await json(
      'issue',
      'create',
      '--title',
      word,
      '--description',
      String.raw`C:\new\temp\\share`,
      '--priority',
      'high',
    );
    expect(issue).toMatchObject({ description: String.raw`C:\new\temp\\share`, priority: 'high' });
    const key = issue.identifier;

    expect(await attempt(['issue', 'assign', key, '--to', 'reviewer'])).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('more than one'),
    });
    expect(await attempt(['issue', 'assign', key, '--to', 'Frontend Reviewer'], asPerson(team.admin))).toMatchObject({
      exitCode: 3,
    });
    expect((await attempt(['issue', 'assign', key, '--to', 'nobody here'])).exitCode).toBe(4);
    expect(await json('issue', 'assign', key, '--to', team.bo.email)).toMatchObject(to(team.bo, 'member'));
    expect(await json('issue', 'assign', key, '--to-id', agent.id, '--no-start')).toMatchObject({
      ...to(agent),
      trigger_outcomes: [],
    });
    expect((await json('issue', 'assign', key, '--unassign')).assignee_id).toBeNull();
    expect((await retinue(['issue', 'assign', key, '--to', 'front'])).stderr).toMatch(
      /^Frontend Reviewer has a new task: /,
    );

    await json('issue', 'create', '--title', word, '--parent', key);
    expect(await json('issue', 'list', '--search', word, '--limit', '1')).toMatchObject({
      issues: [{ parent_issue_id: issue.id }],
      total: 2,
      limit: 1,
      offset: 0,
      has_more: true,
    });
    expect((await retinue(['issue', 'status', key, 'blocked'])).stdout).toMatch(
      new RegExp(`${key} +blocked +high +Frontend Reviewer`),
    );
    expect(
      (await retinue(['issue', 'list', '--assignee', 'front', '--status', 'blocked'])).stdout.split('\n'),
    ).toHaveLength(2);
    expect(await json('issue', 'update', key, '--title', 'New')).toMatchObject({
      title: 'New',
      description: String.raw`C:\new\temp\\share`,
      ...to(agent),
    });
    await retinue(['issue', 'delete', key, '--yes']);
    expect((await attempt(['issue', 'get', key])).exitCode).toBe(4);
  });

  it('take comments from files under the current directory, and list them', async () => {
    const { identifier: key } = await team.issue();
    const add = (...flags) => ['issue', 'comment', 'add', key, ...flags];
    writeFileSync(join(machine.home, 'work', 'inside.md'), String.raw`a\n`);
    writeFileSync(join(machine.home, 'outside.md'), 'b');
    symlinkSync('../outside.md', join(machine.home, 'work', 'link.md'));
    for (const path of ['../outside.md', 'link.md'])
      expect((await attempt(add('--content-file', path))).stderr).toContain('--allow-external-file');

    const root = await json(...add('--content-file', 'inside.md'));
    await json(...add('--content-file', 'link.md', '--allow-external-file', '--parent', root.id.slice(0, 8)));
    const last = await json(...add('--content', 'c', '--parent', root.id));
    const listed = async (...flags) =>
      (await json('issue', 'comment', 'list', key, ...flags)).map(({ content }) => content);
    expect(await listed()).toEqual([String.raw`a\n`, 'b', 'c']);
    expect(await listed('--thread', root.id, '--tail', '2')).toEqual(['b', 'c']);
    await json('issue', 'comment', 'update', root.id, '--content', 'a');
    await json('issue', 'comment', 'delete', last.id);
    expect([await listed('--roots-only'), await listed('--since', root.created_at)]).toEqual([['a'], ['b']]);
  });

  it('have runs that are listed, read, cancelled and run again', async () => {
    const issue = await team.issue(to(await team.agent()));
    const [run, key] = [await team.take(issue), issue.identifier];
    await run.say('One', 'Two');
    const short = (await retinue(['issue', 'runs', key])).stdout.split('\n')[1].split(' ')[0];
    expect(await json('issue', 'run-messages', short, '--issue', key, '--since', '1')).toMatchObject([
      { seq: 2, content: 'Two', issue_id: issue.id },
    ]);
    expect((await json('issue', 'cancel-task', short, '--issue', key)).status).toBe('cancelled');
    expect(await json('issue', 'rerun', key)).toMatchObject({ issue_id: issue.id, agent_id: run.agent_id });
  });
});

it('manages repositories and squads, and lets a leader work from inside its run', async () => {
  await retinue(['repo', 'add', '/srv/one', '--url', '/srv/two'], asPerson(team.admin));
  await retinue(['repo', 'remove', '/srv/two/'], asPerson(team.admin));
  expect((await attempt(['repo', 'add', '/srv/three'])).exitCode).toBe(3);
  await retinue(['workspace', 'update', '--max-chain-links', '7'], asPerson(team.admin));
  expect((await json('workspace', 'get')).max_chain_links).toBe(7);

  const [leader, member, name] = [await team.agent(), await team.agent(), unique()];
  await json('squad', 'create', '--name', name, '--leader', leader.name);
  await json('squad', 'update', name, '--instructions', 'Ship small.');
  await json('squad', 'member', 'add', name, '--member-id', member.name);
  await json('squad', 'member', 'add', name, '--member-id', team.bo.id, '--type', 'member');
  await json('squad', 'member', 'set-role', name, '--member-id', member.id, '--role', 'Tests.');
  await json('squad', 'member', 'remove', name, '--member-id', team.bo.id, '--type', 'member');
  expect(await json('squad', 'member', 'list', name)).toMatchObject([
    { member_id: leader.id },
    { member_id: member.id, role: 'Tests.' },
  ]);

  const issue = await json(
    'issue',
    'create',
    '--title',
    'Ship',
    '--assignee',
    name,
    '--repo',
    '/srv/one',
    '--ref',
    'dev',
  );
  const run = await team.take(issue);
  expect(run.repository).toEqual({ url: '/srv/one', ref: 'dev' });
  expect((await retinue(['repo', 'list'], inRun(run))).stdout).toMatch(/^URL +DESCRIPTION\n\/srv\/one$/);
  expect(
    (await retinue(['issue', 'comment', 'add', issue.identifier, '--content-stdin'], inRun(run, at(member)))).stderr,
  ).toContain('has a new task');
  expect(
    (await retinue(['issue', 'create', '--title', 'Part', '--assignee', member.name], inRun(run))).json(),
  ).toMatchObject({ creator_id: leader.id, ...to(member) });
  expect(
    (await retinue(['squad', 'activity', issue.identifier, 'action', '--reason', 'Split.'], inRun(run))).stdout,
  ).toMatch(/action +Split\./);
  for (const args of [
    ['squad', 'delete', name],
    ['repo', 'add', '/srv/x'],
    ['chat', 'send', member.id, '--message', 'x'],
  ])
    expect((await attempt(args, inRun(run))).exitCode).toBe(3);
  expect((await json('squad', 'delete', name)).archived_at).not.toBeNull();

  const oneOff = await json('agent', 'run', member.name, '--prompt', 'Look.', '--repo', '/srv/one', '--ref', 'v1');
  expect((await team.take(oneOff)).repository).toEqual({ url: '/srv/one', ref: 'v1' });
});

describe('a chat from the command line', () => {
  it('is sent to a message at a time, read from inside its run, and managed', async () => {
    const agent = await team.agent();
    const first = await json('chat', 'send', agent.name, '--message', 'One');
    await (await team.take(first)).finish('Re: One');
    const chat = first.chat_session_id;
    const run = await team.take(await json('chat', 'send', agent.name, '--message', 'Two', '--chat-id', chat));
    const history = (await retinue(['chat', 'history'], inRun(run))).json();
    expect(history.map(({ content }) => content)).toEqual(['One', 'Re: One', 'Two', '']);
    expect((await retinue(['chat', 'thread', history[0].id], inRun(run))).json()).toEqual(history.slice(0, 2));

    expect(await json('chat', 'stop', 'One')).toEqual({ restored: ['Two'] });
    expect(await json('chat', 'update', chat, '--pinned', '--title', 'Plans')).toMatchObject({
      pinned: true,
      archived: false,
    });
    expect((await retinue(['chat', 'list'])).stdout).toMatch(/yes .* Plans/);
    await retinue(['chat', 'delete', 'Plans', '--yes']);
  });

  it('at a terminal offers starters that only fill the composer, sends a paste whole, and stops at Ctrl-C', async () => {
    const agent = await team.agent({
      ...EVERYONE,
      conversation_starters: [{ label: 'Review', prompt: 'Review this:\nthe page' }],
    });
    const terminal = execa(which.sync('script'), ['-qec', `node ${built('cli')} chat ${agent.name}`, '/dev/null'], {
      env: machine.env,
      extendEnv: false,
    });
    let screen = '';
    terminal.stdout.on('data', (chunk) => (screen += chunk));
    const type = async (shown, keys) => {
      await until(`the terminal to show ${shown}`, () => shown.test(screen));
      screen = '';
      terminal.stdin.write(keys);
    };
    const isOwn = ({ agent_id }) => agent_id === agent.id;

    await type(/\/1 {2}Review[^]*\[\?2004h[^]*> /, '/1\r');
    await type(/the page/, ', please');
    await until('the typing to show', () => screen.includes('please'));
    expect((await team.api.listChats({ agent_id: agent.id })).items).toEqual([]);
    terminal.stdin.write('\r');
    const first = await nextRun(isOwn);
    expect(first.prompt).toBe('Review this:\nthe page, please');
    await first.say('Looks good.');
    await first.finish('Looks good.');

    await type(/Looks good\.[^]*> /, 'See \x1b[200~make \\\r\tall\r\n\n/exit\x1b[201~ now\r');
    const pasted = await nextRun(isOwn, 1);
    expect(pasted.prompt).toBe('See make \\\n\tall\n\n/exit now');
    await pasted.say('Seen.');
    await pasted.finish('Seen.');

    await type(/Seen\.[^]*> /, 'Again\r');
    await nextRun(isOwn, 2);
    await type(/Again/, '\x03');
    await type(/cancelled[^]*> .*Again/, '\x15/exit\r');
    await expect(terminal).resolves.toMatchObject({ exitCode: 0 });
    expect(screen).toContain('--chat-id');
    expect(screen).toContain('\x1b[?2004l');
  });
});

it('builds an agent in conversation, with an edit by hand', async () => {
  const name = unique();
  const left = await retinue(['agent', 'build', '--runtime-id', team.runtime.id], { input: `/set name ${name}\n` });
  expect(await json('agent', 'drafts')).toMatchObject([{ draft: { name } }]);
  const building = retinue(['agent', 'build', '--draft-id', left.stderr.split(' ').at(-1)], {
    input: 'A reviewer.\n/create\n',
  });
  await (
    await nextRun(({ agent_name }) => agent_name === 'Agent Builder')
  ).finish('Done.\n<agent_draft>{"instructions":"Review."}</agent_draft>');
  expect(await building).toMatchObject({
    stdout: 'Done.',
    stderr: expect.stringMatching(/Changed in the draft: instructions\.\nCreated/),
  });
  expect([(await json('agent', 'get', name)).instructions, await json('agent', 'drafts')]).toEqual(['Review.', []]);
});
