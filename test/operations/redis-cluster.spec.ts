import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { servicesThatNeed } from '@retinue/contracts';
import { ServerProcess } from '@retinue/local-servers';
import { findProgram } from '@retinue/system-packages';
import { built, ownPort, Program, Stack } from '@retinue/testing';

let stack, directory, redis, port;

beforeAll(async () => {
  stack = await Stack.start();
  directory = mkdtempSync(join(tmpdir(), 'retinue-'));
  port = await ownPort();
  redis = new ServerProcess('Redis', join(directory, 'redis'));
  const settings = {
    bind: '127.0.0.1',
    port,
    dir: directory,
    'cluster-enabled': 'yes',
    'cluster-port': await ownPort(),
  };
  await redis.start({
    program: findProgram('redis-server'),
    args: Object.entries(settings).flatMap(([name, value]) => [`--${name}`, String(value)]),
    readyWhen: /Ready to accept connections/,
  });
});
afterAll(async () => {
  await Promise.all([redis?.stop(), stack?.stop()]);
  rmSync(directory, { recursive: true });
});

it.each(servicesThatNeed('redis'))('does not boot %s on a Redis in cluster mode, and says why', async (service) => {
  const program = new Program([built(service)], { ...stack.host.env, RETINUE_REDIS_URL: `redis://127.0.0.1:${port}` });

  await program.prints(/RETINUE_REDIS_URL names a Redis in cluster mode/).finally(() => program.stop());
  expect(program.output).not.toContain('"msg":"ready"');
});
