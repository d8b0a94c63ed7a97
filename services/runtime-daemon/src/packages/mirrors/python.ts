/** The indexes of pip and uv. */
import { join } from 'node:path';
import { items, record, records, string, words } from '@retinue/harnesses';
import * as TOML from 'smol-toml';
import type { Settings, SettingsFiles } from '../../toolchains/settings-files.js';
import { addressOf, basic, withNetrc, type Address, type Found, type Places } from './mirror.js';

const INDEX = /\/\+?simple\/$/;

const indexesIn = (files: SettingsFiles, urls: unknown[]): Address[] =>
  urls.flatMap((url) => addressOf(url, INDEX) ?? []).map((index) => withNetrc(files, index));

const isListed = (hosts: string[], { scope }: Address): boolean =>
  hosts.includes(scope.host) || hosts.includes(scope.hostname);

/** Python's own dialect of INI, in which a value goes on over further indented lines and a comment has a line to itself. */
export function parsePipSettings(text: string): Record<string, Record<string, string>> {
  const sections = new Map<string, Map<string, string>>();
  let section: Map<string, string> | undefined;
  let last: { key: string; indent: number } | undefined;
  for (const line of text.split('\n').filter((candidate) => !/^\s*([#;]|$)/.test(candidate))) {
    const [indent, content] = [line.search(/\S/), line.trim()];
    const [name, setting] = [/^\[(.+)\]/.exec(content)?.[1], /^([^=:]+)[=:](.*)$/.exec(content)];
    if (section && last && indent > last.indent) section.set(last.key, `${section.get(last.key)} ${content}`.trim());
    else if (name) {
      sections.set(name, (section = sections.get(name) ?? new Map()));
      last = undefined;
    } else if (section && setting) {
      last = { key: setting[1]!.trim().toLowerCase().replaceAll('_', '-').replace(/^--/, ''), indent };
      section.set(last.key, setting[2]!.trim());
    } else throw new Error('A line is neither a section nor a setting.');
  }
  return Object.fromEntries([...sections].map(([name, settings]) => [name, Object.fromEntries(settings)]));
}

export function pipMirrors(files: SettingsFiles): Found {
  const named = files.variable('PIP_CONFIG_FILE');
  const paths = [
    '/etc/xdg/pip/pip.conf',
    '/etc/pip.conf',
    '/Library/Application Support/pip/pip.conf',
    ...['.pip/pip.conf', 'Library/Application Support/pip/pip.conf'].map((name) => files.inHome(name)),
    files.inConfig('pip/pip.conf'),
    named,
  ];
  const read = named === '/dev/null' ? [] : paths.map((path) => files.parse(path, parsePipSettings));
  const settings: Settings = Object.assign(
    {},
    ...['global', 'install'].flatMap((section) => read.map((file) => record(file[section]))),
  );
  const value = (key: string): string =>
    files.variable(`PIP_${key.toUpperCase().replaceAll('-', '_')}`) ?? string(settings[key]);

  const trusted = words(value('trusted-host'));
  const lists = ['index-url', 'extra-index-url', 'find-links'].map((key) => ({
    key,
    indexes: indexesIn(files, words(value(key))),
  }));
  const lines = [
    ...lists.map(({ key, indexes }) => [key, indexes.map(({ url }) => url).join(' ')]),
    ...['trusted-host', 'timeout', 'retries'].map((key) => [key, words(value(key)).join(' ')]),
  ].flatMap(([key, text]) => (text ? `${key} = ${text}\n` : []));
  return {
    mirrors: lists
      .flatMap(({ indexes }) => indexes)
      .map((index) => ({ ...index, isUnverified: isListed(trusted, index) })),
    authorities: [files.text(value('cert'))],
    // Every pip reads this path, on every system.
    homeFiles: lines.length > 0 ? { '.pip/pip.conf': `[global]\n${lines.join('')}` } : {},
  };
}

export function uvMirrors(files: SettingsFiles, { config }: Places): Found {
  const named = files.variable('UV_CONFIG_FILE');
  const read = (named ? [named] : [files.inConfig('uv/uv.toml'), '/etc/uv/uv.toml']).map((path) =>
    files.parse(path, TOML.parse),
  );
  const sections = read.flatMap((file) => [file, record(file.pip)]);
  const inVariables = (names: string): Settings[] =>
    words(names)
      .flatMap((name) => words(files.variable(name) ?? ''))
      .map((entry) => ({ ...(/^(?:(?<name>[\w.-]+)=)?(?<url>.*)$/.exec(entry)!.groups as Settings) }));
  // The first that is marked as the default is the default.
  const listed: Settings[] = [
    ...inVariables('UV_INDEX UV_EXTRA_INDEX_URL'),
    ...inVariables('UV_DEFAULT_INDEX UV_INDEX_URL').map((index) => ({ ...index, default: true })),
    ...sections.flatMap((section) => [
      ...records(section.index),
      ...items(section['extra-index-url']).map((url) => ({ url })),
      { url: section['index-url'], default: true },
    ]),
  ];
  const insecure = [
    ...words(files.variable('UV_INSECURE_HOST') ?? ''),
    ...read.flatMap((file) => items(file['allow-insecure-host']).map(string)),
  ].map((host) => host.replace(/^https?:\/\/|\/$/g, ''));
  const indexes = listed.flatMap(({ name, url, explicit, default: isDefault }) =>
    indexesIn(files, [url]).map((index) => {
      const own = (part: string): string =>
        files.variable(`UV_INDEX_${string(name).toUpperCase().replaceAll(/\W/g, '_')}_${part}`) ?? '';
      const credential = basic(own('USERNAME'), own('PASSWORD')) ?? index.credential;
      const entry = {
        ...(name ? { name: string(name) } : {}),
        url: index.url,
        explicit: explicit === true,
        default: isDefault === true,
      };
      return { ...index, credential, isUnverified: isListed(insecure, index), entry };
    }),
  );
  const entries = indexes
    .map(({ entry }) => entry)
    .filter(
      (entry, at, all) =>
        !all
          .slice(0, at)
          .some((other) => (entry.default && other.default) || (entry.name && entry.name === other.name)),
    );
  return {
    mirrors: indexes,
    homeFiles:
      entries.length > 0
        ? { [join(config, 'uv/uv.toml')]: TOML.stringify({ 'allow-insecure-host': insecure, index: entries }) }
        : {},
  };
}
