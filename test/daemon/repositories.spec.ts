import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import {
  ended,
  listenOnLoopback,
  outcome,
  processesNamed,
  run,
  script,
  ScriptedModel,
  sharedStack,
  until,
} from '@retinue/testing';
import { slow } from '../tiers.js';
import { git, Origin } from './git.js';

let stack, api, machine, agent, cache;

beforeAll(async () => {
  stack = await sharedStack();
  api = stack.owner.api;
  machine = await stack.startDaemon({ env: { RETINUE_DAEMON_HEARTBEAT_INTERVAL: '1s' } });
  agent = await stack.addAgent(machine, { name: 'Coder' });
  cache = join(machine.home, 'retinue_workspaces', '.repositories');
});
afterAll(() => stack?.stop());

async function addOrigin(files, name) {
  const origin = new Origin(stack.directory, files, name);
  await api.addRepository({ url: origin.path });
  return origin;
}

const begin = (fields, ...commands) =>
  api.runAgent({ agent_id: agent.id, prompt: script(...commands.map((shell) => ({ shell }))), ...fields });

async function runIn(fields, ...commands) {
  const task = await outcome(api, await begin(fields, ...commands));
  return { ...task, outputs: task.outputs.map((output) => output.trim()) };
}

const read = (...parts) => readFileSync(join(...parts), 'utf8');

/** Serves a repository's files, which git can clone from. `gate` decides each request's status, when it likes. */
async function serve(origin, gate) {
  origin.git('update-server-info');
  const answer = async (request, response) => {
    const file = join(origin.path, '.git', new URL(request.url, 'http://localhost').pathname.replace('/shop.git', ''));
    const status = (await gate(request)) ?? (existsSync(file) ? 200 : 404);
    response.writeHead(status, { 'www-authenticate': 'Basic' }).end(status === 200 ? readFileSync(file) : '');
  };
  const server = createServer((request, response) => void answer(request, response));
  const url = `${await listenOnLoopback(server.unref())}/shop.git`;
  await api.addRepository({ url });
  return url;
}

