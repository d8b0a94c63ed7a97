import { randomBytes } from 'node:crypto';
import { generateNatsSeeds, NatsAuthority } from '@retinue/bus/accounts';
import { generateKey } from '@retinue/secrets';

export const randomSecret = (): string => randomBytes(32).toString('base64url');

/** Every key that a new installation needs, under the names that the services read. */
export async function generateKeys() {
  const seeds = generateNatsSeeds();
  const authority = new NatsAuthority(seeds);
  return {
    RETINUE_SECRET_KEYS: generateKey(),
    RETINUE_AUDIT_KEY: randomSecret(),
    RETINUE_NATS_CREDENTIALS: await authority.serviceCredentials(),
    RETINUE_NATS_SYSTEM_CREDENTIALS: await authority.systemCredentials(),
    RETINUE_NATS_OPERATOR_SEED: seeds.operator,
    RETINUE_NATS_SYSTEM_SEED: seeds.system,
    RETINUE_NATS_ACCOUNT_SEED: seeds.account,
  };
}

export type Keys = Awaited<ReturnType<typeof generateKeys>>;

/** A whole NATS configuration that trusts these keys. */
export async function natsConfig(
  keys: Keys,
  where: { listen: string; websocket: string; directory: string },
): Promise<string> {
  const authority = new NatsAuthority({
    operator: keys.RETINUE_NATS_OPERATOR_SEED,
    system: keys.RETINUE_NATS_SYSTEM_SEED,
    account: keys.RETINUE_NATS_ACCOUNT_SEED,
  });
  return [
    `listen: "${where.listen}"`,
    `websocket: { listen: "${where.websocket}", no_tls: true }`,
    `jetstream: { store_dir: ${JSON.stringify(where.directory)} }`,
    await authority.serverConfig(`${where.directory}/accounts`),
  ].join('\n');
}
