import { Bus, BusSettings } from '@retinue/bus';
import { issueSignInCode, RESEAL, signInLink, unlinkIdentity, type SignInLinkRequest } from '@retinue/contracts';
import { readJsonFile, readText, writePrivateFile, type Profile, type Standalone } from '@retinue/home';
import { shareSecretKeys } from '@retinue/local-servers';
import { createLogger, readSettings, type Environment } from '@retinue/observability';
import { PidFile } from '@retinue/processes';
import { generateKey } from '@retinue/secrets';
import { keyringFrom } from '@retinue/service';

/** What `retinue up` leaves for the admin commands, and for its own next start. */
export interface UpState {
  server_url: string;
  env: Environment;
  /** The names of the keys and stores that its operator gave it. */
  given?: string[];
}

export const upStatePath = (profile: Profile): string => profile.path('server', 'up.json');

export const upProcess = (profile: Profile): PidFile => new PidFile(profile.path('server', 'up.pid'));

/** Redis is left out: it holds nothing that Postgres lacks. */
export const usesOutsideStores = (): boolean =>
  Boolean(process.env.RETINUE_DATABASE_URL && process.env.RETINUE_NATS_URL);

export const operatorEnvironment = (profile: Profile): Environment => ({
  ...readJsonFile<UpState>(upStatePath(profile))?.env,
  ...process.env,
});

/** Holding the services' NATS credentials is what makes the caller an operator. */
export async function onBus<Result>(env: Environment, work: (bus: Bus) => Promise<Result>): Promise<Result> {
  const bus = await Bus.connect('admin', readSettings(BusSettings, env), createLogger({ log_level: 'silent' }));
  try {
    return await work(bus);
  } finally {
    await bus.close();
  }
}

const issueCode = async (env: Environment, request: SignInLinkRequest): Promise<string> =>
  (await onBus(env, (bus) => bus.command(issueSignInCode, request))).code;

/** `retinue up` signs its own operator in, and so never takes an account from its holder. */
export const newSignInCode = (env: Environment, email?: string): Promise<string> =>
  issueCode(env, { email, same_person: true });

export const printSignInLink: Standalone['printSignInLink'] = async ({ profile, serverUrl, request }) =>
  console.log(signInLink(serverUrl, await issueCode(operatorEnvironment(profile), request)));

export const unlink: Standalone['unlink'] = async ({ profile, email }) => {
  await onBus(operatorEnvironment(profile), (bus) => bus.command(unlinkIdentity, { email }));
  console.error(`Whoever next signs in through the provider as ${email} gets that account.`);
};

/** Old keys are never removed here: backups, and a write that is in flight, may still need them. */
export const rotateKeys: Standalone['rotateKeys'] = ({ profile, addKey }) => {
  const env = operatorEnvironment(profile);
  return onBus(env, async (bus) => {
    const keyring = keyringFrom(env);
    const file = env.RETINUE_SECRET_KEYS_FILE;
    if (addKey && !file)
      throw new Error(
        'A key can only be added to RETINUE_SECRET_KEYS_FILE. Add one to the services yourself, and use --no-new-key.',
      );
    if (addKey) writePrivateFile(file!, `${generateKey()}\n${readText(file!)}`);
    if (file) shareSecretKeys(file);

    const key_id = keyring.currentId;
    let total = 0;
    for (const query of Object.values(RESEAL)) {
      for (let moved; (moved = await bus.command(query, { key_id })) > 0;) total += moved;
    }
    console.error(
      `Sealed ${total} values again. All are now under the key "${key_id}". Keep the older keys for as long as you keep older backups.`,
    );
  });
};
