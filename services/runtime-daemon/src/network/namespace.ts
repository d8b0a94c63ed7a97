import type { Socket as Datagrams } from 'node:dgram';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import type { Server } from 'node:net';
import { delimiter, join } from 'node:path';
import type { Readable } from 'node:stream';
import { words } from '@retinue/harnesses';
import { programsDirectory } from '@retinue/home';
import { isRoot } from '@retinue/processes';
import { execa } from 'execa';
import { lowerHelper } from '../limits/priority.js';
import { sandboxProgram } from '../system/programs.js';
import { closedRanges, RESOLVER_ADDRESS, SLIRP_NETWORK, STAND_IN_NETWORK } from './addresses.js';
import type { Endpoint } from './host-rules.js';

/** A network of the command's own, in which the daemon listens. */
export interface OwnNetwork {
  /** On Linux, the words that start a command in it. */
  enter: string[];
  /** On macOS, the loopback ports that the command may dial. */
  ports: number[];
  /** Resolves when programs can use it. */
  ready: Promise<unknown>;
}

const START_MS = 30_000;
const ADDRESS_CHECK_MS = 2_000;

export interface NetworkPlan {
  /** Where the daemon listens in there. */
  listeners: Endpoint[];
  /** The addresses, besides loopback and the stand-ins, that are the network's own. */
  local: string[];
  /** If set, slirp4netns carries packets to all public addresses and to these. */
  routed?: string[];
  onListener: (index: number, listener: Server) => void;
  onResolver: (socket: Datagrams) => void;
}

const closing = (ranges: string[]): string[] => ranges.map((range) => `route replace unreachable ${range}`);

function routesOf({ local, routed }: NetworkPlan, closed: string[]): string {
  return [
    ...closing(closed),
    `address add ${STAND_IN_NETWORK}.1/16 dev lo`,
    ...local.map((address) => `route replace local ${address} dev lo`),
    // A socket that is bound to the interface sends multicast whatever the routes say, and the machine would hear it.
    ...(routed ? ['xfrm policy add dst 224.0.0.0/4 dir out action block'] : []),
    '',
  ].join('\n');
}

const failureOf = ({ stderr, shortMessage }: { stderr?: unknown; shortMessage?: string }): Error =>
  new Error(String(stderr).trim().split('\n').slice(0, 3).join(' ') || shortMessage);

/** A Linux network namespace for one sandbox. It lasts as long as the daemon holds it, with no process of its own. */
export class NetworkNamespace implements OwnNetwork {
  readonly ports = [];
  enter: string[] = [];
  ready!: Promise<unknown>;
  private watch?: NodeJS.Timeout;
  private descriptors: number[] = [];
  private readonly stopping = new AbortController();
  private readonly ended: Promise<unknown>[] = [];

  /** Resolves as soon as a command can be started in it, which is before it is `ready`. */
  static async open(plan: NetworkPlan): Promise<NetworkNamespace> {
    const namespace = new NetworkNamespace();
    try {
      await namespace.build(plan);
      return namespace;
    } catch (error) {
      await namespace.close();
      throw error;
    }
  }

  async close(): Promise<void> {
    clearInterval(this.watch);
    this.stopping.abort();
    await Promise.all(this.ended);
    for (const descriptor of this.descriptors.splice(0)) closeSync(descriptor);
  }

