/** What the owner's settings name and a run needs with them: the programs of hooks and MCP servers, and those servers' hosts. */
import { accessSync, constants, existsSync } from 'node:fs';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { expandPath, record, type Loose } from '@retinue/harnesses';
import { hostOfUrl } from '../network/host-rules.js';
import type { Provision } from '../provisions/provision.js';
import type { Sandbox } from '../sandbox/sandbox.js';
import { entriesOf, follow, isWithin } from '../system/paths.js';
import { entryAt, isPastWork } from './entries.js';
import { isInServers, stringsIn, type ToolSettings } from './tool-settings.js';

const SCRIPT = /\.([cm]?[jt]s|py|rb|sh|pl|php|jar|dll)$/;
const MANIFESTS = ['package.json', 'pyproject.toml', 'deno.json', 'Gemfile', 'composer.json'];
/** A script lies at most this deep in its package, as in `dist/src/bin/main.js`. */
const PACKAGE_DEPTH = 4;
/** What lies in a package's folder and is no part of its program. */
const BESIDE_THE_PROGRAM = /^(\.git|\.env(\..*|rc)?|\.npmrc|\.netrc|.*\.(pem|key|sqlite3?|db))$/;
const NAMES_A_FILE = /command|args|file|path|instructions|helper|notify/i;

const wordsIn = (line: string): string[] =>
  (line.match(/"[^"]*"|'[^']*'|[^\s;&|]+/g) ?? []).map((word) => word.replaceAll(/["']/g, ''));

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return entryAt(path)?.isDirectory === false;
  } catch {
    return false;
  }
}

/** The folder that a program was installed in: npm's, a Python environment, or its own package. */
function packageOf(program: string, mayShow: (path: string) => boolean): string | undefined {
  const modules = /^.*?\/node_modules(?=\/)/.exec(program)?.[0];
  if (modules) return modules;
  let folder = dirname(program);
  for (let depth = 0; depth < PACKAGE_DEPTH && mayShow(folder); depth += 1, folder = dirname(folder))
    if ([...MANIFESTS, 'pyvenv.cfg', 'conda-meta'].some((name) => existsSync(join(folder, name)))) return folder;
  return undefined;
}

/** The command, the first script among the arguments, and the project that uv is told to run. Any other path is data. */
function programsOf({ command, args, cwd }: Loose, env: Record<string, string>): string[] {
  const line = typeof command === 'string' && !args && !existsSync(command) ? wordsIn(command) : [command, args].flat();
  const [first = '', ...rest] = line.filter((word) => typeof word === 'string').map((word) => expandPath(word, env));
  const project = rest.find(
    (_, index) => /^--(directory|project)$/.test(rest[index - 1] ?? '') && /(^|\/)uv$/.test(first),
  );
  const base = project ?? (typeof cwd === 'string' ? expandPath(cwd, env) : '');
  const located = (word = ''): string[] =>
    word && (isAbsolute(word) || isAbsolute(base)) ? [resolve(base, word)] : [];
  return [
    ...(first.includes('/') ? located(first).filter(isExecutable) : []),
    ...located(rest.find((word) => SCRIPT.test(word))),
    ...(project ? located('pyproject.toml') : []),
  ].filter((path) => entryAt(path)?.isDirectory === false);
}

/** The parts of a document that have a command or a URL. */
function commandsIn(config: Loose): { path: string[]; holder: Loose }[] {
  const visit = (node: unknown, path: string[]): ReturnType<typeof commandsIn> => {
    if (typeof node !== 'object' || node === null || path.length > 8) return [];
    const holder = record(node);
    if (holder.enabled === false || holder.disabled === true) return [];
    if (holder.command ?? (isInServers(path) && urlOf(holder))) return [{ path, holder }];
    return Object.entries(node).flatMap(([key, child]) => visit(child, [...path, key]));
  };
  return visit(config, []);
}

const urlOf = ({ url, httpUrl, serverUrl }: Loose): unknown => url ?? httpUrl ?? serverUrl;

/** The files in the tool's home that its settings point to, such as a hook's script or a file of instructions. */
export function mentionedFiles({ source, env }: ToolSettings, documents: [string, Loose][]): string[] {
  const mentions = documents.flatMap(([, config]) =>
    stringsIn(config).flatMap(({ path, value }) => [
      ...(NAMES_A_FILE.test(path.findLast((key) => !/^\d+$/.test(key)) ?? '') ? wordsIn(value) : []),
      ...[...value.matchAll(/\{file:([^}]+)\}/g)].map(([, file]) => file!),
    ]),
  );
  return [...new Set(mentions)]
    .filter((word) => /[./]/.test(word))
    .map((word) => resolve(source, expandPath(word, env)))
    .filter((path) => isWithin(path, source) && !isPastWork(path.slice(source.length)))
    .filter((path) => entryAt(path)?.isDirectory === false);
}

/** @param inherited The machine's servers that the run has, if its descriptor can tell them. Otherwise it has them all. */
export function namedPrograms(settings: ToolSettings, machine: Sandbox, inherited: Loose | undefined): Provision {
  const { env, source } = settings;
  const inSettings = settings.documents().flatMap(([, config]) => commandsIn(config));
  const servers = inherited
    ? Object.values(inherited).map(record)
    : inSettings.filter(({ path }) => isInServers(path)).map(({ holder }) => holder);
  const hooks = inSettings.filter(({ path }) => /hooks/i.test(path[0] ?? '')).map(({ holder }) => holder);

  const mayShow = (path: string): boolean => machine.mayShow(path) && !isWithin(source, path);
  // What lies in the tool's home is shown with that.
  const programs = [...servers, ...hooks]
    .flatMap((holder) => programsOf(holder, env))
    .filter((path) => !isWithin(path, settings.home) && mayShow(path));
  const packages = programs
    .flatMap((path) => [path, follow(path)!.real])
    .flatMap((path) => packageOf(path, mayShow) ?? []);
  const filled = (url: unknown): string =>
    String(url).replaceAll(
      /\$\{(\w+)(?::-([^}]*))?\}|\{env:(\w+)\}/g,
      (_, name?: string, fallback?: string, other?: string) => env[(name ?? other)!] ?? fallback ?? '',
    );
  const urls = servers.flatMap((server) => [urlOf(server), server.command, server.args].flat()).map(filled);
  return {
    readable: [...programs, ...packages],
    hidden: packages.flatMap((folder) =>
      entriesOf(folder).flatMap((name) => (BESIDE_THE_PROGRAM.test(name) ? [join(folder, name)] : [])),
    ),
    hosts: hostsOf(urls),
  };
}

export const hostsOf = (urls: string[]): string[] =>
  urls.filter((url) => /^(http|ws)s?:\/\//i.test(url) && URL.canParse(url)).map(hostOfUrl);
