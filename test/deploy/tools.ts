import { existsSync } from 'node:fs';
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
};
type Tool = keyof typeof PACKAGES;

const PREFIX = cached('deploy', 'conda');

export const tool = (name: Tool): string => which.sync(name, { nothrow: true }) ?? `${PREFIX}/bin/${name}`;

export async function obtainTools(): Promise<void> {
  await obtainPrograms(['postgres', 'redis-server', 'nats-server', ...SANDBOX_PROGRAMS], console.error);
  const names = Object.keys(PACKAGES) as Tool[];
  const missing = names.filter((name) => !existsSync(tool(name)));
  if (missing.length === 0) return;
  if (!which.sync('micromamba', { nothrow: true }))
    throw new Error(`Put ${missing.join(', ')} on the PATH, or install micromamba to have them fetched.`);
  const packages = new Set(names.filter((name) => tool(name).startsWith(PREFIX)).map((name) => PACKAGES[name]));
  await execa('micromamba', ['create', '-y', '-p', PREFIX, '-c', 'conda-forge', ...packages]);
}
