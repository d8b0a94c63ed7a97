import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Bus, BusSettings } from '@retinue/bus';
import { issueSignInCode, signInLink } from '@retinue/contracts';
import { readJsonFile, writePrivateFile, type Profile, type Standalone } from '@retinue/home';
import { generateKeys, natsConfig } from '@retinue/local-servers';
import { createLogger, readSettings, type Environment } from '@retinue/observability';

/** What `retinue up` leaves for the admin commands, and for its own next start. */
export interface UpState {
  server_url: string;
  bus: Environment;
}

export const upStatePath = (profile: Profile): string => profile.path('server', 'up.json');

/** Holding the services' NATS credentials is what makes the caller an operator. */
export async function newSignInCode(env: Environment, email?: string): Promise<{ code: string; email: string }> {
  const bus = await Bus.connect('admin', readSettings(BusSettings, env), createLogger('silent'));
  try {
    return await bus.ask(issueSignInCode, { email });
  } finally {
    await bus.close();
  }
}

export const printSignInLink: Standalone['printSignInLink'] = async ({ profile, serverUrl, email }) => {
  const env = { ...readJsonFile<UpState>(upStatePath(profile))?.bus, ...process.env };
  console.log(signInLink(serverUrl, (await newSignInCode(env, email)).code));
};

export const writeKeys: Standalone['writeKeys'] = async (directory) => {
  const [keysFile, natsFile] = [join(directory, 'keys.env'), join(directory, 'nats.conf')];
  if (existsSync(keysFile))
    throw new Error(`${keysFile} exists. New keys could not open what the old ones sealed, so it is left alone.`);
  const keys = await generateKeys();
  writePrivateFile(
    natsFile,
    await natsConfig(keys, {
      listen: '127.0.0.1:4222',
      websocket: '127.0.0.1:4223',
      directory: resolve(directory, 'nats'),
    }),
  );
  writePrivateFile(
    keysFile,
    Object.entries(keys)
      .map(([name, value]) => `${name}=${value}\n`)
      .join(''),
  );
  console.error(`Wrote ${keysFile} for the services and ${natsFile} for NATS.`);
};
