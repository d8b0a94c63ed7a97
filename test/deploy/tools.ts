import { cpSync, existsSync } from 'node:fs';
import { obtainPrograms, SANDBOX_PROGRAMS } from '@retinue/system-packages';
import { cached } from '@retinue/testing/paths';
import { execa } from 'execa';
import which from 'which';

const PACKAGES = {
  'kube-apiserver': 'kubernetes-server',
  'kube-controller-manager': 'kubernetes-server',
  kubectl: 'kubernetes-client',
  etcd: 'etcd',
  'docker-compose': 'docker-compose',
  traefik: 'traefik',
  go: 'go-nocgo',
};
type Tool = keyof typeof PACKAGES;

const PREFIX = cached('deploy', 'conda');

const GATEWAY_API = 'sigs.k8s.io/gateway-api@v1.6.3';
/** Holds the definitions of the Gateway API's standard channel. */
export const GATEWAY_API_DEFINITIONS = cached('deploy', GATEWAY_API);

export const tool = (name: Tool): string => which.sync(name, { nothrow: true }) ?? `${PREFIX}/bin/${name}`;

async function obtainClusterPrograms(): Promise<void> {
  const names = Object.keys(PACKAGES) as Tool[];
  const missing = names.filter((name) => !existsSync(tool(name)));
  if (missing.length === 0) return;
  if (!which.sync('micromamba', { nothrow: true }))
    throw new Error(`Put ${missing.join(', ')} on the PATH, or install micromamba to have them fetched.`);
  const packages = new Set(names.filter((name) => tool(name).startsWith(PREFIX)).map((name) => PACKAGES[name]));
  await execa('micromamba', ['create', '-y', '-p', PREFIX, '-c', 'conda-forge', ...packages]);
}

/** The definitions are published in the project's Go module. */
async function obtainGatewayApi(): Promise<void> {
  if (existsSync(GATEWAY_API_DEFINITIONS)) return;
  const env = { GOMODCACHE: cached('deploy', 'go'), GOFLAGS: '-modcacherw' };
  const { stdout } = await execa(tool('go'), ['mod', 'download', '-json', GATEWAY_API], { env });
  const { Dir } = JSON.parse(stdout) as { Dir: string };
  cpSync(`${Dir}/config/crd/standard`, GATEWAY_API_DEFINITIONS, { recursive: true });
}

export async function obtainTools(): Promise<void> {
  await obtainPrograms(['postgres', 'redis-server', 'nats-server', ...SANDBOX_PROGRAMS], console.error);
  await obtainClusterPrograms();
  await obtainGatewayApi();
}
