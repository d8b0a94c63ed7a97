import { randomBytes } from 'node:crypto';
import { mkdirSync, rmSync, statfsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { isRoot } from '@retinue/processes';
import { run, Stack, temporaryDirectory, until } from '@retinue/testing';
import { execa } from 'execa';
import { Redis } from 'ioredis';

const DISK_FULL = { code: 'unavailable', message: expect.stringContaining("The database's disk is full") };

const longText = () => randomBytes(40_000).toString('hex');
const failureOf = (call) =>
  call.then(
    () => undefined,
    ({ code, message }) => ({ code, message }),
  );

// Only root may mount the small disk that these fill.
(isRoot() ? describe : describe.skip)('with the servers’ disk full', () => {
  let disk, stack, api, issue, skill;
  const resize = (size) => execa('mount', ['-o', `remount,size=${size}`, disk]);

  beforeAll(async () => {
    disk = temporaryDirectory();
    await execa('mount', ['-t', 'tmpfs', '-o', 'size=2g,mode=755', 'small', disk]);
    stack = await Stack.start({ parent: disk });
    ({ api } = stack.owner);
    issue = await api.createIssue({ title: 'Before' });
    skill = await api.createSkill({ name: 'files', content: 'Read them.' });
    await api.putSkillFile({ skill_id: skill.id, path: 'first.bin', data: randomBytes(1_000) });
    const { blocks, bfree, bsize } = statfsSync(disk);
    await resize((blocks - bfree) * bsize + 4_000_000);
    await writeFile(join(disk, 'filler'), Buffer.alloc(8_000_000)).catch(
      ({ code }) => code === 'ENOSPC' || Promise.reject(code),
    );
  });
  afterAll(async () => {
    await stack?.stop();
    await execa('umount', ['--lazy', disk]);
    rmSync(disk, { recursive: true });
  });

  const write = () => api.createIssue({ title: 'During', description: longText() });

  it('names the disk, and goes on reading', async () => {
    expect(await until('a write to fail', () => failureOf(write()))).toEqual(DISK_FULL);
    expect((await api.getIssue({ issue_id: issue.id })).title).toBe('Before');
  });

  it('says the same of an upload, and of a write with an idempotency key', async () => {
    const upload = api.putSkillFile({ skill_id: skill.id, path: 'large.bin', data: randomBytes(2_000_000) });
    const keyed = () => api.createIssue({ title: 'Keyed', description: longText(), idempotency_key: 'once' });
    expect([await failureOf(upload), await failureOf(keyed())]).toEqual([DISK_FULL, DISK_FULL]);
  });

  it('takes writes again once there is space, and audits them', async () => {
    await resize('2g');
    const { id } = await until('a write to succeed', () => write().catch(() => undefined));
    await until('its audit record', async () => JSON.stringify(await api.listAudit()).includes(id));
    await until('the events that waited', async () => (await stack.sql('SELECT FROM collab.outbox')).length === 0);
    expect((await api.getIssue({ issue_id: id })).title).toBe('During');
  });
});

describe('with a Redis that cannot save', () => {
  let stack, redis;

  beforeAll(async () => {
    stack = await Stack.start();
    redis = new Redis(stack.address.stores.RETINUE_REDIS_URL);
  });
  afterAll(() => {
    redis?.disconnect();
    return stack?.stop();
  });

  it('goes on starting runs, during that and after it', async () => {
    const agent = await stack.addAgent(await stack.startDaemon());
    // A folder in the place of its file makes a save fail as a full disk does.
    const directory = join(stack.directory, 'servers', 'redis');
    expect(await redis.config('GET', 'dir')).toEqual(['dir', directory]);
    mkdirSync(join(directory, 'dump.rdb'));
    await redis.config('SET', 'save', '3600 1');
    await redis.bgsave();
    await until('Redis to refuse writes', () =>
      redis.set('probe', 1).then(
        () => false,
        ({ message }) => message.startsWith('MISCONF'),
      ),
    );
    const twice = async () =>
      [await run(stack.owner.api, agent), await run(stack.owner.api, agent)].map(({ status }) => status);
    expect(await twice()).toEqual(['completed', 'completed']);
    await redis.config('SET', 'save', '');
    expect(await twice()).toEqual(['completed', 'completed']);
  });
});
