import { randomUUID } from 'node:crypto';
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { outcome, processesNamed, run, script, ScriptedModel, sharedStack, start, until } from '@retinue/testing';
import { slow } from '../tiers.js';
import { Origin } from './git.js';

const DAY_MS = 24 * 3_600_000;
const OFTEN = { RETINUE_DAEMON_SWEEP_INTERVAL: '200ms' };
let stack, api, machine, agent, origin, root;

beforeAll(async () => {
  stack = await sharedStack();
  api = stack.owner.api;
  root = join(stack.directory, 'workspaces');
  machine = await stack.startDaemon({ env: { ...OFTEN, RETINUE_WORKSPACES_ROOT: root } });
  agent = await stack.addAgent(machine);
  origin = new Origin(stack.directory, { v: 'one', '.gitignore': 'built\nnode_modules\n' });
  origin.git('tag', 'off-branch', origin.branch('gone', { v: 'tagged' }));
  origin.git('branch', '-D', 'gone');
  await api.addRepository({ url: origin.path });
});
afterAll(() => stack?.stop());

function age(path, days) {
  const then = new Date(Date.now() - days * DAY_MS);
  utimesSync(path, then, then);
  return path;
}

const gone = (...paths) => until('directories to go', () => !paths.some((path) => existsSync(path)), 60_000);
const status = async (computer = machine) => (await computer.cli(['daemon', 'status', '--output', 'json'])).json();

/** As this daemon leaves them. */
function restingDirectory(days, parent = root) {
  const path = join(parent, randomUUID());
  mkdirSync(join(path, 'work'), { recursive: true });
  writeFileSync(join(path, 'owner'), `${machine.profile.enrolment().daemon_id} ${machine.profile.directory}`);
  return age(path, days);
}

/** Two, one after the other, show that a whole sweep has begun and ended since. */
async function swept() {
  await gone(restingDirectory(8));
  await gone(restingDirectory(8));
}

async function directoryAfter(shell, fields = { repository_url: origin.path }) {
  const prompt = script({ shell: `set -e; ${shell}; echo ok` });
  const task = await outcome(api, await api.runAgent({ agent_id: agent.id, prompt, ...fields }));
  expect(task.outputs.at(-1)).toMatch(/ok\n$/);
  return dirname(task.work_dir);
}

async function issueRun(assignee) {
  const issue = await api.createIssue({ title: 'Tidy', assignee_type: 'agent', assignee_id: assignee.id });
  const [task] = await until('its run', async () => {
    const { items } = await api.listIssueRuns({ issue_id: issue.id });
    return items.length > 0 && items;
  });
  const close = async () => {
    await api.updateIssue({ issue_id: issue.id, status: 'done' });
    await stack.sql(`UPDATE collab.issues SET closed_at = now() - interval '25 hours' WHERE id = $1`, [issue.id]);
  };
  return { close, path: dirname((await outcome(api, task)).work_dir) };
}

it("removes a one-off run's directory after 7 days, and a thousand more, and shows the disk in use", async () => {
  const path = await directoryAfter('mkdir node_modules; head -c 3000000 /dev/urandom > node_modules/large', {});
  expect((await status()).disk).toEqual({
    directories: 1,
    directories_mb: 3,
    repository_cache_mb: 0,
    package_caches_mb: 1,
  });
  expect((await machine.cli(['daemon', 'status'])).stdout).toMatch(/disk +3 MiB in 1 directories/);
  age(path, 6.9);
  await swept();
  expect(existsSync(path)).toBe(true);

  await gone(age(path, 7.1), ...Array.from({ length: 1_001 }, () => restingDirectory(8)));
  await gone(join(root, '.trash'));
  expect((await status()).disk).toMatchObject({ directories: 0, directories_mb: 0 });
}, 120_000);

it("keeps an open issue's directory however old, and removes it a day after the issue is done", async () => {
  const { path, close } = await issueRun(agent);
  age(path, 100);
  await swept();
  expect(existsSync(path)).toBe(true);
  age(path, 0);
  await close();
  await gone(path);
});

it.each([
  ['an edit', 'echo two > v', 'uncommitted changes'],
  [
    'a new file that git is told not to show',
    'git config status.showUntrackedFiles no; echo > new',
    'uncommitted changes',
  ],
  ['a commit', 'git commit -q --allow-empty -m Mine', 'unpushed commits or a stash'],
  ['a stash', 'echo two > v; git stash -q', 'unpushed commits or a stash'],
  [
    'a commit that only a tag holds',
    'git checkout -q --detach; git commit -q --allow-empty -m Mine; git tag mine; git checkout -q -',
    'unpushed commits or a stash',
  ],
  [
    'an edit in a clone of its own',
    'mkdir built; git clone -q . built/copy; echo two > built/copy/v',
    'uncommitted changes in built/copy',
  ],
  ['a file that git ignores', 'echo Findings > built', 'the ignored file built'],
  ['a file outside git', 'echo Findings > report.md', 'the file report.md, which is in no repository', {}],
  [
    'a file beside a repository',
    'git init -q tidy; mkdir notes; echo Findings > notes/a.md',
    'the file notes/a.md, which is in no repository',
    {},
  ],
  ['a file in its home', 'echo Findings > ~/report.md', 'the file ../home/report.md, which is in no repository'],
  ['a repository that git cannot read', 'echo broken > .git/index', expect.stringContaining('could not be checked')],
])('keeps and lists a directory with %s', async (_, shell, reason, ...fields) => {
  const path = age(await directoryAfter(shell, ...fields), 8);
  const kept = await until('it to be listed', async () => (await status()).kept_directories[0]);

  expect(kept).toEqual({ path: join(path, 'work'), reason });
  expect((await machine.cli(['daemon', 'status'])).stdout).toContain(`${kept.path}: ${kept.reason}`);
  rmSync(path, { recursive: true });
  expect((await status()).kept_directories).toEqual([]);
});

