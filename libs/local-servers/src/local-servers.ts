import { join } from 'node:path';
import { privateDirectory, readJsonFile, writeJsonFile, writePrivateFile } from '@retinue/home';
import { findProgram, obtainPrograms } from '@retinue/system-packages';
import { freePort } from '@retinue/processes/free-port';
import { keepRunning } from './keep-running.js';
import { generateKeys, natsConfig, randomSecret, writeSecretKeys, type Keys } from './keys.js';
import { startPostgres } from './postgres.js';
import { ServerProcess } from './server-process.js';

const HOST = '127.0.0.1';
const PROGRAMS = { postgres: 'postgres', redis: 'redis-server', nats: 'nats-server' } as const;

export type ServerName = keyof typeof PROGRAMS;

interface Secrets {
  keys: Keys;
  postgres_password: string;
  redis_password: string;
}

type Ports = Record<ServerName | 'websocket', number>;
type Environment = Record<string, string | undefined>;

const secretsPath = (directory: string): string => join(privateDirectory(directory), 'secrets.json');

function writeSecrets(directory: string, keys: Keys): Secrets {
  const secrets = { keys, postgres_password: randomSecret(), redis_password: randomSecret() };
  writeJsonFile(secretsPath(directory), secrets);
  return secrets;
}

/** Postgres, Redis and NATS on free loopback ports, with generated credentials and all their state in one directory. */
export class LocalServers {
  readonly servers: Record<ServerName, ServerProcess>;
  /** A server is needed unless a URL in the environment replaces it. */
  private readonly needed: ServerName[];
  /** The settings that point services at these servers. */
  readonly env: Record<string, string>;
  private readonly stopping = new AbortController();
  private keepers: Promise<void>[] = [];

  private constructor(
    private readonly directory: string,
    private readonly secrets: Secrets,
    private readonly ports: Ports,
    outside: Environment,
  ) {
    this.servers = {
      postgres: new ServerProcess('Postgres', join(directory, 'postgres'), 'SIGINT'),
      redis: new ServerProcess('Redis', join(directory, 'redis')),
      nats: new ServerProcess('NATS', join(directory, 'nats'), 'SIGINT'),
    };
    const urls = {
      postgres: outside.RETINUE_DATABASE_URL,
      redis: outside.RETINUE_REDIS_URL,
      nats: outside.RETINUE_NATS_URL,
    };
    this.needed = (Object.keys(urls) as ServerName[]).filter((name) => !urls[name]);
    this.env = {
      ...Object.fromEntries(Object.entries(secrets.keys).map(([name, value]) => [name, outside[name] || value])),
      ...(!outside.RETINUE_SECRET_KEYS && {
        RETINUE_SECRET_KEYS_FILE: outside.RETINUE_SECRET_KEYS_FILE || writeSecretKeys(directory),
      }),
      RETINUE_DATABASE_URL:
        urls.postgres || `postgres://retinue:${secrets.postgres_password}@${HOST}:${ports.postgres}/postgres`,
      RETINUE_REDIS_URL: urls.redis || `redis://:${secrets.redis_password}@${HOST}:${ports.redis}`,
      RETINUE_NATS_URL: urls.nats || `nats://${HOST}:${ports.nats}`,
      RETINUE_NATS_WEBSOCKET_URL: urls.nats
        ? (outside.RETINUE_NATS_WEBSOCKET_URL ?? '')
        : `ws://${HOST}:${ports.websocket}`,
    };
  }

  /** Before the first start in this directory: the keys to use in place of new ones. */
  static adoptKeys(directory: string, keys: Keys, secretKeys: string): void {
    writeSecrets(directory, keys);
    writeSecretKeys(directory, secretKeys);
  }

  static async start(
    directory: string,
    outside: Environment,
    say: (line: string) => void,
    pickPort = freePort,
  ): Promise<LocalServers> {
    const secrets = readJsonFile<Secrets>(secretsPath(directory)) ?? writeSecrets(directory, await generateKeys());
    const ports = {
      postgres: await pickPort(),
      redis: await pickPort(),
      nats: await pickPort(),
      websocket: await pickPort(),
    };
    const local = new LocalServers(directory, secrets, ports, outside);
    await obtainPrograms(
      local.needed.map((name) => PROGRAMS[name]),
      say,
    );
    // A run that was killed has left its servers behind.
    await Promise.all(Object.values(local.servers).map((server) => server.stop()));
    const failure = (await Promise.allSettled(local.needed.map((name) => local.launch(name)))).find(
      (result) => result.status === 'rejected',
    );
    if (!failure) return local;
    await local.stop();
    throw failure.reason;
  }

  /** From now until `stop`, a server that dies is started again. */
  restartWhenTheyDie(say: (line: string) => void): void {
    const { signal } = this.stopping;
    this.keepers = this.needed.map((name) =>
      keepRunning(this.servers[name], { launch: () => this.launch(name), say, signal }),
    );
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await Promise.all(this.keepers);
    await Promise.all(Object.values(this.servers).map((server) => server.stop()));
  }

  /** Starts one server, on the port that it had before. */
  async launch(name: ServerName): Promise<void> {
    const { secrets, ports } = this;
    const server = this.servers[name];
    const program = findProgram(PROGRAMS[name])!;
    const directory = privateDirectory(join(this.directory, name));
    if (name === 'postgres')
      return startPostgres(server, { program, directory, port: ports.postgres, password: secrets.postgres_password });

    const config = join(directory, `${name}.conf`);
    if (name === 'redis') {
      // Nothing is saved: the queues are rebuilt from Postgres.
      const lines = [
        `bind ${HOST}`,
        `port ${ports.redis}`,
        `requirepass "${secrets.redis_password}"`,
        'save ""',
        // Redis would otherwise load whatever `dump.rdb` lies in the root directory.
        `dir ${JSON.stringify(directory)}`,
        'maxmemory-policy noeviction',
      ];
      writePrivateFile(config, lines.join('\n'));
      // Even so, it loads any dump.rdb that it finds in its directory.
      return server.start({ program, args: [config, '--dir', directory], readyWhen: /Ready to accept connections/ });
    }
    writePrivateFile(
      config,
      await natsConfig(secrets.keys, {
        listen: `${HOST}:${ports.nats}`,
        websocket: `${HOST}:${ports.websocket}`,
        directory,
      }),
    );
    return server.start({ program, args: ['--config', config], readyWhen: /Server is ready/ });
  }
}
