import { randomUUID } from 'node:crypto';
import { existsSync, mkdtempSync, readFileSync, rmdirSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { getPriority, tmpdir } from 'node:os';
import { join } from 'node:path';
import { commandLineOf, isRoot, processTree } from '@retinue/processes';
import { outcome, processesNamed, run, Stack, start, until } from '@retinue/testing';
import { execa } from 'execa';
import { ACCOUNTS, inRun, startMachine } from './set-up.js';

const MIB = 2 ** 20;
const LIMITS = { RETINUE_DAEMON_RUN_MEMORY_MB: '300', RETINUE_DAEMON_RUN_MAX_PROCESSES: '200' };
const PROGRAMS = ['dd', 'fallocate', 'nice', 'perl'];

/** Each eater stops by itself at a few times the limit, and holds what it has for long enough to be seen. */
const HOLD = 'sleep 20';
const EATERS = {
  memory: `node -e "kept = Array.from({ length: 14 }, () => Buffer.alloc(50 * ${MIB}, 1))
    child_process.execSync(process.argv[1])"`,
  sharedMemory: 'dd if=/dev/zero of=/dev/shm/full bs=1M count=600;',
  namelessFile: `perl -e '$name = "kept"; open(F, ">&=", syscall(${process.arch === 'x64' ? 319 : 279}, $name, 0));
    print F "x" x ${MIB} for 1..600; system(@ARGV)'`,
  processes: 'i=0; while [ $((i += 1)) -le 500 ]; do sleep 21.5 >/dev/null 2>&1 & done;',
  threads: `UV_THREADPOOL_SIZE=500 node -e "fs.stat('.', () => child_process.execSync(process.argv[1]))"`,
};
const eating = (what, then = HOLD) => `${EATERS[what]} ${EATERS[what].endsWith(';') ? then : `'${then}'`}`;

let stack, api, smallDisk;

/** Only root can mount a file system. The servers are then on it too, so a full disk would fail their writes. */
const canMount = isRoot() && process.env.TEST_NETWORK;
const withSmallDisk = canMount ? describe : describe.skip;

beforeAll(async () => {
  if (canMount) {
    smallDisk = mkdtempSync(join(tmpdir(), 'retinue-disk-'));
    await execa('mount', ['-t', 'tmpfs', '-o', 'size=1800m,nr_inodes=100k,mode=755', 'small', smallDisk]);
  }
  stack = await Stack.start({ parent: smallDisk });
  ({ api } = stack.owner);
});
afterAll(async () => {
  await stack?.stop();
  if (!smallDisk) return;
  await execa('umount', ['--lazy', smallDisk]);
  rmdirSync(smallDisk);
});

const machineWith = (env, account) =>
  startMachine(stack, {
    account,
    env,
    prepare: (machine) => PROGRAMS.forEach((name) => machine.installTool(name, `/usr/bin/${name}`)),
  });

/** Runs the command while a neighbour works and the API is written to, and sees that neither of those suffers. */
async function besideOthers(machine, command) {
  const [agent, other] = [await stack.addAgent(machine), await stack.addAgent(machine)];
  const [begun, gate] = [stack.standIns.milestone(), stack.standIns.gate()];
  const write = (name) => ({ shell: `dd if=/dev/zero of=${name} bs=1M count=2 2>/dev/null; wc -c < ${name}` });
  const neighbour = await start(api, other, write('before'), begun, gate, write('after'));
  await until('the neighbour to begin', () => begun.isReached());

  const eater = run(api, agent, { shell: `echo kept > work.txt; ${command}` });
  const ending = eater.then(() => 'ended');
  let description;
  do {
    description = randomUUID();
    await api.updateAgent({ agent_id: other.id, description });
  } while ((await Promise.race([ending, api.getAgent({ agent_id: other.id })])) !== 'ended');

  gate.open();
  expect(await api.getAgent({ agent_id: other.id })).toMatchObject({ description });
  expect(await outcome(api, neighbour)).toMatchObject({ status: 'completed', outputs: Array(2).fill(`${2 * MIB}\n`) });
  const task = await eater;
  expect(readFileSync(join(task.work_dir, 'work.txt'), 'utf8')).toBe('kept\n');
  return task;
}

const ended = (failure_reason, error) => ({ status: 'failed', failure_reason, error: expect.stringMatching(error) });
const OUT_OF_MEMORY = ended('memory_limit', /one run may hold 300 MiB.*--run-memory-mb/);
const TOO_MANY = ended('process_limit', /one run may have 200\..*--run-max-processes/);

describe.each(ACCOUNTS)("on %s's daemon", (account) => {
  let machine, agent;
  beforeAll(async () => {
    // A disk in memory fills faster than any real one, so its reserve is nearer to a real one's than a tenth.
    machine = await machineWith({ ...LIMITS, ...(canMount && { RETINUE_DAEMON_MIN_FREE_DISK_MB: '900' }) }, account);
    agent = await stack.addAgent(machine);
  });
  afterAll(() => machine.daemon.stop());

  it.each([
    ['memory', OUT_OF_MEMORY],
    ['sharedMemory', OUT_OF_MEMORY],
    ['namelessFile', OUT_OF_MEMORY],
    ['processes', TOO_MANY],
    ['threads', TOO_MANY],
  ])('ends a run that eats %s, and no other', async (what, ending) => {
    expect(await besideOthers(machine, eating(what))).toMatchObject(ending);
    expect(processesNamed('21.5')).toEqual([]);
  });

  it('counts the pages that forked workers share once, and puts the run behind the daemon', async () => {
    // The watcher has measured the run by the time that it lowers the session which the workers wait in.
    const lowered =
      existsSync('/proc/self/autogroup') && 'until grep -q "nice 10" /proc/self/autogroup; do sleep 0.1; done';
    const workers = `perl -MPOSIX -e '$kept = "x" x $ARGV[0]; for (1..8) { fork or do { close STDOUT; close STDERR; sleep 30; exit } }
      fork or do { setsid; exec $ARGV[1] }; wait; print "done"' ${60 * MIB} '${lowered || 'sleep 2'}'`;
    const gate = stack.standIns.gate();
    const task = await start(api, agent, { shell: workers }, { shell: 'nice; cat /proc/self/oom_score_adj' }, gate);
    const isLowered = ({ pid }) => commandLineOf(pid).includes('slirp4netns') && getPriority(pid) >= 10;
    await until('its network to yield too', () =>
      processTree([machine.profile.daemonProcess.running().pid]).some(isLowered),
    );
    gate.open();
    const niceness = Math.min(getPriority() + 10, 19);
    expect(await outcome(api, task)).toMatchObject({ status: 'completed', outputs: ['done', `${niceness}\n1000\n`] });
  });

  it('has the kernel stop a fork loop soon after the limit, where that cannot hit a neighbour', async () => {
    const ceiling = 'grep "Max processes" /proc/self/limits';
    const [{ printed }, { stdout: outside }] = [await inRun(api, agent, ceiling), await execa('sh', ['-c', ceiling])];
    // Root's runs all have one user and no user namespace, so the kernel would count them together.
    expect(printed[0]).toMatch(account === 'root' ? outside.trim() : / 2248 +2248 /);
  });

  it('holds the check of an MCP server to the limits too', async () => {
    const server = { command: 'sh', args: ['-c', eating('processes')] };
    const checked = await stack.addAgent(machine, { mcp_config: { mcpServers: { eater: server } } });
    expect(JSON.stringify(await api.checkAgent({ agent_id: checked.id }))).toContain('--run-max-processes');
  });

  it('lets no run take disk space without writing it', async () => {
    const { printed } = await inRun(
      api,
      agent,
      'fallocate -l 8M taken; wc -c < taken',
      'fallocate -x -l 8M written; wc -c < written',
    );
    expect(printed).toEqual([expect.stringMatching(/not supported\n0$/), `${8 * MIB}`]);
  });

  withSmallDisk('on the disk of the servers', () => {
    const fill = 'dd if=/dev/zero bs=1M count=2000';
    it.each([
      ['one file', `${fill} of=full`, /900 MiB are kept free.*mostly in \S+\/work\./],
      [
        'its cache',
        `mkdir -p ~/.own; i=0; while [ $((i += 1)) -le 400 ]; do ${fill} count=5 of=$HOME/.own/$i; done`,
        /mostly in \S+\/home\./,
      ],
      ['a deleted file', `exec 5>gone; rm gone; ${fill} >&5`, /deleted and kept open/],
      [
        'inodes',
        'i=0; while [ $((i += 1)) -le 120000 ]; do : > /tmp/$i; done',
        /inodes are kept free.*mostly in \S+\/tmp\./,
      ],
    ])('ends a run that fills it through %s, and goes on serving', async (_, command, error) => {
      const task = await besideOthers(machine, `${command}; ${HOLD}`);
      try {
        expect(task).toMatchObject(ended('disk_limit', error));
        expect(task.error).toContain('--min-free-disk-mb');
      } finally {
        for (const path of ['full', '../home/.own'])
          rmSync(join(task.work_dir, path), { recursive: true, force: true });
      }
      expect((await inRun(api, agent, 'echo served')).printed).toEqual(['served']);
    });
  });
});

withSmallDisk('on a disk that something else has filled', () => {
  it('ends only the run that goes on filling it', async () => {
    const machine = await machineWith({ RETINUE_DAEMON_MIN_FREE_DISK_MB: '1300' });
    const [gate, later] = [stack.standIns.gate(), stack.standIns.gate()];
    const begun = [stack.standIns.milestone(), stack.standIns.milestone()];
    const fill = { shell: `dd if=/dev/zero of=/tmp/full bs=1M count=2000; ${HOLD}` };
    const eater = await start(api, await stack.addAgent(machine), begun[0], gate, fill);
    const neighbour = await start(api, await stack.addAgent(machine), begun[1], { shell: 'echo a > a' }, later);
    await until('both to begin', () => begun.every((milestone) => milestone.isReached()));

    const { bavail, bsize } = statfsSync(smallDisk);
    writeFileSync(join(smallDisk, 'other'), Buffer.alloc(bavail * bsize - 1100 * MIB));
    await machine.untilRuntimeIs('offline', api);
    gate.open();
    expect(await outcome(api, eater)).toMatchObject(ended('disk_limit', /1300 MiB are kept free/));
    later.open();
    expect(await outcome(api, neighbour)).toMatchObject({ status: 'completed' });
    rmSync(join(smallDisk, 'other'));
    await machine.daemon.stop();
  });
});

it('keeps a reserve on the real disk too, in a path that the owner allowed', async () => {
  const own = await Stack.start();
  try {
    const { bavail, bsize } = statfsSync(own.directory);
    const reserve = Math.floor((bavail * bsize) / MIB) - 600;
    const machine = await own.startDaemon({ env: { RETINUE_DAEMON_MIN_FREE_DISK_MB: `${reserve}` } });
    const shell = `/bin/dd if=/dev/zero of=${own.standIns.directory}/full bs=1M count=2400; ${HOLD}`;
    expect(await run(own.owner.api, await own.addAgent(machine), { shell })).toMatchObject(
      ended('disk_limit', `${reserve} MiB are kept free.*mostly in ${own.standIns.directory}`),
    );
  } finally {
    await own.stop();
  }
});

it('holds no run to a limit without isolation', async () => {
  const machine = await machineWith({ ...LIMITS, RETINUE_DAEMON_ISOLATION: 'none' });
  const commands = [
    eating('memory', 'sleep 1.5'),
    eating('processes', 'sleep 1.5'),
    'fallocate -l 8M taken; wc -c < taken',
  ];
  const { printed } = await inRun(api, await stack.addAgent(machine), ...commands);
  expect(printed).toEqual(['', '', `${8 * MIB}`]);
});
