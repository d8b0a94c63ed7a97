import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { getMe, SERVICES } from '@retinue/contracts';
import { until } from '@retinue/flow';
import { GrpcClient } from '@retinue/testing/grpc-client';
import { execa } from 'execa';
import { directoryOf, runContainer, scratch } from './container.js';
import { ControlPlane, hasLabels } from './control-plane.js';
import { Laptop, publicModel, SEARCHED_IN_VAIN } from './first-run.js';
import { allows } from './network-policies.js';
import { connectionsFrom, forward, NODE_ADDRESS, openNetwork, PUBLIC_ADDRESS } from './network.js';
import { DATABASE_URL, OutsideStores, REDIS_URL } from './outside-stores.js';
import { PodRunner } from './pod-runner.js';

const sorted = (names: readonly string[]) => names.toSorted();
const ALL_SERVICES = sorted([...SERVICES, 'gateway']);
const manifests = directoryOf();
let internet, plane, node, laptop, token;

beforeAll(async () => {
  openNetwork();
  internet = await publicModel();
  cpSync('k8s', manifests, { recursive: true, filter: (path) => basename(path) !== 'keys' });
});
afterAll(async () => {
  await internet?.stop();
  rmSync(scratch, { recursive: true });
});

const overlay = (name, ...parts) => join(manifests, 'overlays', name, ...parts);
const isService = (pod) => hasLabels(pod, { 'app.kubernetes.io/component': 'service' });
const startAll = (pods) => Promise.all(pods.map((pod) => node.start(pod)));

async function install(name, flags, { storePods, outside = [], hasGatewayApi = false }) {
  const mounts = [{ source: overlay(name), target: '/overlay' }];
  const command = ['retinue', 'admin', 'keys', '/overlay/keys', ...flags];
  await runContainer({ name: 'keys', image: 'retinue-server', names: [], mounts, command });
  plane = new ControlPlane();
  node = new PodRunner(plane, outside);
  await plane.start();
  if (hasGatewayApi) await plane.installGatewayApi();
  await plane.kubectl(['apply', '-k', overlay(name)]);
  return () => node.admit('retinue', storePods + 2 * ALL_SERVICES.length);
}

async function uninstall() {
  await node?.stop();
  await plane?.stop();
}

function createSecret(name, values) {
  const literals = Object.entries(values).map(([key, value]) => `--from-literal=${key}=${String(value)}`);
  return plane.kubectl(['create', 'secret', 'generic', name, '-n', 'retinue-daemons', ...literals]);
}

/** What holds for every overlay. */
function itServes() {
  it('starts two replicas of each service at once on an empty database, and none fails', async () => {
    await startAll(node.pods.filter((pod) => !isService(pod)));
    await startAll(node.pods.filter(isService));
    expect(ALL_SERVICES.map((name) => node.named(name).length)).toEqual(ALL_SERVICES.map(() => 2));
    await node.announce(node.pods.filter(isService));

    const budgets = async () =>
      (await plane.list('poddisruptionbudgets')).filter(({ status }) => status.currentHealthy === 2);
    await until('each budget to count its own two pods', async () => (await budgets()).length === ALL_SERVICES.length);
    for (const { metadata, host } of node.pods.filter(isService)) {
      const metrics = await fetch(`http://${host.address}:${metadata.annotations['prometheus.io/port']}/metrics`);
      expect(await metrics.text()).toContain('process_cpu_seconds_total');
    }
  });

  it('completes a run on the pool, whose tool cannot find the join token', async () => {
    const { container } = node.named('access')[0];
    const link = await container.exec('retinue', 'admin', 'sign-in-link', '--email', 'you@example.com');
    await until('the way in', () => laptop.reachesServer(new URL(link).origin));
    await laptop.retinue('login', link);
    token = await laptop.joinToken();
    await plane.kubectl(['apply', '-k', join(manifests, 'daemons')]);
    await createSecret('retinue-join', { token });
    await createSecret('retinue-tools', internet.env);
    await startAll(await node.admit('retinue-daemons', 2));

    const runtime = await laptop.onlineClaudeOf('pool-0');
    const task = await laptop.searchFromRun(internet.model, runtime, token);

    // A pod has no tun device, so the run had only the daemon's proxy.
    expect(runtime.metadata.sandbox.transparent_network).toBe(false);
    expect(task).toMatchObject({ ...SEARCHED_IN_VAIN, found: expect.stringMatching(SEARCHED_IN_VAIN.found) });
    // Nor would one that got out of its isolation.
    const daemon = node.named('runtime-daemon')[0].container;
    expect(JSON.stringify(daemon.spec) + daemon.output).not.toContain(token);
    await expect(execa('grep', ['-rl', '-e', token, node.claims['data-pool-0']])).rejects.toMatchObject({
      exitCode: 1,
    });
  });

  it('has NetworkPolicies that allow every connection that the pods hold, and little else', async () => {
    const policies = await plane.list('networkpolicies');
    const refused = [];
    for (const pod of node.pods) {
      const connections = await connectionsFrom(pod.host);
      if (isService(pod) && connections.length === 0) refused.push(`${pod.metadata.name} has none`);
      for (const { address, port } of connections) {
        const to = node.pods.find(({ host }) => host.address === address) ?? address;
        if (!allows(policies, pod, to, port)) refused.push(`${pod.metadata.name} to ${address}:${port}`);
      }
    }
    expect(refused).toEqual([]);

    const whoReaches = (to, port) =>
      sorted([...ALL_SERVICES, 'runtime-daemon']).filter((name) => allows(policies, node.named(name)[0], to, port));
    expect(whoReaches(PUBLIC_ADDRESS, 443)).toEqual([
      'access',
      'agent-config',
      'mcp-registry',
      'notifier',
      'runtime-daemon',
    ]);
    expect(whoReaches(node.named('nats')[0], 4222)).toEqual(ALL_SERVICES);
    expect(whoReaches(node.named('nats')[0], 4223)).toEqual(['gateway']);
    expect(whoReaches(node.named('postgres')[0] ?? '10.0.0.5', 5432)).toEqual(SERVICES.toSorted());
    expect(whoReaches(node.named('redis')[0] ?? '10.0.0.5', 6379)).toEqual(['notifier', 'run-scheduler']);
    expect([whoReaches('169.254.0.1', 443), whoReaches(node.named('access')[0], 9464)]).toEqual([[], []]);
  });
}