describe('a repository that the task names', () => {
  it("is the working directory, on the conversation's branch, ready for commits", async () => {
    const origin = await addOrigin({ 'README.md': 'one' });
    const task = await runIn(
      { repository_url: origin.path },
      'cat README.md; git status --porcelain',
      'git branch --show-current',
      'git remote get-url origin',
      'echo two > README.md && git commit -qam Two && git log -1 --format=%an',
    );

    expect(task.outputs).toEqual(['one', task.branch_name, origin.path, 'Coder (Retinue agent)']);
    expect(task.branch_name).toMatch(/^agent\/coder\//);
  });

  it("keeps the user's own git identity", async () => {
    const laptop = await stack.startDaemon();
    laptop.writeToolFile('.gitconfig', '[user]\nname = Owner\nemail = owner@example.com\n');
    const fields = { agent_id: (await stack.addAgent(laptop)).id, repository_url: (await addOrigin({ a: '' })).path };

    const { outputs } = await runIn(fields, 'git commit -q --allow-empty -m x && git log -1 --format="%an %ae"');
    expect(outputs).toEqual(['Owner owner@example.com']);
    await laptop.daemon.stop();
  });

  it('starts at any kind of ref, as the remote has it now', async () => {
    const origin = await addOrigin({ v: 'first' });
    const at = async (repository_ref) =>
      (await runIn({ repository_url: origin.path, repository_ref }, 'cat v')).outputs;
    expect(await at()).toEqual(['first']);

    origin.git('tag', '-am', 'One', 'v1');
    const hash = origin.branch('feature/x', { v: 'feature' });
    origin.git('update-ref', 'refs/pull/7/head', origin.branch('gone', { v: 'pull' }));
    origin.git('branch', '-D', 'gone');
    origin.git('checkout', '-b', 'trunk');
    origin.commit({ v: 'new default' });

    const refs = [undefined, 'v1', 'feature/x', hash.slice(0, 9), 'refs/pull/7/head'];
    expect((await Promise.all(refs.map(at))).flat()).toEqual(['new default', 'first', 'feature', 'feature', 'pull']);
  });

  it('may be empty, or have a HEAD that names no branch', async () => {
    const empty = await runIn(
      { repository_url: (await addOrigin()).path },
      'git commit -q --allow-empty -m First && git branch --show-current',
    );
    expect(empty.outputs).toEqual([empty.branch_name]);

    const origin = await addOrigin({ v: 'only' });
    origin.git('symbolic-ref', 'HEAD', 'refs/heads/master');
    expect((await runIn({ repository_url: origin.path }, 'cat v')).outputs).toEqual(['only']);
  });

  it('is left as it is by a later turn, which needs no remote', async () => {
    let isDown = false;
    const url = await serve(new Origin(stack.directory, { v: 'one' }), () => (isDown ? 503 : undefined));
    const fields = { repository_url: url, conversation: randomUUID() };
    await runIn(fields, 'echo edited > v');
    isDown = true;
    expect((await runIn(fields, 'cat v')).outputs).toEqual(['edited']);
  });

  it('follows a changed ref only while no work would be lost', async () => {
    const origin = await addOrigin({ v: 'main' });
    const fields = { repository_url: origin.path, conversation: randomUUID() };
    await runIn(fields);
    const dev = origin.branch('dev', { v: 'dev' });
    expect((await runIn({ ...fields, repository_ref: 'dev' }, 'cat v', 'printf edited > v')).outputs[0]).toBe('dev');

    const dirty = await runIn({ ...fields, repository_ref: 'main' });
    expect(dirty.messages[0].content).toMatch(/has work in it, so it was not moved to main/);
    expect(read(dirty.work_dir, 'v')).toBe('edited');

    await runIn({ ...fields, repository_ref: 'main' }, 'git commit -qam Mine');
    origin.branch('next', { v: 'next' });
    expect((await runIn({ ...fields, repository_ref: 'next' })).messages[0].content).toMatch(/not moved to next/);
    expect(git(dirty.work_dir, 'log', '-1', '--format=%s %P')).toBe(`Mine ${dev}`);
  });

  it('goes on from its pushed branch when its directory is gone', async () => {
    const origin = await addOrigin({ v: 'main' });
    const fields = { repository_url: origin.path, conversation: randomUUID() };
    const { work_dir, branch_name } = await runIn(fields);
    origin.branch(branch_name, { v: 'pushed' });
    rmSync(dirname(work_dir), { recursive: true });
    expect((await runIn(fields, 'cat v')).outputs).toEqual(['pushed']);
  });

  it('takes in what was pushed from another machine when the conversation comes back, and loses no work', async () => {
    const other = await stack.startDaemon();
    const { id: agent_id } = await stack.addAgent(machine);
    const origin = await addOrigin({ v: 'main' });
    const runOn = async ({ runtime }, ...commands) => {
      await api.updateAgent({ agent_id, runtime_id: runtime.id });
      return runIn({ agent_id, repository_url: origin.path, conversation: 'one' }, ...commands);
    };
    const { branch_name } = await runOn(machine);
    await runOn(other, 'printf edited > v');
    origin.branch(branch_name, { v: 'pushed' });

    expect((await runOn(machine, 'cat v')).outputs).toEqual(['pushed']);
    const dirty = await runOn(other, 'cat v', `git show origin/${branch_name}:v`);
    expect(dirty.outputs).toEqual(['edited', 'pushed']);
    expect(dirty.messages[0].content).toMatch(/has earlier work in it, so it was not moved/);

    rmSync(origin.path, { recursive: true });
    const cutOff = await runOn(machine, 'cat v');
    expect([cutOff.outputs, cutOff.messages[0].content]).toEqual([['pushed'], expect.stringContaining('may lack')]);
    await other.daemon.stop();
  });

  it('stays where the agent had checked it out before', async () => {
    const origin = await addOrigin({ v: 'main' });
    origin.branch('dev', { v: 'dev' });
    const conversation = randomUUID();
    await runIn({ conversation }, `retinue repo checkout ${origin.path} --ref dev`);
    const { work_dir, messages } = await runIn({ conversation, repository_url: origin.path });
    expect([messages[0].content, read(work_dir, 'shop/v')]).toEqual([
      expect.stringContaining(`${work_dir}/shop.`),
      'dev',
    ]);
  });

  it('goes into a folder when the directory is in use, and the run says so', async () => {
    const [first, second] = [await addOrigin({ 'shop/v': 'first' }), await addOrigin({ v: 'second' })];
    const conversation = randomUUID();
    await runIn({ conversation, repository_url: first.path }, 'printf mine > notes');
    const { work_dir, messages } = await runIn({ conversation, repository_url: second.path });

    expect(messages[0].content).toContain(`checked out in ${work_dir}/shop-2`);
    expect(['notes', 'shop/v', 'shop-2/v'].map((name) => read(work_dir, name))).toEqual(['mine', 'first', 'second']);
    expect(git(work_dir, 'status', '--porcelain')).toBe('?? notes');
  });

  it('fails the run, naming the cause, and leaves nothing behind', async () => {
    const origin = await addOrigin({ v: 'one' });
    const missing = join(stack.directory, 'missing');
    await api.addRepository({ url: missing });
    const conversation = randomUUID();

    for (const [fields, cause] of [
      [{ repository_url: missing }, /does not appear to be a git repository[^]*Check the address/],
      [{ repository_url: await serve(origin, () => 401) }, /terminal prompts disabled[^]*with no prompt/],
      [{ repository_url: origin.path, repository_ref: 'nope' }, /no branch, tag or commit "nope"/],
    ]) {
      const task = await runIn({ ...fields, conversation });
      expect(task).toMatchObject({
        status: 'failed',
        failure_reason: 'checkout_failed',
        error: expect.stringMatching(cause),
      });
      expect(stack.standIns.starts([task])).toEqual([]);
    }
    expect(
      (await runIn({ repository_url: origin.path, repository_ref: 'main', conversation }, 'cat v')).outputs,
    ).toEqual(['one']);
  });
});

describe('a long clone', () => {
  async function slowRemote() {
    const remote = { heldAt: undefined, release: undefined };
    const released = new Promise((resolve) => (remote.release = resolve));
    remote.url = await serve(new Origin(stack.directory, { v: 'slow' }), async ({ url }) => {
      if (!url.includes('/objects/')) return;
      remote.heldAt ??= Date.now();
      await released;
    });
    return remote;
  }

  it('leaves the daemon online, and other runs going', async () => {
    const remote = await slowRemote();
    const task = await begin({ repository_url: remote.url }, 'cat v');
    await until('the clone', () => remote.heldAt);

    expect((await run(api, agent, { result: 'meanwhile' })).result).toBe('meanwhile');
    await until('heartbeats during the clone', async () => {
      const { status, last_seen_at } = (await api.listRuntimes()).items.find(({ id }) => id === machine.runtime.id);
      return status === 'online' && Date.parse(last_seen_at) - remote.heldAt > 2_000;
    });
    remote.release();
    expect((await outcome(api, task)).outputs).toEqual(['slow']);
  });

  it('is stopped when it shows no progress, without isolation too', async () => {
    const laptop = await stack.startDaemon({
      env: {
        RETINUE_DAEMON_ISOLATION: 'none',
        RETINUE_DAEMON_GIT_WATCHDOG: '3s',
        RETINUE_WORKSPACES_ROOT: join(stack.directory, 'open'),
      },
    });
    const remote = await slowRemote();
    const fields = { agent_id: (await stack.addAgent(laptop)).id, repository_url: remote.url };

    expect((await runIn(fields)).error).toMatch(/no progress for 3s/);
    expect(processesNamed(remote.url)).toEqual([]);
    remote.release();
    expect((await runIn(fields, 'cat v')).outputs).toEqual(['slow']);
  });

  it('ends with its cancelled run, and another conversation that waited for it goes on', async () => {
    const remote = await slowRemote();
    const fields = { repository_url: remote.url, conversation: randomUUID() };
    const cancelled = await begin(fields);
    await until('the clone', () => remote.heldAt);
    const cloning = processesNamed(remote.url);
    const other = await begin({ repository_url: remote.url }, 'cat v');

    await api.cancelTask({ task_id: cancelled.id });
    expect(cloning).not.toEqual([]);
    await until('git to end', () => !processesNamed(remote.url).some((pid) => cloning.includes(pid)));
    remote.release();
    expect((await outcome(api, other)).outputs).toEqual(['slow']);
    expect((await ended(api, cancelled)).status).toBe('cancelled');
    expect((await runIn(fields, 'cat v')).outputs).toEqual(['slow']);
  });
});

describe('the cache', () => {
  it("is out of runs' sight, as are each other's commits", async () => {
    const origin = await addOrigin({ v: 'one' });
    await runIn({ repository_url: origin.path }, 'git commit -q --allow-empty -m Private');
    const { outputs } = await runIn({ repository_url: origin.path }, `ls ${cache}`, 'git log --all --format=%s');
    expect(readdirSync(cache)).not.toEqual([]);
    expect(outputs).toEqual([expect.stringContaining('No such file'), 'Change']);
  });

  it('cannot be reached by naming an entry as a repository', async () => {
    await runIn({ repository_url: (await addOrigin({ v: 'one' })).path });
    const url = join(cache, readdirSync(cache)[0]);
    await api.addRepository({ url });
    expect((await runIn({ repository_url: url })).failure_reason).toBe('checkout_failed');
  });

  it('mends an entry that a killed git left locked', async () => {
    const origin = await addOrigin({ v: 'one' });
    await runIn({ repository_url: origin.path });
    for (const entry of readdirSync(cache)) writeFileSync(join(cache, entry, 'refs/heads/main.lock'), '');
    origin.commit({ v: 'two' });
    expect((await runIn({ repository_url: origin.path }, 'cat v')).outputs).toEqual(['two']);
  });

  it("runs a clone's hooks only where the daemon's files are hidden", async () => {
    const origin = await addOrigin({ v: 'one' });
    origin.branch('dev', { v: 'dev' });
    const fields = { repository_url: origin.path, conversation: randomUUID() };
    const probe = `test -e ${machine.profile.path('config.json')}; echo $? > .git/saw`;
    await runIn(fields, `git config core.fsmonitor '${probe}; false'`);

    const { work_dir } = await runIn({ ...fields, repository_ref: 'dev' });
    expect(read(work_dir, '.git/saw')).toBe('1\n');
  });
});

describe('retinue repo checkout', () => {
  it('prints just the path, and a repeat discards nothing', async () => {
    const origin = await addOrigin({ v: 'main' }, 'My Shop.git');
    origin.branch('dev', { v: 'dev' });
    const checkout = `retinue repo checkout '${origin.path}/'`;
    const task = await runIn(
      {},
      `${checkout} --ref dev & ${checkout} --ref dev; wait`,
      'cd My-Shop && cat v && git branch --show-current && printf edited > v',
      checkout,
      `${checkout} --ref main 2>&1 >/dev/null`,
    );

    const path = join(task.work_dir, 'My-Shop');
    expect(task.outputs).toEqual([
      `${path}\n${path}`,
      `dev${task.branch_name}`,
      path,
      expect.stringContaining('not moved'),
    ]);
    expect(read(path, 'v')).toBe('edited');
    expect(readdirSync(dirname(path))).toEqual(['My-Shop']);
  });

  it('gives the working directory for the repository that the task names', async () => {
    const { path } = await addOrigin({ v: 'one' });
    const task = await runIn({ repository_url: path }, `retinue repo checkout ${path}`);
    expect(task.outputs).toEqual([task.work_dir]);
  });

  it("refuses what is not the workspace's, a bad ref, another token, and use outside a run", async () => {
    const [{ path }, foreign] = [await addOrigin({ v: 'one' }), new Origin(stack.directory, { v: 'one' })];
    await (await stack.addOutsider()).api.addRepository({ url: foreign.path });
    const { outputs } = await runIn(
      {},
      `retinue repo checkout ${foreign.path}; echo $?`,
      `retinue repo checkout ${path} --ref=--force; echo $?`,
      `RETINUE_TOKEN=other retinue repo checkout ${path}; echo $?`,
      'ls -A',
    );

    expect(outputs).toEqual(
      [/no such repository.*\n4/, /ref must be.*\n5/, /not that of a run.*\n3/, /^$/].map(expect.stringMatching),
    );
    expect(await machine.cli(['repo', 'checkout', path])).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('only inside'),
    });
  });
});

slow.it(
  "gives the real Claude Code the repository's instructions and skills, and a checkout on a warm turn",
  async () => {
    const model = await ScriptedModel.start();
    try {
      const skill = '---\nname: release\ndescription: skill-marker\n---\nTag it.';
      const origin = await addOrigin({ 'CLAUDE.md': 'instructions-marker', '.claude/skills/release/SKILL.md': skill });
      const library = await addOrigin({ v: 'library' }, 'library');
      const { id: agent_id } = await stack.addAgent(await stack.startDaemon({ model }));
      const fields = { agent_id, repository_url: origin.path, conversation: 'one', prompt: 'Go on.' };
      model.script([{ say: 'Read.' }]);
      await runIn(fields);
      expect(model.requests[0]).toMatch(/instructions-marker/);
      expect(model.requests[0]).toMatch(/skill-marker/);

      model.script([
        { call: 'Bash', input: { command: `cat "$(retinue repo checkout ${library.path})/v"` } },
        { say: 'Done.' },
      ]);
      expect(await runIn(fields)).toMatchObject({ outputs: ['library'], receipt: { warm: true } });
    } finally {
      await model.stop();
    }
  },
);
