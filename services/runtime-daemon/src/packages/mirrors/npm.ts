/** The registries of npm, pnpm, Bun and both kinds of Yarn. */
import { resolve } from 'node:path';
import { record, string } from '@retinue/harnesses';
import * as INI from 'ini';
import * as YAML from 'yaml';
import type { Settings, SettingsFiles } from '../../toolchains/settings-files.js';
import { addressOf, basic, bearer, type Address, type Credential, type Found, type Mirror } from './mirror.js';

const IS_REGISTRY = /^(@[\w.~-]+:)?registry$/;
const PUBLIC_REGISTRY = 'https://registry.npmjs.org/';

/** Settings that say how to install, and can hold no secret. */
const PLAIN =
  /^(strict-ssl|ignore-scripts|legacy-peer-deps|save-exact|audit|fund|min-release-age|fetch-(retries|timeout))$/;

const fromBase64 = (text: string): string => Buffer.from(text, 'base64').toString();

function pair(text: string): Credential | undefined {
  const [name = '', ...password] = text.split(':');
  return basic(name, password.join(':'));
}

const parseClassicYarn = (text: string): Settings =>
  Object.fromEntries(
    [...text.matchAll(/^\s*"?([^\s"#]+)"?[ \t]+"?([^\s"]+)/gm)].map(([, key, value]) => [key!, value]),
  );

/** A later source wins. */
function npmSettings(files: SettingsFiles): Record<string, string> {
  const variables = Object.fromEntries(
    files
      .variables(/^npm_config_(.+)/i)
      .map(([key, value]) => [key.startsWith('//') ? key : key.replaceAll(/(?!^)_/g, '-').toLowerCase(), value]),
  );
  const system = variables.globalconfig
    ? [variables.globalconfig]
    : ['/etc/npmrc', resolve(process.execPath, '../../etc/npmrc')];
  const sources = [
    ...system.map((path) => files.parse(path, INI.parse)),
    files.parse(files.inHome('.yarnrc'), parseClassicYarn),
    files.parse(files.inConfig('pnpm/rc'), INI.parse),
    files.parse(variables.userconfig ?? files.inHome('.npmrc'), INI.parse),
    variables,
  ];
  return Object.fromEntries(
    sources.flatMap(Object.entries).map(([key, value]) => [files.filled(key), files.filled([value].flat().join('\n'))]),
  );
}

/** @param prefix A registry's address with no scheme, and a colon. */
function credentialAt(settings: Record<string, string>, prefix: string): Credential | undefined {
  const value = (key: string): string => settings[prefix + key] ?? '';
  return (
    bearer(value('_authToken') || value('_authtoken')) ??
    pair(fromBase64(value('_auth'))) ??
    (value('_password') ? basic(value('username'), fromBase64(value('_password'))) : undefined)
  );
}

export function npmMirrors(files: SettingsFiles): Found {
  const settings = npmSettings(files);
  const registries = Object.entries(settings).flatMap(([key, value]) => {
    const address = IS_REGISTRY.test(key) ? addressOf(value) : undefined;
    return address ? [{ key, ...address }] : [];
  });
  // A project may name the registry that a credential is for. Its scheme is plain HTTP only if the owner's settings say so.
  const prefixes = new Set(Object.keys(settings).flatMap((key) => /^(\/\/.+:)[^:]+$/.exec(key)?.[1] ?? []));
  const signedIn = [...prefixes].flatMap((prefix): Mirror[] => {
    const place = prefix.slice(0, -1);
    const named = registries.find(({ scope }) => `${place}/`.startsWith(`//${scope.host}/`));
    const [address, credential] = [
      addressOf((named?.scope.protocol ?? 'https:') + place),
      credentialAt(settings, prefix),
    ];
    return address && credential ? [{ scope: address.scope, credential }] : [];
  });
  const main = registries.find(({ key }) => key === 'registry');
  if (main) main.credential ??= credentialAt(settings, '');

  const lines = [
    ...registries.map(({ key, url }) => `${key}=${url}\n`),
    ...Object.entries(settings).flatMap(([key, value]) =>
      PLAIN.test(key) && /^\w+$/.test(value) ? `${key}=${value}\n` : [],
    ),
  ];
  return {
    mirrors: [...signedIn, ...registries].map((mirror) => ({
      ...mirror,
      isUnverified: settings['strict-ssl'] === 'false',
    })),
    authorities: [files.text(settings.cafile), settings.ca ?? ''],
    homeFiles: lines.length > 0 ? { '.npmrc': lines.join('') } : {},
    env: main && { COREPACK_NPM_REGISTRY: main.url.replace(/\/$/, '') },
  };
}

/** Yarn 2 and later read none of npm's settings. */
export function yarnMirrors(files: SettingsFiles): Found {
  const settings = files.parse(files.inHome('.yarnrc.yml'), (text) => YAML.parse(text, { logLevel: 'error' }));
  for (const [key, name] of Object.entries({
    npmRegistryServer: 'REGISTRY_SERVER',
    npmAuthToken: 'AUTH_TOKEN',
    npmAuthIdent: 'AUTH_IDENT',
  }))
    settings[key] = files.variable(`YARN_NPM_${name}`) ?? settings[key];
  const value = (section: Settings, key: string): string => files.filled(string(section[key]));
  const registryOf = (section: Settings, otherwise = ''): Address | undefined => {
    const address = addressOf(value(section, 'npmRegistryServer') || otherwise);
    const ident = value(section, 'npmAuthIdent');
    const credential = bearer(value(section, 'npmAuthToken')) ?? pair(ident.includes(':') ? ident : fromBase64(ident));
    return address && { ...address, credential: credential ?? address.credential };
  };
  const main = registryOf(settings);
  const scopes = Object.entries(record(settings.npmScopes)).flatMap(([name, section]) => {
    const address = registryOf(record(section), main?.url ?? PUBLIC_REGISTRY);
    return address ? [{ name, ...address }] : [];
  });
  const others = Object.entries(record(settings.npmRegistries)).flatMap(
    ([url, section]) => registryOf(record(section), url.replace(/^\/\//, 'https://')) ?? [],
  );
  const named = [...(main ? [main] : []), ...scopes];
  const own = {
    npmRegistryServer: main?.url,
    npmScopes: Object.fromEntries(scopes.map(({ name, url }) => [name, { npmRegistryServer: url }])),
    unsafeHttpWhitelist: named.flatMap(({ scope }) => (scope.protocol === 'http:' ? scope.hostname : [])),
  };
  return {
    mirrors: [...others, ...named].map((mirror) => ({ ...mirror, isUnverified: settings.enableStrictSsl === false })),
    authorities: ['httpsCaFilePath', 'caFilePath'].map((key) => files.text(value(settings, key))),
    homeFiles: named.length > 0 ? { '.yarnrc.yml': YAML.stringify(own) } : {},
  };
}