it('removes one whose work is pushed, or that has only installed packages and what the remote had', async () => {
  const bare = join(stack.standIns.directory, 'pushed.git');
  const push = `git init -q --bare ${bare}; git remote set-url origin ${bare}; git commit -q --allow-empty -m Mine; git push -q`;
  const paths = [
    await directoryAfter(push),
    await directoryAfter('mkdir node_modules; echo > node_modules/a.js'),
    await directoryAfter(':', { repository_url: origin.path, repository_ref: 'off-branch' }),
  ];
  await gone(...paths.map((path) => age(path, 8)));
  expect((await status()).kept_directories).toEqual([]);
});

it('removes unsaved work only after the time that the owner chose, and then tells the next turn', async () => {
  const laptop = await stack.startDaemon({ env: { ...OFTEN, RETINUE_DAEMON_KEEP_UNSAVED_FOR: '30d' } });
  const { id: agent_id } = await stack.addAgent(laptop);
  const turn = async (shell) =>
    outcome(api, await api.runAgent({ agent_id, conversation: 'one', prompt: script({ shell }) }));
  const path = age(dirname((await turn('echo Findings > report.md')).work_dir), 29);
  await until('it to be listed', async () => (await status(laptop)).kept_directories[0]);
  await gone(age(path, 31));

  const notices = (await turn(':')).messages.flatMap(({ type, content }) => (type === 'error' ? content : []));
  expect(notices.join()).toContain("This conversation's directory has been removed");
  expect(notices.join()).not.toContain('as it was left');
  await laptop.daemon.stop();
});

it('removes read-only folders, and nothing that a link leads to', async () => {
  const outside = restingDirectory(8, stack.standIns.directory);
  writeFileSync(join(outside, 'precious'), 'mine');
  chmodSync(outside, 0o500);
  const path = await directoryAfter('mkdir -p node_modules/cache; echo > node_modules/cache/file', {});
  for (const link of [join(path, 'work/node_modules/link'), join(root, randomUUID())])
    symlinkSync(age(outside, 8), link);
  for (const folder of ['work/node_modules/cache', 'work/node_modules']) chmodSync(join(path, folder), 0o555);

  await gone(age(path, 8));
  await swept();
  await gone(join(root, '.trash'));
  expect([readFileSync(join(outside, 'precious'), 'utf8'), statSync(outside).mode & 0o777]).toEqual(['mine', 0o500]);
  chmodSync(outside, 0o700);
});

it("leaves alone another daemon's directories, those that name no daemon, and one with a run in it", async () => {
  const other = await stack.startDaemon({ env: { RETINUE_WORKSPACES_ROOT: root } });
  const theirs = dirname((await run(api, await stack.addAgent(other))).work_dir);
  await other.daemon.stop();
  const own = ['notes/work', `${randomUUID()}/photos`, `${randomUUID()}/work`].map((name) =>
    mkdirSync(join(root, name), { recursive: true }),
  );
  const gate = stack.standIns.gate();
  const task = await start(api, agent, gate);
  const busy = await until('its directory', async () => (await api.getTask({ task_id: task.id })).work_dir);

  const paths = [theirs, ...own, dirname(busy)].map((path) => age(path, 30));
  await swept();
  expect(paths.filter((path) => existsSync(path))).toEqual(paths);
  gate.open();
  await other.startDaemon();
  await gone(theirs);
  await other.daemon.stop();
});

it('keeps a directory for a run that arrives while it is being checked', async () => {
  const [checking, { gate, open }] = [stack.standIns.milestone(), stack.standIns.gate()];
  const fields = { repository_url: origin.path, conversation: randomUUID() };
  const hold = `echo > ${checking.touch}; until test -e ${gate}; do sleep 0.02; done; false`;
  const path = age(await directoryAfter(`git config core.fsmonitor '${hold}'`, fields), 8);
  await until('the check', checking.isReached);

  await directoryAfter('echo > built', fields);
  open();
  await swept();
  expect(existsSync(join(path, 'work/built'))).toBe(true);
});

it('drops a cached repository after 14 days without use', async () => {
  await directoryAfter(':');
  const [entry] = readdirSync(join(root, '.repositories')).map((name) => age(join(root, '.repositories', name), 13));
  await swept();
  expect((await status()).disk.repository_cache_mb).toBe(1);
  await gone(age(entry, 15));
});

slow.it("ends a conversation's warm process before its directory goes", async () => {
  const model = await ScriptedModel.start();
  try {
    model.script([{ say: 'Done.' }]);
    const laptop = await stack.startDaemon({ model, env: OFTEN });
    const { path, close } = await issueRun(await stack.addAgent(laptop));
    expect(processesNamed(path)).not.toEqual([]);
    await close();
    await gone(path);
    expect(processesNamed(path)).toEqual([]);
  } finally {
    await model.stop();
  }
});