it('knows every overlay', () => expect(readdirSync('k8s/overlays')).toEqual(['production', 'trial']));

describe('the trial overlay', () => {
  let closePortForward;

  beforeAll(async () => {
    const admit = await install('trial', [], { storePods: 3 });
    await admit();
    closePortForward = await forward(['127.0.0.1', 7420], [node.named('gateway')[0].host.address, 7420]);
    laptop = new Laptop();
  });
  afterAll(() => Promise.all([closePortForward?.(), uninstall()]));

  itServes();

  it('is refused pods that break Pod Security, such as a daemon, and manifests with a misspelt field', async () => {
    const attempt = (resource) => plane.kubectl(['create', '--dry-run=server', '-n', 'retinue', '-f', '-'], resource);
    const podLike = ({ spec }, more) => ({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name: 'try' },
      spec: { ...spec, ...more },
    });
    const [collab] = node.named('collab');
    const asRoot = { securityContext: { ...collab.spec.securityContext, runAsUser: 0 } };

    await attempt(podLike(collab));
    await expect(attempt(podLike(collab, asRoot))).rejects.toThrow(/violates PodSecurity "restricted.*runAsUser=0/);
    await expect(attempt(podLike(node.named('runtime-daemon')[0]))).rejects.toThrow(
      /violates PodSecurity.*seccompProfile/,
    );
    await expect(attempt(podLike(collab, { hostUser: false }))).rejects.toThrow('unknown field "spec.hostUser"');
  });

  it('brings a restarted daemon pod back as the same machine, even without its volume', async () => {
    const [pod] = node.named('runtime-daemon');
    const { id } = await laptop.onlineClaudeOf('pool-0');
    expect(await pod.container.stop()).toBe(0);
    await node.start(pod);
    await pod.container.stop('SIGKILL');
    delete node.claims['data-pool-0'];
    await node.start(pod);

    expect((await laptop.json('machine', 'list')).map(({ name }) => name).toSorted()).toEqual(['pool-0', 'pool-1']);
    expect((await laptop.onlineClaudeOf('pool-0')).id).toBe(id);
  });
});

