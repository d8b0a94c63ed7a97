import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { SERVICES } from '@retinue/contracts';
import { LocalServers } from '@retinue/local-servers';
import { copyBlankDatabase } from './blank-database.js';
import { ownPort } from './loopback.js';
import { TestMachine, type Env } from './machine.js';
import { built, temporaryDirectory } from './paths.js';
import { Program } from './program.js';
import { StackClient } from './stack-client.js';

export const PROCESS_NAMES = [...SERVICES, 'gateway'] as const;
export type ProcessName = (typeof PROCESS_NAMES)[number];

/** A whole Retinue, from the built programs, on real Postgres, Redis and NATS, in a directory that is removed afterwards. */
export class Stack extends StackClient {
  /** With `separate`, the latest process of each service. Otherwise the one process, as `standalone`. */
  readonly processes: Partial<Record<ProcessName | 'standalone', Program>> = {};
  private readonly programs: Program[] = [];
  /** The computer that the servers run on. */
  readonly host: TestMachine;

  private constructor(
    directory: string,
    readonly servers: LocalServers,
    env: Env,
  ) {
    const host = new TestMachine(join(directory, 'host'), { ...servers.env, ...env });
    super(directory, {
      url: `http://127.0.0.1:${env.RETINUE_PORT}`,
      grpcAddress: `127.0.0.1:${env.RETINUE_GRPC_PORT}`,
      stores: servers.env,
      logFiles: [
        host.profile.path('server', 'retinue.log'),
        ...['postgres', 'redis', 'nats'].map((name) => join(directory, 'servers', `${name}.log`)),
      ],
    });
    this.host = host;
  }

  /**
   * @param options.separate Runs each service in a process of its own, where the default is `retinue up`.
   * @param options.parent Where its directory is made.
   */
  static async start({ separate = false, env = {} as Env, parent = tmpdir() } = {}): Promise<Stack> {
    const directory = temporaryDirectory(parent);
    // The benchmark and the demo use a stack too, and get the database that a user would.
    if (process.env.JEST_WORKER_ID) await copyBlankDatabase(join(directory, 'servers'));
    const servers = await LocalServers.start(join(directory, 'servers'), {}, console.error, ownPort);
    const [port, grpcPort] = [await ownPort(), await ownPort()];
    const stack = new Stack(directory, servers, {
      RETINUE_PORT: String(port),
      RETINUE_GRPC_PORT: String(grpcPort),
      RETINUE_SHUTDOWN_DELAY: '0',
      // The limiter stays in every call's path, and refuses none.
      RETINUE_RATE_FACTOR: '100000',
      ...env,
    });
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

  override logs(): string {
    return [...this.programs.map(({ output }) => output), super.logs()].join('\n');
  }

  protected override async stopProcesses(): Promise<void> {
    await super.stopProcesses();
    await Promise.all(this.programs.map((program) => program.stop()));
    await this.servers.stop();
  }

  private keep(name: ProcessName | 'standalone', program: Program): Program {
    this.programs.push(program);
    return (this.processes[name] = program);
  }
}