  private async build(plan: NetworkPlan): Promise<void> {
    const [bwrap, ip, nsenter] = [sandboxProgram('bwrap'), sandboxProgram('ip'), sandboxProgram('nsenter')];
    const closed = closedRanges(plan.routed ?? []);
    const listener = [process.execPath, join(programsDirectory(), 'listener.cjs'), RESOLVER_ADDRESS];
    const maker = execa(
      bwrap.path,
      [
        ...words('--dev-bind / / --unshare-net --die-with-parent'),
        ...(isRoot() ? [] : words('--unshare-user --uid 0 --gid 0 --cap-add ALL')),
        ...words('-- /bin/sh -c'),
        '"$0" -batch - && echo $$ && exec "$@"',
        ip.path,
        ...listener,
        ...plan.listeners.map(({ host, port }) => `${host} ${port}`),
      ],
      {
        ...this.options(),
        env: {
          LD_LIBRARY_PATH: [bwrap, ip].flatMap(({ env }) => env.LD_LIBRARY_PATH ?? []).join(delimiter) || undefined,
        },
        input: routesOf(plan, closed),
        ipc: true,
        serialization: 'json',
        timeout: START_MS,
      },
    );
    this.ended.push(maker);
    const failed = maker.then((result) =>
      result.failed ? Promise.reject(failureOf(result)) : new Promise<never>(() => undefined),
    );
    let awaited = plan.listeners.length + 1;
    const listening = new Promise<void>((resolve) =>
      maker.on('message', (index: number, socket) => {
        if (index < 0) plan.onResolver(socket as Datagrams);
        else if (socket) plan.onListener(index, socket as Server);
        if ((awaited -= 1) === 0) resolve();
      }),
    );

    // The listener cannot end before the daemon has taken its sockets, so its namespaces are opened in time.
    const held = new Promise<void>((resolve, reject) =>
      maker.stdout.once('data', (pid: Buffer) => {
        try {
          for (const kind of isRoot() ? ['net'] : ['net', 'user'])
            this.descriptors.push(openSync(`/proc/${Number.parseInt(String(pid))}/ns/${kind}`, 'r'));
          resolve();
        } catch (error) {
          reject(error);
        }
      }),
    );
    await Promise.race([held, failed]);
    const [net, user] = this.descriptors.map((descriptor) => `/proc/${process.pid}/fd/${descriptor}`);
    this.enter = [nsenter.path, ...(user ? [`--user=${user}`, '--preserve-credentials'] : []), `--net=${net}`];
    this.ready = Promise.all([Promise.race([listening, failed]), plan.routed && this.carryPackets(net!, user)]);
    this.ready.catch(() => undefined);
    if (plan.routed) this.closeNewAddresses(plan.routed, closed);
  }

  /** The machine can gain a public address while a run goes on, as a laptop does on another network. */
  private closeNewAddresses(routed: string[], atStart: string[]): void {
    const closed = new Set(atStart);
    this.watch = setInterval(() => {
      const added = closedRanges(routed).filter((range) => !closed.has(range));
      if (added.length === 0) return;
      const { path, env } = sandboxProgram('ip');
      const [file, ...args] = [...this.enter, path, '-batch', '-'];
      const done = execa(file, args, { ...this.options(), env, input: `${closing(added).join('\n')}\n` });
      this.ended.push(done.then(({ failed }) => failed || added.forEach((range) => closed.add(range))));
    }, ADDRESS_CHECK_MS).unref();
  }

  /** It ends when the daemon's end of descriptor 4 closes, so it does not outlive a daemon that is killed. */
  private async carryPackets(net: string, user: string | undefined): Promise<void> {
    const { path, env } = sandboxProgram('slirp4netns');
    const flags = words(`--configure --mtu=65520 --cidr=${SLIRP_NETWORK} --disable-host-loopback --disable-dns
      --enable-seccomp --ready-fd=3 --exit-fd=4 --netns-type=path`);
    const slirp = execa(path, [...flags, ...(user ? [`--userns-path=${user}`] : []), net, 'tap0'], {
      ...this.options(),
      env,
      stdio: ['ignore', 'ignore', 'pipe', 'pipe', 'pipe'],
    });
    this.ended.push(slirp);
    const failed = slirp.then((result) => Promise.reject(failureOf(result)));
    await Promise.race([once(slirp.stdio[3] as Readable, 'data'), failed]);
    lowerHelper(slirp.pid!, slirp);
  }

  private options() {
    return {
      extendEnv: false,
      reject: false,
      detached: true,
      cwd: '/',
      cancelSignal: this.stopping.signal,
      killSignal: 'SIGKILL',
    } as const;
  }
}

/** Builds a network and has a command run in it. Returns why that failed, if it did. */
export async function tryNetwork(
  isRouted: boolean,
  run: (network: OwnNetwork) => Promise<string | undefined>,
): Promise<string | undefined> {
  let namespace: NetworkNamespace | undefined;
  try {
    namespace = await NetworkNamespace.open({
      listeners: [],
      local: [],
      routed: isRouted ? [] : undefined,
      onListener: () => undefined,
      onResolver: (socket) => socket.close(),
    });
    await namespace.ready;
    return await run(namespace);
  } catch (error) {
    return (error as Error).message.slice(0, 300);
  } finally {
    await namespace?.close();
  }
}
