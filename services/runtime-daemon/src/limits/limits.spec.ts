import { once } from 'node:events';
import { execa } from 'execa';
import { culpritOf } from './disk-guard.js';
import { listProcesses } from './listed-census.js';
import { loadFrom } from './machine-load.js';
import { roomOf } from './reserve.js';
import { largestToEnd } from './usage-guard.js';

const [MIB, GIB] = [2 ** 20, 2 ** 30];
const meminfo = (availableMib) =>
  `MemTotal: ${16 * MIB} kB\nMemAvailable: ${availableMib * 1024} kB\nSwapFree: 0 kB\nShmem: 4 kB\nShmemHugePages: 9 kB\n`;

describe('a machine that runs out of memory', () => {
  const runs = [{ bytes: 2 * GIB }, { bytes: 5 * GIB }, { bytes: GIB }];

  it('ends the largest run, and none while there is room', () => {
    expect(largestToEnd(loadFrom(meminfo(400), ''), runs)).toBe(runs[1]);
    expect(largestToEnd(loadFrom(meminfo(600), ''), runs)).toBeUndefined();
  });

  it('ends none if the runs hold too little to be the cause', () => {
    expect(largestToEnd(loadFrom(meminfo(400), ''), [{ bytes: 200 * MIB }])).toBeUndefined();
  });

  it.each([
    ['anon', 'shmem', 'file'],
    ['total_rss', 'total_shmem', 'total_cache'],
  ])("goes by a container's limit, and by its %s and %s but not its %s", (own, shared, cached) => {
    const load = (ownMib) =>
      loadFrom(meminfo(8_000), '', {
        limit: 8 * GIB,
        stat: `${cached} ${4 * GIB}\n${own} ${ownMib * MIB}\n${shared} ${GIB}\n`,
      });
    expect(largestToEnd(load(7_000), runs)).toBe(runs[1]);
    expect(largestToEnd(load(4_000), runs)).toBeUndefined();
  });
});

it.each([
  ['the one that took most', [5, 90], [9, 1], 1],
  ['the largest of several that took it together', [20, 15, 30], [1, 1, 1], 2],
  ['the busiest of those that share the directory', [100, 100], [1, 9], 1],
  ['nobody, if something else took it', [5, 20], [1, 1], -1],
])('a loss of disk is laid on %s', (_, amounts, ticks, index) => {
  const shares = amounts.map((amount, at) => ({ amount, cpuTicks: ticks[at] }));
  expect(culpritOf(100, shares)).toBe(shares[index]);
});

it.each([
  [100 * GIB, undefined, 2_048, 50_000],
  [5 * GIB, undefined, 512, 50_000],
  [5 * GIB, 700, 700, 50_000],
  [5 * GIB, 0, 0, 0],
])('a disk of %d bytes, with the setting %s, keeps %d MiB and %d inodes', (size, setting, mib, inodes) => {
  const room = roomOf({ bsize: 4_096, blocks: size / 4_096, bavail: 1, files: 1_000_000, ffree: 1 }, setting);
  expect(room).toMatchObject({ bytes: { reserve: mib * MIB }, inodes: { reserve: inodes } });
});

it("counts a leader's group and descendants through ps", async () => {
  const script = '(sleep 30 &); sleep 30 & echo begun; wait';
  const shell = execa('sh', ['-c', script], { detached: true, reject: false });
  await once(shell.stdout, 'data');
  const census = (await listProcesses())(shell.pid);
  process.kill(-Number(shell.pid), 'SIGKILL');
  expect(census.processes).toBe(3);
  expect(census.residentBytes).toBeGreaterThan(0);
});
