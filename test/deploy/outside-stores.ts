/** What a company already has: a Postgres that wants TLS and gives out no superuser, and a Redis. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { Container, directoryOf } from './container.js';
import { addHost } from './network.js';

export const DATABASE_URL = 'postgres://db.example.com/retinue?sslmode=verify-full';
export const REDIS_URL = 'redis://:cache-word@cache.example.com';

export class OutsideStores {
  /** Holds `tls.crt` and `tls.key`, good for the database and the ingress. */
  readonly certificates = directoryOf();
  private readonly hosts = { postgres: addHost(), redis: addHost() };
  readonly names: [string, string][] = [
    ['db.example.com', this.hosts.postgres.address],
    ['cache.example.com', this.hosts.redis.address],
  ];
  private postgres!: Container;
  private redis!: Container;

  async start(): Promise<void> {
    await execa({
      cwd: this.certificates,
    })`openssl req -x509 -newkey rsa:2048 -nodes -keyout tls.key -out tls.crt -subj /CN=test
      -addext subjectAltName=DNS:db.example.com,DNS:retinue.example.com,DNS:grpc.retinue.example.com`;
    const setUp = "CREATE ROLE operator LOGIN CREATEROLE PASSWORD 'word'; ALTER DATABASE retinue OWNER TO operator;";
    const mounts = {
      '/docker-entrypoint-initdb.d': directoryOf({ password: 'superuser-word', 'operator.sql': setUp }),
      '/tls': this.certificates,
      '/var/lib/postgresql/data': directoryOf(),
      '/var/run/postgresql': directoryOf(),
    };
    this.postgres = new Container({
      name: 'db',
      image: 'postgres',
      host: this.hosts.postgres,
      names: [],
      user: 'postgres',
      command:
        'postgres -c max_connections=480 -c ssl=on -c ssl_cert_file=/tls/tls.crt -c ssl_key_file=/tls/tls.key'.split(
          ' ',
        ),
      env: { POSTGRES_DB: 'retinue', POSTGRES_PASSWORD_FILE: '/docker-entrypoint-initdb.d/password' },
      mounts: Object.entries(mounts).map(([target, source]) => ({ target, source })),
    });
    const command = ['redis-server', '--requirepass', 'cache-word', '--save', ''];
    this.redis = new Container({ name: 'cache', image: 'redis', host: this.hosts.redis, names: [], command });
    await this.postgres.passes(() => this.postgres.exec('pg_isready', '-h', '127.0.0.1'));
    await this.redis.passes(() => this.redis.exec('redis-cli', 'ping'));
  }

  get certificate(): Buffer {
    return readFileSync(join(this.certificates, 'tls.crt'));
  }

  /** As the database's owner, unless the sign-in of another is given. */
  psql(sql: string, signIn = 'operator:word'): Promise<string> {
    return this.postgres.exec('psql', '-At', `postgres://${signIn}@127.0.0.1/retinue`, '-c', sql);
  }

  async stop(): Promise<void> {
    await Promise.all([this.postgres?.stop('SIGKILL'), this.redis?.stop('SIGKILL')]);
  }
}
