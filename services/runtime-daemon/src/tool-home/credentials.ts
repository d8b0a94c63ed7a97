/** Which of the owner's credentials a tool's runs can read, because the daemon cannot hold them. */
import { basename } from 'node:path';
import { words } from '@retinue/harnesses';
import { isSecretName, tellingSecrets } from '@retinue/secrets';
import { holdKeys, isStandIn } from '../model-keys/held-keys.js';
import type { Sandbox } from '../sandbox/sandbox.js';
import { SignInStore } from '../sign-ins/store.js';
import { entriesIn, isRenewable, tokensOf } from '../sign-ins/tokens.js';
import { BrokenConfig, type Installed } from '../tool-settings/machine-files.js';
import { isInServers, stringsIn, ToolSettings } from '../tool-settings/tool-settings.js';

const SECRET_NAME = /(^|[a-z_-])(api[_-]?key|_key|token|secret|password|authorization|custom_headers)$/i;
const MODEL_KEY_NAME = /api[_-]?key|auth_token|bearer_token|^key$|^authorization$/i;
/** A variable's name, a placeholder, a command or a path stands for a secret, and is none. */
const REFERENCE = /^[A-Z][A-Z\d]*(_[A-Z\d]+)+$|^[!/~]|\$\{?\w+\}?$|\{env:/;
/** Servers that need no key are given words such as `ollama`. */
const MIN_LENGTH = 12;

export interface Credential {
  /** What it is, and never its value. */
  name: string;
  isModelKey: boolean;
  values: string[];
}

const isSecret = (value: string): boolean => value.length >= MIN_LENGTH && !REFERENCE.test(value) && !isStandIn(value);
const withoutScheme = (value: string): string[] => [value, value.replace(/^.*\s/s, '')].filter(isSecret);

function inVariables({ env, tool }: ToolSettings): Credential[] {
  const isProviders = (name: string): boolean =>
    words(tool.descriptor.inheritsEnv).some((pattern) => name.startsWith(pattern.replace('*', '')));
  return Object.entries(env).flatMap(([variable, text]) => {
    const leaves = text.startsWith('{')
      ? [...text.matchAll(/"([\w-]+)"\s*:\s*"([^"]+)"/g)].map(([, name, value]) => [name!, value!])
      : [[variable, text]];
    return leaves
      .filter(([name, value]) => (isSecretName(name!) || SECRET_NAME.test(name!)) && isSecret(value!))
      .map(([name, value]) => ({
        name: `the variable ${variable}`,
        isModelKey: MODEL_KEY_NAME.test(name!) && isProviders(variable),
        values: [value!, ...tellingSecrets([[name!, value!]])],
      }));
  });
}

function inFiles(settings: ToolSettings): Credential[] {
  const signIns = [...settings.signIns].flatMap(([file, kinds]) => {
    const config = settings.lenient.config(file);
    return kinds.flatMap((kind) =>
      entriesIn(config, kind)
        .filter(isRenewable)
        .map((entry) => ({ kind, values: tokensOf(entry) })),
    );
  });
  const tokens = new Set(signIns.flatMap(({ values }) => values));
  const documents = [
    ...settings.documents(),
    ...[...settings.signIns.keys()].map((file) => [file, settings.lenient.config(file)] as const),
  ];
  const others = documents.flatMap(([file, config]) =>
    stringsIn(config).flatMap(({ path, value }): Credential[] => {
      const name = path.at(-1)!;
      const isNamed = SECRET_NAME.test(name) || (name === 'key' && settings.signIns.has(file));
      if (!isNamed || !isSecret(value) || tokens.has(value)) return [];
      const isServers = isInServers(path);
      return [
        {
          name: `${isServers ? "an MCP server's credential" : name} in ${basename(file)}`,
          isModelKey: !isServers && MODEL_KEY_NAME.test(name),
          values: withoutScheme(value),
        },
      ];
    }),
  );
  const named = signIns.filter(({ values }) => values.length > 0);
  return [...named.map(({ kind, values }) => ({ name: `the ${kind.label}`, isModelKey: false, values })), ...others];
}

/** What is left in the settings, once the keys that the daemon holds have been taken out. */
export function credentialsIn(settings: ToolSettings): Credential[] {
  const sealed = settings.tool.descriptor.home.sealedKeys?.(settings.lenient);
  return [
    ...inVariables(settings),
    ...inFiles(settings),
    ...(sealed ? [{ name: sealed, isModelKey: true, values: [] }] : []),
  ];
}

/** The machine's settings for a tool, with the sign-ins that lie in a keychain too. */
export function settingsOf(tool: Installed, sandbox: Sandbox, isPrivate = true): ToolSettings {
  const settings = new ToolSettings(tool, sandbox, isPrivate);
  for (const [file, kinds] of isPrivate ? settings.signIns : []) {
    const text = SignInStore.of(file, kinds, tool, sandbox).inKeychain();
    if (text) settings.start(file, text);
  }
  return settings;
}

/** What a sandboxed run of the tool would find, with no sandbox to give it to. */
function preview(tool: Installed, sandbox: Sandbox) {
  const settings = settingsOf(tool, sandbox);
  const held = holdKeys(settings, 'http://127.0.0.1', {});
  return { settings, keys: new Map(held.flatMap(({ keys }) => [...keys])) };
}

export function visibleCredentials(tool: Installed, sandbox: Sandbox): Credential[] {
  try {
    return credentialsIn(preview(tool, sandbox).settings);
  } catch (error) {
    // No run starts with such settings, and each says why.
    if (error instanceof BrokenConfig) return [];
    throw error;
  }
}

/** The values to mask in what the tool says of its settings. */
export function secretsOfTool(tool: Installed, sandbox: Sandbox): string[] {
  const { settings, keys } = preview(tool, sandbox);
  return [...keys.keys(), ...keys.values(), ...credentialsIn(settings).flatMap(({ values }) => values)].filter(
    ({ length }) => length >= MIN_LENGTH,
  );
}

/** The tool's variables, with a stand-in for each key that the daemon holds. */
export function withStandIns(tool: Installed, sandbox: Sandbox): Record<string, string> {
  const { env } = preview(tool, sandbox).settings;
  return Object.fromEntries(
    Object.entries(tool.env).map(([name, value]) => [name, isStandIn(env[name]!) ? env[name]! : value]),
  );
}
