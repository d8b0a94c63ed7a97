import type { Launching } from '../../descriptor.js';
import { record, records } from '../../loose-json.js';

/**
 * The key in the environment, where the machine has no sign-in. The app server reads no such key by itself.
 * A key that a custom provider names is that provider's, and must not be sent to OpenAI.
 */
export function keyToSignInWith({ machine, variables, hasRealHome }: Launching): string | undefined {
  const { cli_auth_credentials_store: store = 'file', model_providers } = machine.config('config.toml');
  const mayUseKeychain = hasRealHome && (store === 'keyring' || store === 'auto');
  if (mayUseKeychain || machine.text('auth.json').trim()) return undefined;
  const taken = records(Object.values(record(model_providers))).map(({ env_key }) => env_key);
  const names = ['CODEX_API_KEY', 'OPENAI_API_KEY'].filter((name) => !taken.includes(name));
  const inherited = { ...machine.env, ...machine.config('.env'), ...variables };
  return [variables, inherited]
    .flatMap((env) => names.map((name) => env[name]))
    .find((key): key is string => typeof key === 'string' && key !== '');
}
