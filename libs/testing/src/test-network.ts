/** The network that tests run in. It has only loopback, on which some ranges stand in for other hosts. */
import { chmodSync, existsSync, mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { once } from 'node:events';
import type { AddressInfo, Server } from 'node:net';
import { hostname, networkInterfaces } from 'node:os';
import { delimiter, resolve } from 'node:path';
import { isRoot } from '@retinue/processes';
import { findProgram } from '@retinue/system-packages';
import { cached } from './paths.js';

/** These names are known in there. The public ones have documentation addresses. */
export const TEST_HOSTS = {
  'public.test': '198.51.100.10',
  'other.public.test': '198.51.100.11',
  'registry.test': '198.51.100.12',
  'registry.npmjs.org': '198.51.100.13',
  'private.test': '10.20.30.40',
  'other.private.test': '192.168.20.30',
  'link-local.test': '169.254.20.30',
  /** The one address, besides loopback, that the machine itself has. */
  'machine.test': '203.0.113.7',
};

export type TestHost = keyof typeof TEST_HOSTS;

/** A name for `private.test` that only a file in `/etc/ssh/ssh_config.d` knows. */
export const SSH_ALIAS = 'forge';
const SSH_SETTINGS = '/etc/ssh/ssh_config.d';

/** Many systems ship such a file, and `ssh` refuses it in a user namespace. */
function sshSettings(): string[] {
  if (!existsSync(SSH_SETTINGS)) return [];
  const [directory, file] = [cached('ssh_config.d'), cached('ssh_config.d/test.conf')];
  mkdirSync(directory, { recursive: true });
  writeFileSync(file, `Host ${SSH_ALIAS}\n  HostName private.test\n`);
  chmodSync(directory, 0o755);
  chmodSync(file, 0o644);
  return ['--ro-bind', directory, SSH_SETTINGS];
}

/** The machine's own registry settings, which a daemon would read. In there each holds only this text, as a comment. */
export const SYSTEM_SETTINGS = {
  text: 'planted-in-the-system',
  paths: [
    '/etc/npmrc',
    resolve(process.execPath, '../../etc/npmrc'),
    '/etc/pip.conf',
    '/etc/xdg/pip/pip.conf',
    '/etc/uv/uv.toml',
  ].filter((path) => existsSync(path)),
};

const MARKER = 'TEST_NETWORK';

/** The words that start a command in a new network of that kind. */
export function enterTestNetwork(): { command: string[]; env: Record<string, string> } | undefined {
  const [bwrap, ip] = [findProgram('bwrap'), findProgram('ip')];
  if (!bwrap || !ip) return undefined;
  const hosts = cached('hosts');
  const names = Object.entries(TEST_HOSTS).map(([name, address]) => `${address} ${name}\n`);
  mkdirSync(cached(), { recursive: true });
  writeFileSync(hosts, [`127.0.0.1 localhost ${hostname()}\n`, ...names].join(''));
  const settings = cached('system-settings');
  writeFileSync(settings, `# ${SYSTEM_SETTINGS.text}\n`);
  const steps = [
    ...Object.entries(TEST_HOSTS).map(([name, address]) =>
      name === 'machine.test' ? `"$0" address add ${address}/32 dev lo` : `"$0" route add local ${address} dev lo`,
    ),
    '"$0" route add 224.0.0.0/4 dev lo',
    'echo 0 > /proc/sys/net/ipv4/ip_unprivileged_port_start',
    // Most systems let any user open the tun device. Where this one does not, the tests' own copy of it does.
    ...(isRoot() ? ['{ mount -t tmpfs tun /dev/net && mknod -m 666 /dev/net/tun c 10 200 || true; }'] : []),
    `${MARKER}=1 exec ${isRoot() ? '' : 'setpriv --inh-caps=-all --ambient-caps=-all '}"$@"`,
  ];
  const libraries = [bwrap, ip].flatMap(({ env }) => env.LD_LIBRARY_PATH ?? []).join(delimiter);
  return {
    command: [
      bwrap.path,
      ...'--dev-bind / / --unshare-net --ro-bind'.split(' '),
      hosts,
      '/etc/hosts',
      ...sshSettings(),
      ...SYSTEM_SETTINGS.paths.flatMap((path) => ['--ro-bind', settings, realpathSync(path)]),
      ...(isRoot() ? [] : ['--cap-add', 'CAP_NET_ADMIN']),
      ...'-- /bin/sh -c'.split(' '),
      steps.join(' && '),
      ip.path,
    ],
    env: libraries ? { LD_LIBRARY_PATH: libraries } : {},
  };
}

/** Starts a server as one of those hosts, and returns its port. Outside that network it refuses, as the address could be real. */
export async function listenAs(host: TestHost, server: Server, port = 0): Promise<number> {
  const hasOnlyLoopback = Object.keys(networkInterfaces()).join() === 'lo';
  if (!process.env[MARKER] || !hasOnlyLoopback) throw new Error('This needs the network that "npm test" makes.');
  await once(server.listen(port, TEST_HOSTS[host]), 'listening');
  return (server.address() as AddressInfo).port;
}
