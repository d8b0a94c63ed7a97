/** A real Kubernetes control plane: etcd, the API server, and the controllers that turn manifests into pods. */
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { until } from '@retinue/flow';
import { execa, type ResultPromise } from 'execa';
import { directoryOf } from './container.js';
import { NODE_ADDRESS } from './network.js';
import { GATEWAY_API_DEFINITIONS, tool } from './tools.js';

export type Labels = Record<string, string>;

export interface Resource<Spec> {
  metadata: { name: string; namespace: string; labels?: Labels };
  spec: Spec;
}

export const hasLabels = ({ metadata }: Resource<unknown>, wanted: Labels = {}): boolean =>
  Object.entries(wanted).every(([name, value]) => metadata.labels?.[name] === value);

const CONTROLLERS =
  'deployment,replicaset,statefulset,serviceaccount,horizontalpodautoscaling,disruption,endpointslice';

export class ControlPlane {
  private readonly servers: ResultPromise[] = [];
  private readonly directory: string;
  readonly kubeconfig: string;

  constructor() {
    const token = randomUUID();
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    this.directory = directoryOf({
      tokens: `${token},operator,operator,system:masters\n`,
      key: privateKey.export({ type: 'sec1', format: 'pem' }),
      kubeconfig: JSON.stringify({
        apiVersion: 'v1',
        kind: 'Config',
        clusters: [
          { name: 'test', cluster: { server: 'https://127.0.0.1:6443', 'certificate-authority': 'apiserver.crt' } },
        ],
        users: [{ name: 'test', user: { token } }],
        contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
        'current-context': 'test',
      }),
    });
    this.kubeconfig = join(this.directory, 'kubeconfig');
  }

  async start(): Promise<void> {
    this.serve('etcd', '--data-dir=etcd --unsafe-no-fsync');
    this.serve(
      'kube-apiserver',
      `--etcd-servers=http://127.0.0.1:2379 --cert-dir=. --bind-address=127.0.0.1 --advertise-address=${NODE_ADDRESS}
       --endpoint-reconciler-type=none --service-cluster-ip-range=10.96.0.0/24 --token-auth-file=tokens
       --service-account-issuer=test --service-account-key-file=key --service-account-signing-key-file=key`,
    );
    await until('the API server', () => this.kubectl(['get', '--raw', '/readyz']).catch(() => false), 180_000);
    this.serve(
      'kube-controller-manager',
      `--kubeconfig=kubeconfig --leader-elect=false --secure-port=0 --controllers=${CONTROLLERS}
       --horizontal-pod-autoscaler-sync-period=2s`,
    );
  }

  /** Does what installing Traefik in a cluster does, but for starting it. */
  async installGatewayApi(): Promise<void> {
    await this.kubectl(['apply', '--server-side', '-f', GATEWAY_API_DEFINITIONS]);
    await this.kubectl(['wait', 'crd', '--all', '--for=condition=Established', '--timeout=2m']);
    await this.kubectl(['create', '-f', '-'], {
      apiVersion: 'gateway.networking.k8s.io/v1',
      kind: 'GatewayClass',
      metadata: { name: 'traefik' },
      spec: { controllerName: 'traefik.io/gateway-controller' },
    });
  }

  /** Runs a server of the cluster until it stops. */
  serve(name: Parameters<typeof tool>[0], flags: string): void {
    const env = { KUBECONFIG: this.kubeconfig };
    const stdio = process.env.SHOW_LOGS ? 'inherit' : 'ignore';
    this.servers.push(
      execa(tool(name), flags.split(/\s+/), { cwd: this.directory, env, extendEnv: false, stdio, reject: false }),
    );
  }

  /** A warning is a failure: Pod Security only warns of a Deployment whose pods it would refuse. */
  async kubectl(args: string[], input?: object): Promise<string> {
    const flags = [
      '--kubeconfig',
      this.kubeconfig,
      '--cache-dir',
      join(this.directory, 'cache'),
      '--warnings-as-errors',
    ];
    return (await execa(tool('kubectl'), [...flags, ...args], { input: JSON.stringify(input) })).stdout;
  }

  async list<Item>(kind: string): Promise<Item[]> {
    return (JSON.parse(await this.kubectl(['get', kind, '--all-namespaces', '-o', 'json'])) as { items: Item[] }).items;
  }

  async stop(): Promise<void> {
    for (const server of this.servers) server.kill('SIGKILL');
    await Promise.all(this.servers);
  }
}
