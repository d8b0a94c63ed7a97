import { chmodSync, copyFileSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { credentialsAuthenticator } from '@retinue/bus/accounts';
import { createClient, nodeTransport, type Client, type Transport } from '@retinue/client';
import type { SignedIn } from '@retinue/contracts';
import { LocalServers, type Keys } from '@retinue/local-servers';
import { processesWith, signal } from '@retinue/processes';
import {
  clockOffBy,
  LinkProxy,
  PROCESS_NAMES,
  Program,
  TestMachine,
  type Env,
  type ProcessName,
} from '@retinue/testing';
import { connect, type JetStreamManager } from 'nats';
import pg from 'pg';
import { Balancer, type Backend } from './balancer.js';
import { copyBundle, type Patch } from './bundle.js';
import { Member } from './member.js';
import { planCluster, type NatsNode } from './nats-cluster.js';

export const MACHINE_CAP = 7;
const TEN_MINUTES_MS = 600_000;

export interface Machine {
  name: string;
  computer: TestMachine;
  daemon: Member;
  link: LinkProxy;
}

export interface Shape {
  replicas?: number;
  machines?: number;
  patches?: Patch[];
}

const portsOf = ({ output }: Program): Backend =>
  Object.fromEntries(
    [...output.matchAll(/"(port|grpc_port|probe_port)":(\d+)/g)].map(([, name, port]) => [name, Number(port)]),
  ) as Backend;

/** Retinue as a company would run it, on loopback: replicas behind a balancer, a NATS cluster and several machines. */
export class System {
  readonly directory = realpathSync(mkdtempSync(join(tmpdir(), 'retinue-chaos-')));
  readonly journal = join(this.directory, 'journal');
  readonly balancer = new Balancer();
  readonly services = {} as Record<ProcessName, Member[]>;
  readonly machines: Machine[] = [];
  nats: NatsNode[] = [];
  servers!: LocalServers;
  owner!: SignedIn & { workspace_id: string };

  static async during<Result>(shape: Shape, work: (system: System) => Promise<Result>): Promise<Result> {
    const system = new System();
    try {
      await system.start(shape);
      return await work(system);
    } finally {
      await system.stop();
    }
  }

  get members(): Member[] {
    return [...Object.values(this.services).flat(), ...this.machines.map(({ daemon }) => daemon)];
  }

  client(transport: Transport = nodeTransport): Client {
    const { token, workspace_id: workspaceId } = this.owner ?? {};
    return createClient({ serverUrl: this.url, token, workspaceId, transport, retries: false });
  }

  /** The processes that tools have started, and the tools themselves. */
  toolProcesses(): number[] {
    return this.owner ? processesWith('RETINUE_WORKSPACE_ID', this.owner.workspace_id) : [];
  }

  async sql(statement: string): Promise<void> {
    const client = new pg.Client(this.servers.env.RETINUE_DATABASE_URL);
    await client.connect();
    await client.query(statement).finally(() => client.end());
  }

  async askJetStream<Result>(ask: (manager: JetStreamManager) => Promise<Result>): Promise<Result> {
    const { RETINUE_NATS_URL: urls, RETINUE_NATS_CREDENTIALS: credentials } = this.servers.env;
    const connection = await connect({
      servers: urls!.split(','),
      authenticator: credentialsAuthenticator(credentials!),
    });
    return connection
      .jetstreamManager({ timeout: 1_000 })
      .then(ask)
      .finally(() => connection.close());
  }

  private get url(): string {
    return `http://${this.balancer.address('port')}`;
  }

  private async start({ replicas = 2, machines = 3, patches = [] }: Shape): Promise<void> {
    chmodSync(this.directory, 0o755);
    copyBundle(join(this.directory, 'dist'), patches);
    const tool = join(this.directory, 'tool.sh');
    copyFileSync('test/chaos/tool.sh', tool);
    writeFileSync(this.journal, '');
    for (const path of [tool, this.journal]) chmodSync(path, 0o777);

    await Promise.all([this.balancer.listen(), this.startServers()]);
    const host = new TestMachine(join(this.directory, 'host'), {
      ...this.servers.env,
      RETINUE_PORT: '0',
      RETINUE_RATE_FACTOR: '100000',
      RETINUE_PUBLIC_URL: this.url,
      RETINUE_FETCH_ALLOWED_NETWORKS: '127.0.0.1/32',
    });
    for (const name of PROCESS_NAMES)
      this.services[name] = Array.from({ length: replicas }, (_, index) => this.replica(name, index, host.env));
    await Promise.all(this.members.map((member) => member.start()));
    const { stdout: link } = await host.cli(['admin', 'sign-in-link']);
    this.owner = (await this.client().redeemSignInLink({ code: link.split('#')[1]! })) as System['owner'];

    for (let index = 0; index < machines; index += 1) this.machines.push(await this.machine(index, tool));
    await Promise.all(
      this.machines.map(async ({ daemon, computer }) => {
        await daemon.start();
        await computer.untilRuntimeIs('online', this.client());
      }),
    );
  }

  private async startServers(): Promise<void> {
    this.nats = await planCluster(this.directory);
    const urls = {
      RETINUE_NATS_URL: this.nats.map(({ addresses }) => `nats://${addresses.listen}`).join(),
      RETINUE_NATS_WEBSOCKET_URL: this.nats.map(({ addresses }) => `ws://${addresses.websocket}`).join(),
    };
    this.servers = await LocalServers.start(join(this.directory, 'servers'), urls, console.error);
    const keys = this.servers.env as Keys;
    for (const node of this.nats) await node.configure(keys, this.nats);
    await Promise.all(this.nats.map((node) => node.start()));
  }

  /** Every second replica's clock is ten minutes behind. */
  private replica(name: ProcessName, index: number, env: Env): Member {
    return new Member(
      `${name}-${index + 1}`,
      () => this.program(name, [], { ...env, ...(index % 2 === 1 && clockOffBy(-TEN_MINUTES_MS)) }),
      name === 'gateway' ? (program) => this.balancer.add(portsOf(program)) : undefined,
    );
  }

  /** The first has no isolation, so that only the daemon can end what a tool leaves. The second's clock is ahead. */
  private async machine(index: number, tool: string): Promise<Machine> {
    const name = `machine-${index + 1}`;
    const link = await LinkProxy.start(this.url);
    const computer = new TestMachine(join(this.directory, name), {
      CHAOS_JOURNAL: this.journal,
      CHAOS_MACHINE: name,
      RETINUE_DAEMON_PASS_ENV: 'CHAOS_*',
      RETINUE_DAEMON_ALLOW_PATHS: `${this.journal}:rw`,
      RETINUE_DAEMON_MAX_CONCURRENT_TASKS: String(MACHINE_CAP),
      RETINUE_DAEMON_HEARTBEAT_INTERVAL: '1s',
      // The tool serves one turn.
      RETINUE_DAEMON_WARM_FOR: '0',
      RETINUE_WORKSPACES_ROOT: join(this.directory, `${name}-work`),
      ...(index === 0 && { RETINUE_DAEMON_ISOLATION: 'none' }),
      ...(index === 1 && clockOffBy(TEN_MINUTES_MS)),
    });
    computer.installTool('claude', tool);
    computer.profile.update({ server_url: link.url, token: this.owner.token, workspace_id: this.owner.workspace_id });
    const daemon = new Member(name, () => this.program('cli', ['daemon', 'start', '--foreground'], computer.env));
    return { name, computer, daemon, link };
  }

  private program(name: string, args: string[], env: Env): Program {
    return new Program([join(this.directory, 'dist', `${name}.js`), ...args], env);
  }

  private async stop(): Promise<void> {
    await Promise.all(this.members.map((member) => member.stop()));
    for (const pid of this.toolProcesses()) signal(pid, 'SIGKILL');
    this.balancer.close();
    await Promise.all([...this.nats.map((node) => node.kill()), this.servers?.stop()]);
    if (!process.env.CHAOS_KEEP) return rmSync(this.directory, { recursive: true, force: true });
    for (const { name, output } of this.members) writeFileSync(join(this.directory, `${name}.log`), output);
    process.stdout.write(`The journal and the logs are in ${this.directory}\n`);
  }
}
