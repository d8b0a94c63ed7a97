import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { SERVICES } from '@retinue/contracts';
import { until } from '@retinue/flow';
import { envFile } from '@retinue/local-servers';
import { ComposeProject } from './compose-project.js';
import { directoryOf, runContainer, scratch } from './container.js';
import { imageNamed } from './dockerfile.js';
import { Laptop, publicModel, SEARCHED_IN_VAIN } from './first-run.js';
import { forward, openNetwork } from './network.js';

const project = new ComposeProject();
const laptop = new Laptop();
let internet, unpublish, agentId;

beforeAll(async () => {
  openNetwork();
  internet = await publicModel();
  await project.configure();
});
afterAll(async () => {
  await Promise.all([project.down(), internet?.stop(), unpublish?.()]);
  rmSync(scratch, { recursive: true });
});

const servicesWith = (has) => Object.keys(project.services).filter((name) => has(project.services[name]));

it('publishes the gateway alone, and only on loopback', () => {
  expect(servicesWith(({ ports }) => ports)).toEqual(['gateway']);
  expect(project.services.gateway.ports.map(({ host_ip }) => host_ip)).toEqual(['127.0.0.1', '127.0.0.1']);
});

it('confines every container, and loosens only what the daemon needs', () => {
  expect(servicesWith(({ read_only, cap_drop, privileged }) => !read_only || !cap_drop || privileged)).toEqual([]);
  expect(servicesWith(({ security_opt }) => security_opt.join().includes('unconfined'))).toEqual(['daemon']);
  expect(servicesWith(({ environment = {} }) => 'RETINUE_JOIN_TOKEN' in environment)).toEqual(['enrol']);
});

it('has a directory in the image under each volume that the keys are written to', () => {
  const { layer } = imageNamed(project.services.keys.image);
  expect(project.services.keys.volumes.filter(({ target }) => !existsSync(join(layer, target)))).toEqual([]);
});

it("lets no other image's directory decide who owns a volume of keys", () => {
  const mounts = Object.values(project.services).flatMap(({ volumes = [] }) =>
    volumes.filter(({ read_only }) => read_only),
  );
  expect(new Set(mounts.map(({ volume }) => volume?.nocopy))).toEqual(new Set([true]));
});

it('starts from nothing, serves the console, and completes a run that cannot find the join token', async () => {
  await project.up();
  unpublish = await forward(['127.0.0.1', 7420], [project.hostOf('gateway').address, 7420]);
  expect(await (await fetch('http://127.0.0.1:7420/')).text()).toContain('<div id="root">');
  await laptop.retinue('login', await project.run('admin', ['sign-in-link', '--email', 'you@example.com']));

  const token = await laptop.joinToken();
  project.write('deploy/tools.env', envFile(internet.env));
  await project.configure({ RETINUE_JOIN_TOKEN: token });
  await project.up('cloud');
  const runtime = await laptop.onlineClaudeOf('compose');
  const task = await laptop.searchFromRun(internet.model, runtime, token);

  expect(runtime).toMatchObject({ runtime_mode: 'cloud', metadata: { sandbox: { transparent_network: true } } });
  expect(task).toMatchObject({ ...SEARCHED_IN_VAIN, found: expect.stringMatching(SEARCHED_IN_VAIN.found) });
  await until(
    'the run to be audited',
    async () => (await laptop.json('audit', 'list', '--action', 'task.ended')).length,
  );
  agentId = task.agent_id;
});

it('cannot isolate tools under the /proc that an engine gives by default', async () => {
  const check = async (unmaskedProc) => {
    const { spec } = project.containers.get('daemon');
    return JSON.parse(
      await runContainer({ ...spec, unmaskedProc, command: ['node', 'dist/runtime-daemon.js', '--check'] }),
    );
  };
  expect([(await check(true)).isolation, (await check(false)).isolation]).toEqual(['bubblewrap', 'unavailable']);
});

it('rotates the secret key, stops cleanly, and starts again with its keys, data and machine', async () => {
  const keys = () =>
    ['keys.env', 'secret-keys'].map((name) => readFileSync(join(project.volume('keys'), name), 'utf8'));
  await project.run('admin', ['rotate-keys']);
  const before = keys();
  expect(before[1].trim().split('\n')).toHaveLength(2);

  const stopped = Object.fromEntries([...SERVICES, 'gateway', 'daemon'].map((name) => [name, 0]));
  expect(await project.down()).toMatchObject(stopped);
  await project.configure();
  await project.up('cloud');

  expect(keys()).toEqual(before);
  expect(await laptop.retinue('agent', 'env', 'get', agentId)).toContain('a-value-that-the-agent-has');
  expect(await laptop.json('machine', 'list')).toHaveLength(1);
  await laptop.onlineClaudeOf('compose');
  await laptop.retinue('audit', 'verify');
});

it('restores a backup into new volumes, by the steps in the docs', async () => {
  const backups = [{ source: directoryOf(), target: '/backups' }];
  await project.run('admin', ['backup', '/backups/monday'], backups);
  await project.down();
  project.forgetVolumes();

  await project.run(
    'keys',
    ['cp', '/backups/monday/keys/keys.env', '/backups/monday/keys/secret-keys', '/keys'],
    backups,
  );
  await Promise.all([project.start('postgres'), project.start('nats')]);
  await project.run('admin', ['restore', '/backups/monday'], backups);
  await project.containers.get('postgres').exec('psql', 'retinue', '-f', '/docker-entrypoint-initdb.d/roles.sql');
  await project.up();

  expect(await laptop.retinue('agent', 'env', 'get', agentId)).toContain('a-value-that-the-agent-has');
  expect(await laptop.json('task', 'list')).toMatchObject([{ agent_id: agentId, status: 'completed' }]);
  await laptop.retinue('audit', 'verify');
});
