import type { Socket } from 'node:net';
import type { RunSetup, SandboxPolicy } from '@retinue/contracts';
import { isLoopback } from '../network/addresses.js';
import { dialIn } from '../network/dial-in.js';
import { Door } from '../network/door.js';
import { describeRule, endpointOf } from '../network/host-rules.js';
import type { OwnNetwork } from '../network/namespace.js';
import { privateHostNotice, Reach } from '../network/reach.js';
import type { Layout } from '../provisions/layout.js';
import { sumOfFiles, type Provision } from '../provisions/provision.js';
import type { Command, Spawnable } from './confinement.js';
import { allowedFiles } from './policy.js';
import { PrivateHome } from './private-home.js';
import { refusalHints } from './refusal-hints.js';
import { RunNetwork } from './run-network.js';
import type { Sandbox } from './sandbox.js';

const MAX_NOTICES = 20;

/** The run or check that a sandbox is working for. */
export interface Serving {
  /** Absent when the tool is only asked for its models, and in `agent shell`. */
  setup?: RunSetup;
  /** Tells the person of something that the sandbox refused. */
  notice: (text: string) => void;
}

export interface SandboxOrder {
  policy: SandboxPolicy;
  serving: Serving;
  /** What the command inherits from the daemon, before any provision changes it. */
  env: Record<string, string>;
  /** The directories on the machine that are to be its home and its `/tmp`. */
  home: string;
  temporary: string;
}

/** The sandbox of one process of a tool: what it is given, and the daemon's side of its network. */
export class RunSandbox {
  readonly policy: SandboxPolicy;
  /** Absent if the run has the real home: it is trusted, or the daemon has no isolation. */
  readonly home?: PrivateHome;
  readonly reach: Reach;
  readonly door: Door;
  /** What the command inherits, with the changes of the provisions so far. */
  readonly env: Record<string, string>;
  private readonly provisions: Provision[] = [];
  private readonly network?: RunNetwork;
  private readonly temporary: string;
  private enter: string[] = [];
  private layout?: Layout;
  private current?: Serving;
  private readonly noticed = new Set<string>();

  private constructor(
    readonly machine: Sandbox,
    { policy, serving, env, home, temporary }: SandboxOrder,
  ) {
    this.policy = policy;
    this.current = serving;
    this.env = { ...env };
    this.temporary = temporary;
    this.reach = new Reach(policy, (text) => this.notice(text));
    this.door = new Door(this.reach, () => this.current !== undefined);
    if (!this.isIsolated) return;
    if (!policy.trusted) this.home = new PrivateHome(home, machine.user);
    if (!policy.trusted || policy.network === 'restricted')
      this.network = new RunNetwork(machine, this.reach, this.door);
  }

  static async open(machine: Sandbox, order: SandboxOrder): Promise<RunSandbox> {
    const sandbox = new RunSandbox(machine, order);
    if (sandbox.isIsolated && !sandbox.network?.isNamespace) await sandbox.door.listenOnMachine();
    sandbox.provide({
      ...allowedFiles(machine.allowances.paths, machine.homePlace),
      env: sandbox.network?.proxyVariables(),
    });
    return sandbox;
  }

  /** Without isolation a run has all that the tools' user has, and there is no door. */
  get isIsolated(): boolean {
    return this.machine.isolation !== 'none';
  }

  /** Absent while the process waits for its next turn. */
  get serving(): Serving | undefined {
    return this.current;
  }

  get secrets(): string[] {
    return this.provisions.flatMap(({ secrets = [] }) => secrets);
  }

  provide(provision: Provision): void {
    this.provisions.push(provision);
    for (const [name, value] of Object.entries(provision.env ?? {})) {
      if (value === undefined) delete this.env[name];
      else this.env[name] = value;
    }
    this.reach.grant(provision.hosts ?? []);
    this.door.serve(provision);
  }

  /** Builds the sandbox around a command, whose `env` is whole. It can be called once, after the last provision. */
  async confine({ command, env, cwd }: Command): Promise<Spawnable> {
    const { machine, home, temporary, provisions } = this;
    for (const { homeFiles = {}, homeLinks = {} } of provisions) {
      for (const [name, target] of Object.entries(homeLinks)) home?.link(name, target);
      for (const [name, content] of Object.entries(homeFiles)) home?.write(name, content);
    }
    home?.directory('');
    const network: OwnNetwork | 'machine' = (await this.network?.open()) ?? 'machine';
    if (network !== 'machine') this.enter = network.enter;
    const late = await Promise.all(provisions.flatMap(({ pending }) => pending ?? []));
    const tmp = home && machine.isolation === 'bubblewrap' ? '/tmp' : temporary;
    const spawnable = machine.confine({
      ...sumOfFiles([...provisions, ...late, { writable: [temporary] }]),
      command,
      // Some tools believe PWD over the directory that they are in.
      env: { ...env, PWD: cwd, TMPDIR: tmp, TMP: tmp, TEMP: tmp },
      cwd,
      home,
      temporary,
      network,
      isTrusted: !home,
    });
    this.layout = spawnable.layout;
    return spawnable;
  }

  /** Says which flag allows what a command in here was refused, as far as its output shows. */
  explain(output: string): void {
    const { layout, home, machine, current } = this;
    if (!layout || !home) return;
    const isOwners = current?.setup?.machine_owners.run ?? false;
    const sight = { layout, homePlace: machine.homePlace, unallowable: machine.hidden, isOwners };
    for (const hint of refusalHints(output, sight)) this.notice(hint);
  }

  /** An address on loopback means the run's own, where the daemon never hears of a connection. So that is said beforehand. */
  expectToReach(url: string): void {
    const endpoint = URL.canParse(url) ? endpointOf(new URL(url)) : undefined;
    if (!this.network || !endpoint || !isLoopback(endpoint.host)) return;
    const isAllowed = this.reach.granted.some(({ host, port }) => isLoopback(host) && port === endpoint.port);
    if (!isAllowed) this.notice(privateHostNotice(describeRule(endpoint)));
  }

  /** Says each thing once a turn, and only so many things. */
  notice(text: string): void {
    if (this.noticed.has(text) || this.noticed.size >= MAX_NOTICES) return;
    this.noticed.add(text);
    this.current?.notice(text);
  }

  /** A process that waited begins another turn. */
  resume(serving: Serving): void {
    this.noticed.clear();
    this.current = serving;
    for (const { beforeTurn } of this.provisions) beforeTurn?.();
  }

  async awaitTurn(): Promise<void> {
    await Promise.all(this.provisions.map(async ({ admitTurn }) => admitTurn?.()));
  }

  /** Connects to a port on the run's own loopback. */
  dialIn(port: number): Promise<Socket> {
    return dialIn(this.enter, port);
  }

  /** The turn is over, and the process goes on waiting. */
  async rest(): Promise<void> {
    this.current = undefined;
    for (const { afterTurn } of this.provisions) await afterTurn?.();
  }

  /** To be called once the command and all that it started have ended. */
  async close(): Promise<void> {
    this.current = undefined;
    this.door.close();
    this.reach.close();
    const closing = [this.network, ...this.provisions].map(async (part) => part?.close?.());
    await Promise.allSettled(closing);
    await Promise.all(closing);
  }
}
