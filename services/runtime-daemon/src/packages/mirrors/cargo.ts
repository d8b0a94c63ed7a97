import { join } from 'node:path';
import { record, string } from '@retinue/harnesses';
import * as TOML from 'smol-toml';
import type { Settings, SettingsFiles } from '../../toolchains/settings-files.js';
import { addressOf, STAND_IN_TOKEN, type Found, type Mirror } from './mirror.js';

const variableName = (registry: string): string => registry.toUpperCase().replaceAll('-', '_');

/** Cargo's registries and source replacements. The token of crates.io only publishes, so it is never read. */
export function cargoMirrors(files: SettingsFiles): Found {
  const home = files.variable('CARGO_HOME') ?? files.inHome('.cargo');
  const read = (name: string): Settings => ({
    ...files.parse(join(home, `${name}.toml`), TOML.parse),
    ...files.parse(join(home, name), TOML.parse),
  });
  const [settings, credentials] = [read('config'), read('credentials')];
  const declared = record(settings.registries);
  const indexes = new Map(Object.entries(declared).map(([name, section]) => [name, string(record(section).index)]));
  for (const [key, index] of files.variables(/^CARGO_REGISTRIES_(\w+)_INDEX$/))
    indexes.set(
      [...indexes.keys()].find((name) => variableName(name) === key) ?? key.toLowerCase().replaceAll('_', '-'),
      index,
    );

  const mirrors: Mirror[] = [];
  const admit = (index: string, token = ''): string | undefined => {
    const address = addressOf(index.replace(/^sparse\+/, ''), /\/index\/$/);
    if (!address) return undefined;
    // Cargo sends a token as it is, with no scheme before it.
    const credential = token
      ? { authorization: token, secret: token.replace(/^(Bearer|Basic) /, '') }
      : address.credential;
    mirrors.push({ scope: address.scope, credential });
    return (index.startsWith('sparse+') ? 'sparse+' : '') + address.url;
  };

  const [registries, tokens, source]: [Settings, Settings, Settings] = [{}, {}, {}];
  for (const [name, given] of indexes) {
    const token =
      files.variable(`CARGO_REGISTRIES_${variableName(name)}_TOKEN`) ??
      string(record(record(credentials.registries)[name]).token ?? record(declared[name]).token);
    const index = admit(given, token);
    if (!index) continue;
    registries[name] = { index, 'credential-provider': 'cargo:token' };
    if (token) tokens[name] = { token: STAND_IN_TOKEN };
  }
  const sources = Object.entries(record(settings.source)).map(([name, section]) => ({
    name,
    registry: admit(string(record(section).registry)),
    replacement: string(record(section)['replace-with']),
  }));
  // A replacement by a folder on the machine is left out, as a run does not see that folder.
  const isKnown = (wanted: string): boolean =>
    wanted in registries || sources.some(({ name, registry }) => name === wanted && registry);
  for (const { name, registry, replacement } of sources)
    if (registry || isKnown(replacement))
      source[name] = { ...(registry && { registry }), ...(isKnown(replacement) && { 'replace-with': replacement }) };

  return {
    mirrors,
    authorities: [files.text(files.variable('CARGO_HTTP_CAINFO') ?? string(record(settings.http).cainfo))],
    homeFiles: {
      ...(mirrors.length > 0 && { '.cargo/config.toml': TOML.stringify({ registries, source }) }),
      ...(Object.keys(tokens).length > 0 && { '.cargo/credentials.toml': TOML.stringify({ registries: tokens }) }),
    },
  };
}
