/** Takes a tool's API keys out of its settings, and points it at the daemon in their place. */
import { createHmac, randomBytes } from 'node:crypto';
import { resolve } from 'node:path';
import { expandPath, regionalHosts, valueAt, words, type Field, type Setting } from '@retinue/harnesses';
import { hostsOf } from '../tool-settings/named-programs.js';
import { isInServers, stringsIn, type ToolSettings } from '../tool-settings/tool-settings.js';

const STAND_IN_MARK = 'retinue-stand-in-';
const STAND_IN_SEED = randomBytes(32);
/** A shorter key is a word such as `ollama`, which may well stand elsewhere in a file or a reply. */
export const MIN_KEY_LENGTH = 12;

const VARIABLE_REFERENCE = /^(?:\$\{(\w+)\}|\$(\w+)|\{env:(\w+)\}|([A-Z][A-Z\d]*(?:_[A-Z\d]+)+))$/;
/** The tool would run it, read it from a file or fill it in. */
const IS_COMPUTED = /^!|\$\{|\{(file|env):/;
const NAMES_AN_ENDPOINT = /(base_?url|api_base|endpoint|inference_url)$/i;

export interface HeldEndpoint {
  /** Absent if the tool has no use for these keys. */
  base?: URL;
  /** Each key, by its stand-in. */
  keys: Map<string, string>;
}

export const isStandIn = (value: string): boolean => value.includes(STAND_IN_MARK);

/** Tools tell a key's kind by how it starts. */
function standInFor(key: string): string {
  const kind = /^sk-(ant-(api|oat)\d\d-)?/.exec(key)?.[0] ?? '';
  return kind + STAND_IN_MARK + createHmac('sha256', STAND_IN_SEED).update(key).digest('hex').slice(0, 24);
}

/** Tools adapt to a provider by the host and the path in its URL, so the route's path has both. */
export const routePathOf = ({ protocol, host, pathname }: URL): string =>
  `/${protocol.slice(0, -1)}/${host}${pathname.replace(/\/+$/, '')}`;

/** Reads and writes a setting wherever the tool would look for it. */
class Settings {
  constructor(private readonly files: ToolSettings) {}

  /** A field that names a variable becomes that variable. */
  resolved(setting: Setting): Setting {
    const [, ...names] = (typeof setting !== 'string' && VARIABLE_REFERENCE.exec(this.get(setting))) || [];
    return names.find(Boolean) ?? setting;
  }

  get(setting: Setting): string {
    if (typeof setting !== 'string') {
      const value = valueAt(this.files.lenient.config(setting.file), setting.path);
      return typeof value === 'string' ? value.trim() : '';
    }
    const inFiles = (wins: boolean) => this.fieldsOf(setting, wins).map((field) => this.get(field));
    return [...inFiles(true), this.files.env[setting]?.trim(), ...inFiles(false)].find(Boolean) ?? '';
  }

  set(setting: Setting, value: string): void {
    if (typeof setting !== 'string') return this.files.set(setting, value);
    this.files.env[setting] = value;
    for (const field of [true, false].flatMap((wins) => this.fieldsOf(setting, wins)))
      if (this.get(field)) this.files.set(field, value);
  }

  private fieldsOf(variable: string, areWinning: boolean): Field[] {
    const { tool, source, env } = this.files;
    return (tool.descriptor.home.envFiles ?? [])
      .filter(({ wins = false }) => wins === areWinning)
      .map(({ file, path }) => ({ file: resolve(source, expandPath(file, env)), path: [...path, variable] }));
  }
}

function routable(url: string | undefined): URL | undefined {
  if (!url || !/^https?:\/\//i.test(url) || IS_COMPUTED.test(url) || !URL.canParse(url)) return undefined;
  const parsed = new URL(url);
  return parsed.username || parsed.password ? undefined : parsed;
}

/**
 * Changes the settings, and returns what was taken from them. A key stays if no base URL is known for it.
 * @param routeUrl Where the run finds the daemon's route.
 * @param variables The agent's own.
 */
export function holdKeys(files: ToolSettings, routeUrl: string, variables: Record<string, string>): HeldEndpoint[] {
  const settings = new Settings(files);
  // All is read before anything is written, because endpoints share variables.
  const found = (files.tool.descriptor.endpoints?.(files.lenient) ?? []).flatMap(({ keys, url, defaultUrl }) => {
    const places = url.map((setting) => settings.resolved(setting));
    const base = routable(places.map((place) => settings.get(place)).find(Boolean) ?? defaultUrl);
    const held = keys
      .map((setting) => settings.resolved(setting))
      .map((place) => ({ place, key: settings.get(place) }))
      .filter(({ key }) => key && !IS_COMPUTED.test(key));
    // A field that the owner left empty must not overrule the agent's own endpoint.
    const isAgents = places.some((place) => typeof place === 'string' && Object.hasOwn(variables, place));
    const written = places.filter((place) => !isAgents || typeof place === 'string' || settings.get(place));
    return held.length > 0 && (base || url.length === 0)
      ? [{ base: url.length > 0 ? base : undefined, written, held }]
      : [];
  });

  for (const { base, written, held } of found) {
    for (const { place, key } of held) settings.set(place, standInFor(key));
    if (base) for (const place of written) settings.set(place, routeUrl + routePathOf(base) + base.search);
  }
  for (const { key } of found.flatMap(({ held }) => held))
    if (key.length >= MIN_KEY_LENGTH) files.replaceEverywhere(key, standInFor(key));
  return found.map(({ base, held }) => ({ base, keys: new Map(held.map(({ key }) => [standInFor(key), key])) }));
}

/** The vendor's hosts and the endpoints that the machine's owner has configured. To be asked before keys are held. */
export function modelHosts(files: ToolSettings): string[] {
  const { descriptor } = files.tool;
  const settings = new Settings(files);
  const declared = (descriptor.endpoints?.(files.lenient) ?? []).flatMap(({ url }) =>
    url.map((setting) => settings.get(settings.resolved(setting))),
  );
  const leaves = [files.env, ...files.documents().map(([, config]) => config)].flatMap((config) => stringsIn(config));
  const named = leaves.filter(({ path }) => NAMES_AN_ENDPOINT.test(path.at(-1)!) && !isInServers(path));
  const variables = Object.fromEntries(leaves.map(({ path, value }) => [path.at(-1)!, value]));
  const vendors = [...words(descriptor.hosts ?? ''), ...regionalHosts(variables)].map((host) => `${host}:443`);
  return [...vendors, ...hostsOf([...declared, ...named.map(({ value }) => value)])];
}
