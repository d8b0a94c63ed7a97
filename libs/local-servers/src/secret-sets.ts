/** What each container of a deployment is given: one set of files, with nothing in it that the container does not need. */
import { needs, SERVICES, type Need, type ServiceName } from '@retinue/contracts';
import { roleOf, rolesScript } from './database-roles.js';
import { natsConfig, type Keys } from './keys.js';

/** Where the data stores are. One that is left out is the deployment's own, under its usual host name. */
export interface Stores {
  databaseUrl?: string;
  redisUrl?: string;
  natsHosts?: string[];
}

export const PASSWORD_NAMES = [...SERVICES, 'postgres', 'redis', 'nats-routes'] as const;
export type Passwords = Record<(typeof PASSWORD_NAMES)[number], string>;

const KEYS_FOR: [Need, (keyof Keys)[]][] = [
  [
    'nats-seeds',
    [
      'RETINUE_NATS_SYSTEM_CREDENTIALS',
      'RETINUE_NATS_OPERATOR_SEED',
      'RETINUE_NATS_SYSTEM_SEED',
      'RETINUE_NATS_ACCOUNT_SEED',
    ],
  ],
  ['audit-key', ['RETINUE_AUDIT_KEY']],
];

const OWN_DATABASE_URL = 'postgres://postgres:5432/retinue';
const OWN_NATS_HOSTS = ['nats-0.nats-peers', 'nats-1.nats-peers', 'nats-2.nats-peers'];
const ROUTE_PORT = 6222;

export const envFile = (env: Record<string, string>): string =>
  Object.entries(env)
    .map(([name, value]) => `${name}=${value}\n`)
    .join('');

function serviceEnvironment(service: ServiceName, keys: Keys, passwords: Passwords, stores: Stores) {
  const database = new URL(stores.databaseUrl ?? OWN_DATABASE_URL);
  database.username = roleOf(service);
  database.password = passwords[service];
  const ownKeys = KEYS_FOR.flatMap(([need, names]) => (needs(service, need) ? names : []));
  return {
    RETINUE_NATS_CREDENTIALS: keys.RETINUE_NATS_CREDENTIALS,
    RETINUE_DATABASE_URL: database.href,
    ...(needs(service, 'redis') && {
      RETINUE_REDIS_URL: stores.redisUrl ?? `redis://:${passwords.redis}@redis:6379`,
    }),
    ...Object.fromEntries(ownKeys.map((name) => [name, keys[name]])),
  };
}

/** Backups use the superuser, since they read every service's schema. */
export function superuserEnvironment({ postgres }: Passwords): string {
  const database = Object.assign(new URL(OWN_DATABASE_URL), { username: 'postgres', password: postgres });
  return envFile({ RETINUE_DATABASE_URL: database.href });
}

export const natsServerConfig = async (keys: Keys): Promise<string> =>
  [
    await natsConfig(keys, { listen: '0.0.0.0:4222', websocket: '0.0.0.0:4223', directory: '/data' }),
    'http_port: 8222\n',
  ].join('\n');

/** Whoever may join the cluster hears every account, so routes have a password. Each member is started with `--name`. */
function natsClusterConfig(password: string, hosts = OWN_NATS_HOSTS): string {
  return `include "server.conf"
cluster {
  name: retinue
  port: ${ROUTE_PORT}
  no_advertise: true
  authorization { user: route, password: "${password}" }
  routes: [
${hosts.map((host) => `    "nats://route:${password}@${host}:${ROUTE_PORT}"`).join('\n')}
  ]
}
`;
}

/** File contents by set and by name. */
export type SecretSets = Record<string, Record<string, string>>;

export function secretSets(
  from: { keys: Keys; passwords: Passwords; secretKeys: string; natsServer: string },
  stores: Stores,
): SecretSets {
  const { keys, passwords } = from;
  const services = SERVICES.map((service): [string, Record<string, string>] => [
    service,
    {
      'service.env': envFile(serviceEnvironment(service, keys, passwords, stores)),
      ...(needs(service, 'secret-keys') && { 'secret-keys': from.secretKeys }),
    },
  ]);
  return {
    ...Object.fromEntries(services),
    gateway: { 'service.env': envFile({ RETINUE_NATS_CREDENTIALS: keys.RETINUE_NATS_CREDENTIALS }) },
    nats: {
      'server.conf': from.natsServer,
      'cluster.conf': natsClusterConfig(passwords['nats-routes'], stores.natsHosts),
    },
    ...(!stores.databaseUrl && {
      postgres: { password: passwords.postgres, 'roles.sql': rolesScript((service) => passwords[service]) },
    }),
    // Nothing is saved: the queues are rebuilt from Postgres.
    ...(!stores.redisUrl && {
      redis: { 'redis.conf': `requirepass "${passwords.redis}"\nsave ""\nmaxmemory-policy noeviction\n` },
    }),
  };
}
