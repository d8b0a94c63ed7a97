/** A container with no engine: bubblewrap gives it the image's files, its mounts, its user, and no other environment. */
import { mkdtempSync, readdirSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { until } from '@retinue/flow';
import { processTree, signal } from '@retinue/processes';
import { findProgram } from '@retinue/system-packages';
import { execa } from 'execa';
import which from 'which';
import { systemMounts, USERS, type Image } from './base-images.js';
import { imageNamed } from './dockerfile.js';
import { entering, type Host } from './network.js';

export interface Mount {
  source: string;
  target: string;
  readOnly?: boolean;
}

export interface ContainerSpec {
  name: string;
  image: string;
  /** Without one it shares the test's own network. */
  host?: Host;
  /** Each name that it can look up, with its address. */
  names: [name: string, address: string][];
  entrypoint?: string[];
  command?: string[];
  env?: Record<string, string>;
  user?: string;
  mounts?: Mount[];
  /** Engines cover parts of /proc unless told not to, and the kernel then refuses to mount another. */
  unmaskedProc?: boolean;
  devices?: string[];
}

export const scratch = mkdtempSync(join(tmpdir(), 'retinue-deploy-'));

export function directoryOf(files: Record<string, string | Buffer> = {}): string {
  const directory = mkdtempSync(join(scratch, 'volume-'));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(directory, name), content, { mode: 0o600 });
  return directory;
}

function commandLine(spec: ContainerSpec, image: Image): string[] {
  const user = (spec.user ?? image.user).split(':')[0]!;
  const uid = String(USERS[user] ?? user);
  const etc = directoryOf({
    hosts: [['localhost', '127.0.0.1'], ...spec.names].map(([name, address]) => `${address} ${name}\n`).join(''),
    'resolv.conf': 'nameserver 127.0.0.1\n',
    passwd: Object.entries(USERS)
      .map(([name, id]) => `${name}:x:${id}:${id}::/home/${name}:/bin/bash\n`)
      .join(''),
  });
  const layer = (image.layer ? readdirSync(image.layer) : []).map((name) => (name === 'usr' ? 'usr/local' : name));
  const mounts = (spec.mounts ?? []).toSorted((a, b) => a.target.length - b.target.length);
  return [
    spec.host ? entering(spec.host) : [],
    // A /proc that bubblewrap mounted would be partly covered.
    [which.sync('unshare'), '--pid', '--fork', '--mount-proc', '--kill-child'],
    [findProgram('bwrap')!.path, '--unshare-user', '--uid', uid, '--gid', uid, '--cap-drop', 'ALL'],
    ['--unshare-uts', '--hostname', spec.name, '--bind', '/proc', '/proc', '--ro-bind', etc, '/etc'],
    spec.unmaskedProc ? [] : ['--ro-bind', '/proc/sys', '/proc/sys'],
    systemMounts(image),
    (spec.devices ?? []).flatMap((device) => ['--dev-bind', device, device]),
    layer.flatMap((path) => ['--ro-bind', join(image.layer!, path), `/${path}`]),
    mounts.flatMap(({ source, target, readOnly }) => [readOnly ? '--ro-bind' : '--bind', source, target]),
    ['--dir', '/tmp', '--remount-ro', '/', '--chdir', image.workdir],
    // As with an engine, an entry point of its own drops the image's command.
    spec.entrypoint ?? image.entrypoint,
    spec.command ?? (spec.entrypoint ? [] : image.command),
  ].flat();
}

function spawn(spec: ContainerSpec) {
  const image = imageNamed(spec.image);
  const [file, ...args] = commandLine(spec, image);
  const env = { HOME: '/', ...image.env, ...spec.env };
  return execa(file!, args, { env, extendEnv: false, stdin: 'ignore', all: true, reject: false });
}

/** Runs it to its end, and returns what it printed. */
export async function runContainer(spec: ContainerSpec): Promise<string> {
  const { failed, stdout, all } = await spawn(spec);
  if (failed) throw new Error(`${spec.name} failed:\n${all}`);
  return stdout;
}

export class Container {
  output = '';
  private child!: ReturnType<typeof spawn>;

  constructor(readonly spec: ContainerSpec) {
    this.launch();
  }

  /** With its files, network and environment, though not among its processes. */
  exec(...command: string[]): Promise<string> {
    return runContainer({ ...this.spec, entrypoint: command, command: [] });
  }

  /** Fails if it ends, unless a starved machine timed its first connection out: it is then restarted, as by an engine. */
  async passes(probe: () => Promise<unknown>, restarts = 3): Promise<void> {
    const hasEnded = (): boolean => this.child.exitCode !== null;
    // A probe may start a process, so a failed one is not repeated at once.
    const passed = () => probe().catch(() => delay(1_000, false));
    await until(`${this.spec.name} to be ready`, () => hasEnded() || passed(), 300_000).catch((error: Error) =>
      Promise.reject(new Error(`${error.message}\n${this.output}`)),
    );
    if (!hasEnded()) return;
    await this.child;
    if (restarts === 0 || !/^Error: .*timeout/im.test(this.output))
      throw new Error(`${this.spec.name} ended:\n${this.output}`);
    this.launch();
    return this.passes(probe, restarts - 1);
  }

  /** Signals its main process, below those of unshare and bubblewrap. Returns the exit code. */
  async stop(name: NodeJS.Signals = 'SIGTERM'): Promise<number | undefined> {
    const main = processTree([this.child.pid!])[2];
    if (main) signal(main.pid, name);
    return (await this.child).exitCode;
  }

  private launch(): void {
    this.output = '';
    this.child = spawn(this.spec);
    this.child.all.setEncoding('utf8').on('data', (text: string) => (this.output += text));
  }
}
