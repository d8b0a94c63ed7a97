import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { credentialsAuthenticator } from '@retinue/bus/accounts';
import { createClient, nodeTransport, type Client } from '@retinue/client';
import { issueSignInCode, type Agent, type CreateAgent, type SignedIn } from '@retinue/contracts';
import { rigOf } from '@retinue/harnesses/rigs/index';
import { connect, type NatsConnection } from 'nats';
import pg from 'pg';
import { TestMachine, type Account, type Env } from './machine.js';
import type { ScriptedModel } from './scripted-model.js';
import { StandIns } from './stand-in/control.js';
import { JOURNAL_VARIABLE } from './stand-in/steps.js';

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

/** Where a running Retinue is found. */
export interface StackAddress {
  url: string;
  grpcAddress: string;
  /** The variables that name its Postgres, Redis and NATS. */
  stores: Env;
  logFiles: string[];
}

/** The people, machines and connections that a test brings to a running Retinue. */
export class StackClient {
  readonly url: string;
  readonly grpcAddress: string;
  owner!: TestPerson;
  readonly standIns: StandIns;
  private readonly machines: TestMachine[] = [];
  private readonly connections: NatsConnection[] = [];

  /** @param directory Holds the machines' homes, and is removed at the end. */
  constructor(
    readonly directory: string,
    readonly address: StackAddress,
  ) {
    ({ url: this.url, grpcAddress: this.grpcAddress } = address);
    this.standIns = new StandIns(join(directory, 'shared'));
  }

  /** It sends each call once, so a test sees every failure. */
  client(token?: string, workspaceId?: string): Client {
    return createClient({ serverUrl: this.url, token, workspaceId, transport: nodeTransport, retries: false });
  }

  personFrom({ user: { id, email }, token, workspace_id }: SignedIn): TestPerson {
    return { id, email, token, workspaceId: workspace_id!, api: this.client(token, workspace_id!) };
  }

  /** As `retinue admin sign-in-link --same-person` gets one, without a process. It is the first owner's by default. */
  async signInCode(email?: string): Promise<string> {
    const nats = await this.nats();
    const reply = await nats.request(issueSignInCode.subject, JSON.stringify({ input: { email, same_person: true } }), {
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
    const client = new pg.Client(this.address.stores.RETINUE_DATABASE_URL);
    await client.connect();
    try {
      return (await client.query(statement, parameters)).rows as Row[];
    } finally {
      await client.end();
    }
  }

  /** A connection with the services' own rights. */
  async nats(): Promise<NatsConnection> {
    const { RETINUE_NATS_URL, RETINUE_NATS_CREDENTIALS } = this.address.stores;
    const connection = await connect({
      servers: RETINUE_NATS_URL,
      authenticator: credentialsAuthenticator(RETINUE_NATS_CREDENTIALS!),
    });
    this.connections.push(connection);
    return connection;
  }

  /** What every service, daemon and server has logged. */
  logs(): string {
    const files = this.address.logFiles.filter((file) => existsSync(file));
    const printed = this.machines.map(({ daemon }) => daemon?.output);
    return [...printed, ...files.map((file) => readFileSync(file, 'utf8'))].join('\n');
  }

  async stop(): Promise<void> {
    await this.stopProcesses();
    if (process.env.SHOW_LOGS) console.error(this.logs());
    rmSync(this.directory, { recursive: true, force: true });
  }

  protected async stopProcesses(): Promise<void> {
    await Promise.all([
      ...this.machines.map(({ profile }) => profile.daemonProcess.stop()),
      ...this.connections.map((connection) => connection.close()),
    ]);
  }
}
