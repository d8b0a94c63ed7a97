/** The services' schemas as a whole, and Postgres's own programs for saving and loading them. */
import { readSettings, type Environment } from '@retinue/observability';
import { StoreSettings } from '@retinue/store';
import { findPostgres, findProgram, sibling } from '@retinue/system-packages';
import { execa } from 'execa';
import pg from 'pg';
import { SCHEMAS, serverMajorVersion } from './backup.queries.js';

export async function withDatabase<Result>(
  env: Environment,
  work: (client: pg.Client) => Promise<Result>,
): Promise<Result> {
  const { database_url } = readSettings(StoreSettings, env);
  const client = new pg.Client({
    connectionString: database_url,
    connectionTimeoutMillis: 10_000,
    application_name: 'retinue-admin',
  });
  // A lost connection also fails the next query, which is where it is reported.
  client.on('error', () => undefined);
  await client.connect().catch((cause: Error) => {
    throw new Error(`Cannot connect to Postgres: ${cause.message}`, { cause });
  });
  try {
    return await work(client);
  } finally {
    await client.end();
  }
}

/** Returns a function that runs the program on the services' schemas. One of the server's own version is preferred. */
export async function postgresProgram(name: 'pg_dump' | 'pg_restore', client: pg.Client, env: Environment) {
  const major = await serverMajorVersion(client);
  const server = findPostgres(major);
  const program = server ? sibling(server, name) : findProgram(name);
  if (!program) throw new Error(`${name} was not found. Install the client programs of Postgres ${major}.`);

  // The password goes by the environment, where `ps` does not show it.
  const url = new URL(readSettings(StoreSettings, env).database_url);
  url.password = '';
  url.searchParams.delete('password');
  const common = [
    `--dbname=${url.href}`,
    '--no-password',
    '--no-acl',
    ...SCHEMAS.map((schema) => `--schema=${schema}`),
  ];
  return async (args: string[], cancelSignal: AbortSignal): Promise<void> => {
    const { failed, stderr, shortMessage } = await execa(program.path, [...common, ...args], {
      env: { ...program.env, PGPASSWORD: client.password },
      stdin: 'ignore',
      cancelSignal,
      reject: false,
    });
    cancelSignal.throwIfAborted();
    if (failed) throw new Error(`${name} failed: ${stderr || shortMessage}`);
  };
}
