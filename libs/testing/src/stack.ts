import { randomUUID } from 'node:crypto';
import { chmodSync, existsSync, mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { credentialsAuthenticator } from '@retinue/bus/accounts';
import { createClient, nodeTransport, type Client } from '@retinue/client';
import { issueSignInCode, SERVICES, type Agent, type CreateAgent, type SignedIn } from '@retinue/contracts';
import { rigOf } from '@retinue/harnesses/rigs/index';
import { LocalServers } from '@retinue/local-servers';
import { connect, type NatsConnection } from 'nats';
import pg from 'pg';
import { copyBlankDatabase } from './blank-database.js';
import { ownPort } from './loopback.js';
import { TestMachine, type Account, type Env } from './machine.js';
import { built } from './paths.js';
import { Program } from './program.js';

import type { ScriptedModel } from './scripted-model.js';
import { StandIns } from './stand-in/control.js';
import { JOURNAL_VARIABLE } from './stand-in/steps.js';

export const PROCESS_NAMES = [...SERVICES, 'gateway'] as const;
export type ProcessName = (typeof PROCESS_NAMES)[number];

export interface TestPerson {
  id: string;
  email: string;
  token: string;
  workspaceId: string;
  api: Client;
}

export interface DaemonOptions {
  /** Gives the machine a real tool, talking to this model. Otherwise it has the stand-in for Claude Code. */
  model?: ScriptedModel;
  /** Which tool that is, by its id. Claude Code by default. */
  provider?: string;
  /** Gives it this program instead. */
  tool?: string;
  owner?: TestPerson;
  env?: Env;
  account?: Account;
}

/** A whole Retinue, from the built programs, on real Postgres, Redis and NATS, in a directory that is removed afterwards. */
export class Stack {
  url!: string;
  grpcAddress!: string;
  owner!: TestPerson;
  readonly standIns: StandIns;
  /** With `separate`, the latest process of each service. Otherwise the one process, as `standalone`. */
  readonly processes: Partial<Record<ProcessName | 'standalone', Program>> = {};
  private readonly programs: Program[] = [];
  private readonly machines: TestMachine[] = [];
  private readonly connections: NatsConnection[] = [];
  /** The computer that the servers run on. */
  readonly host: TestMachine;

  private constructor(
    readonly directory: string,
    readonly servers: LocalServers,
    env: Env,
  ) {
    this.standIns = new StandIns(join(directory, 'shared'));
    this.host = new TestMachine(join(directory, 'host'), { ...servers.env, ...env });
  }

  /**
   * @param options.separate Runs each service in a process of its own, where the default is `retinue up`.
   * @param options.parent Where its directory is made.
   */
  static async start({ separate = false, env = {} as Env, parent = tmpdir() } = {}): Promise<Stack> {
    const directory = realpathSync(mkdtempSync(join(parent, 'retinue-')));
    chmodSync(directory, 0o755);
    // The benchmark and the demo use a stack too, and get the database that a user would.
    if (process.env.JEST_WORKER_ID) await copyBlankDatabase(join(directory, 'servers'));
    const servers = await LocalServers.start(join(directory, 'servers'), {}, console.error, ownPort);
    const [port, grpcPort] = [await ownPort(), await ownPort()];
    const stack = new Stack(directory, servers, {
      RETINUE_PORT: String(port),
      RETINUE_GRPC_PORT: String(grpcPort),
      RETINUE_SHUTDOWN_DELAY: '0',
      ...env,
    });
    stack.url = `http://127.0.0.1:${port}`;
    stack.grpcAddress = `127.0.0.1:${grpcPort}`;
    try {
      await (separate ? Promise.all(PROCESS_NAMES.map((name) => stack.startService(name))) : stack.up());
      stack.owner = stack.personFrom(await stack.client().redeemSignInLink({ code: await stack.signInCode() }));
    } catch (error) {
      await stack.stop();
      throw error;
    }
    return stack;
  }

  /** Called again for a running service, it adds a replica. */
  async startService(name: ProcessName, env: Env = {}): Promise<Program> {
    const program = this.keep(
      name,
      new Program([built(name)], { RETINUE_PUBLIC_URL: this.url, ...this.host.env, ...env }),
    );
    await program.prints(/"msg":"ready"/);
    return program;
  }

  async up(env: Env = {}): Promise<void> {
    await this.keep('standalone', this.host.launch(['up', '--no-daemon'], env)).prints(/ready/);
  }

  client(token?: string, workspaceId?: string): Client {
    return createClient({ serverUrl: this.url, token, workspaceId, transport: nodeTransport });
  }

  personFrom({ user: { id, email }, token, workspace_id }: SignedIn): TestPerson {
    return { id, email, token, workspaceId: workspace_id!, api: this.client(token, workspace_id!) };
  }

  /** As `retinue admin sign-in-link` gets one, without the cost of a process. The first owner's by default. */
  async signInCode(email?: string): Promise<string> {
    const nats = await this.nats();
    const reply = await nats.request(issueSignInCode.subject, JSON.stringify({ input: { email } }), {
      timeout: 30_000,
    });
    await nats.close();
    return reply.json<{ output: { code: string } }>().output.code;
  }

  /** Invites someone into the inviter's workspace. */
  async addPerson(role: 'admin' | 'member' = 'member', inviter = this.owner): Promise<TestPerson> {
    const { invite_code } = await inviter.api.inviteMember({
      email: `${role}-${randomUUID().slice(0, 8)}@example.com`,
      role,
    });
    return this.personFrom(await this.client().acceptInvitation({ code: invite_code }));
  }

  /** Someone who belongs only to another workspace, as an admin there. */
  async addOutsider(): Promise<TestPerson> {
    const { id } = await this.owner.api.createWorkspace({ name: randomUUID() });
    return this.addPerson('admin', { ...this.owner, api: this.client(this.owner.token, id) });
  }

  /** A computer where this person is signed in. */
  addMachine({ model, provider = 'claude', tool, owner = this.owner, env, account }: DaemonOptions = {}): TestMachine {
    const machine = new TestMachine(
      join(this.directory, `machine-${this.machines.length}`),
      {
        [JOURNAL_VARIABLE]: this.standIns.journalPath,
        RETINUE_DAEMON_PASS_ENV: JOURNAL_VARIABLE,
        ...env,
        RETINUE_DAEMON_ALLOW_PATHS: [`${this.standIns.directory}:rw`, env?.RETINUE_DAEMON_ALLOW_PATHS].join(','),
      },
      account,
    );
    if (model) machine.installRig(rigOf(provider), model);
    if (tool ?? !model) machine.installTool('claude', tool ?? this.standIns.tool);
    machine.profile.update({
      server_url: env?.RETINUE_SERVER_URL ?? this.url,
      token: owner.token,
      workspace_id: owner.workspaceId,
    });
    this.machines.push(machine);
    return machine;
  }

  async startDaemon(options: DaemonOptions = {}): Promise<TestMachine> {
    const machine = this.addMachine(options);
    await machine.startDaemon();
    await machine.untilRuntimeIs('online', (options.owner ?? this.owner).api);
    return machine;
  }

  addAgent(machine: TestMachine, fields: Partial<CreateAgent> = {}, owner = this.owner): Promise<Agent> {
    return owner.api.createAgent({ name: `Agent ${randomUUID()}`, runtime_id: machine.runtime.id, ...fields });
  }

  async sql<Row = Record<string, unknown>>(statement: string, parameters?: unknown[]): Promise<Row[]> {
    const client = new pg.Client(this.servers.env.RETINUE_DATABASE_URL);
    await client.connect();
    try {
      return (await client.query(statement, parameters)).rows as Row[];
    } finally {
      await client.end();
    }
  }

  /** A connection with the services' own rights. */
  async nats(): Promise<NatsConnection> {
    const { RETINUE_NATS_URL, RETINUE_NATS_CREDENTIALS } = this.servers.env;
    const connection = await connect({
      servers: RETINUE_NATS_URL,
      authenticator: credentialsAuthenticator(RETINUE_NATS_CREDENTIALS!),
    });
    this.connections.push(connection);
    return connection;
  }

  /** What every service, daemon and server has logged. */
  logs(): string {
    const files = [
      this.host.profile.path('server', 'retinue.log'),
      ...['postgres', 'redis', 'nats'].map((name) => join(this.directory, 'servers', `${name}.log`)),
    ];
    const printed = [...this.programs, ...this.machines.map(({ daemon }) => daemon)].map((program) => program?.output);
    return [...printed, ...files.filter((file) => existsSync(file)).map((file) => readFileSync(file, 'utf8'))].join(
      '\n',
    );
  }

  async stop(): Promise<void> {
    await Promise.all([
      ...this.machines.map(({ profile }) => profile.daemonProcess.stop()),
      ...this.connections.map((connection) => connection.close()),
    ]);
    await Promise.all(this.programs.map((program) => program.stop()));
    await this.servers.stop();
    if (process.env.SHOW_LOGS) console.error(this.logs());
    rmSync(this.directory, { recursive: true, force: true });
  }

  private keep(name: ProcessName | 'standalone', program: Program): Program {
    this.programs.push(program);
    return (this.processes[name] = program);
  }
}