describe('the production overlay', () => {
  let stores;
  const rolesScript = () => readFileSync(overlay('production', 'keys/roles.sql'), 'utf8');

  beforeAll(async () => {
    stores = new OutsideStores();
    await stores.start();
    const file = overlay('production', 'kustomization.yaml');
    writeFileSync(file, readFileSync(file, 'utf8').replace('# - NODE_EXTRA_CA_CERTS', '- NODE_EXTRA_CA_CERTS'));
    const flags = ['--database-url', DATABASE_URL, '--redis-url', REDIS_URL];
    const admit = await install('production', flags, { storePods: 3, outside: stores.names, hasGatewayApi: true });
    await stores.psql(rolesScript());

    const [certificate, key] = ['tls.crt', 'tls.key'].map((name) => join(stores.certificates, name));
    await plane.kubectl([
      'create',
      'configmap',
      'retinue-certificates',
      '-n',
      'retinue',
      `--from-file=ca.pem=${certificate}`,
    ]);
    await plane.kubectl([
      'create',
      'secret',
      'tls',
      'retinue-tls',
      '-n',
      'retinue',
      '--cert',
      certificate,
      '--key',
      key,
    ]);
    await admit();
    plane.serve(
      'traefik',
      `--providers.kubernetesgateway --providers.kubernetesingress --entrypoints.websecure.address=${NODE_ADDRESS}:443
       --global.checknewversion=false`,
    );
    laptop = new Laptop({
      names: [['retinue.example.com', NODE_ADDRESS]],
      env: { NODE_EXTRA_CA_CERTS: '/tls/tls.crt' },
      mounts: [{ source: stores.certificates, target: '/tls', readOnly: true }],
    });
  });
  afterAll(() => Promise.all([stores?.stop(), uninstall()]));

  // Every command of the laptop's, and the stream that it follows the run by, now goes through Traefik.
  itServes();

  async function useWebSocketAndGrpc() {
    const daemon = laptop.startDaemon();
    const runtime = await laptop.onlineClaudeOf('laptop').finally(() => daemon.stop());

    const { token: personal } = await laptop.json('token', 'create', '--name', 'grpc');
    const grpc = new GrpcClient(`${NODE_ADDRESS}:443`, {
      host: 'grpc.retinue.example.com',
      certificate: stores.certificate,
    });
    // Traefik takes new routes in a few at a time.
    const isRouted = () => grpc.call(getMe, {}, personal).catch(() => undefined);
    const { email } = await until('the route for gRPC', isRouted).finally(() => grpc.close());
    return [runtime.runtime_mode, email];
  }

  it("carries a daemon's WebSocket and gRPC through the Gateway, which has accepted both routes", async () => {
    const routes = await plane.list('httproutes,grpcroutes');
    const conditions = routes.flatMap(({ status }) => status.parents[0].conditions);
    expect(conditions.map(({ type, status }) => `${type} ${status}`).toSorted()).toEqual(
      ['Accepted', 'Accepted', 'ResolvedRefs', 'ResolvedRefs'].map((type) => `${type} True`),
    );
    expect(await plane.list('ingresses')).toEqual([]);

    expect(await useWebSocketAndGrpc()).toEqual(['local', 'you@example.com']);
  });

  it('carries them through the Ingress, if the overlay takes that in place of the Gateway', async () => {
    const isReachable = () => laptop.reachesServer('https://retinue.example.com');
    await plane.kubectl(['delete', 'gateways,httproutes,grpcroutes', '--all', '-n', 'retinue']);
    await until('the way in to close', async () => !(await isReachable()));
    const file = overlay('production', 'kustomization.yaml');
    writeFileSync(file, readFileSync(file, 'utf8').replace('components/gateway-api', 'components/ingress'));
    await plane.kubectl(['apply', '-k', overlay('production')]);
    await until('the way in', isReachable);

    expect(await useWebSocketAndGrpc()).toEqual(['local', 'you@example.com']);
  });

  it('keeps each event stream on all three NATS members', async () => {
    for (const { host } of node.named('nats')) {
      const { account_details } = await (
        await fetch(`http://${host.address}:8222/jsz?streams=true&config=true`)
      ).json();
      const copies = account_details.flatMap(({ stream_detail = [] }) =>
        stream_detail.map(({ config }) => config.num_replicas),
      );
      expect(new Set(copies)).toEqual(new Set([3]));
    }
  });

  it('connects each service over TLS, as a role that can use its own schema alone', async () => {
    const sessions = await stores.psql(
      `SELECT DISTINCT usename, application_name, ssl FROM pg_stat_activity JOIN pg_stat_ssl USING (pid)
       WHERE application_name LIKE 'retinue-%' ORDER BY 1`,
    );
    const schemas = SERVICES.map((name) => name.replace('-', '_')).toSorted();
    expect(sessions.split('\n')).toEqual(schemas.map((schema) => `retinue_${schema}|retinue-${schema}|t`));

    const { username, password } = new URL(node.named('collab')[0].container.spec.env.RETINUE_DATABASE_URL);
    const asCollab = (sql) => stores.psql(sql, `${username}:${password}`);
    for (const schema of schemas.filter((name) => name !== 'collab'))
      await expect(asCollab(`SELECT FROM ${schema}.outbox`)).rejects.toThrow(`permission denied for schema ${schema}`);

    // As a restore, or an installation with one shared role, leaves them.
    await stores.psql('REASSIGN OWNED BY retinue_collab TO operator');
    await expect(asCollab('SELECT FROM collab.outbox')).rejects.toThrow('permission denied');
    await stores.psql(rolesScript());
    expect(await asCollab("SELECT nextval('collab.chat_activity') > 0, count(*) > 0 FROM collab.migrations")).toBe(
      't|t',
    );
  });
});
