import { isRecord, type McpServerConfig, type McpServers } from '@retinue/contracts';
import { RetinueError } from '@retinue/contracts/errors';
import { parseConfigText } from './config-text.js';
import { isSwitchedOff, looksLikeServer, readServer } from './mcp-server.js';
import { quoted } from './text.js';

export { transportOf } from './mcp-server.js';

const SERVER_NAME = /^[A-Za-z0-9_-]{1,64}$/;
const MAX_SERVERS = 100;
const SERVERS_KEY = /^(?:mcp[-_.]?)?servers$/i;
const COMMENT_KEY = /^(?:[_$#]|\/\/|comments?$)/i;
const SWITCHED_OFF = 'is switched off in the file';

type Named = [name: string, entry: unknown];

export interface McpFile {
  servers: McpServers;
  /** Each reason is a whole sentence that starts with the server's name or the place in it. */
  skipped: { name: string; reason: string }[];
}

function readRoot(config: unknown, field: string): Record<string, unknown> {
  const root = typeof config === 'string' ? parseConfigText(config, field) : config;
  if (!isRecord(root)) throw RetinueError.invalid(field, 'must be an object');
  return root;
}

const objectsIn = (map: Record<string, unknown>): Named[] => Object.entries(map).filter(([, value]) => isRecord(value));

/** The servers under each key that a dialect keeps them in. */
function serverSections(root: Record<string, unknown>, field: string): Named[][] {
  return Object.entries(root).flatMap(([key, value]) => {
    if (looksLikeServer(value)) return [];
    if (/^mcp$/i.test(key) && isRecord(value)) {
      // VS Code's settings nest the servers here, OpenCode lists them, and Gemini keeps plain settings.
      const nested = serverSections(value, field);
      return nested.length > 0 ? nested : [objectsIn(value)];
    }
    if (!SERVERS_KEY.test(key)) return [];
    if (!isRecord(value)) throw RetinueError.invalid(`${field}.${key}`, 'must be an object with the servers by name');
    return [Object.entries(value)];
  });
}

/** `httpUrl` marks a file as Gemini's, where a bare `url` means SSE. */
function withGeminiTransports(servers: Named[]): Named[] {
  if (!servers.some(([, entry]) => isRecord(entry) && entry.httpUrl)) return servers;
  return servers.map(([name, entry]) => [
    name,
    isRecord(entry) && entry.url && !entry.httpUrl && !entry.command ? { type: 'sse', ...entry } : entry,
  ]);
}

function findServers(root: Record<string, unknown>, field: string): Named[] {
  const sections = serverSections(root, field);
  if (sections.length === 0) {
    const isServerMap =
      Object.entries(root).every(([key]) => COMMENT_KEY.test(key)) || Object.values(root).some(looksLikeServer);
    if (!isServerMap || looksLikeServer(root))
      throw RetinueError.invalid(field, 'must have the servers, by name, under "mcpServers"');
    sections.push(objectsIn(root));
  }
  const servers = sections.flat().filter(([name, entry]) => !COMMENT_KEY.test(name) || looksLikeServer(entry));
  if (servers.length > MAX_SERVERS) throw RetinueError.invalid(field, `must have at most ${MAX_SERVERS} servers`);
  return withGeminiTransports(servers);
}

function readNamed([name, entry]: Named, all: Named[], prefix: string): McpServerConfig {
  if (!SERVER_NAME.test(name))
    throw RetinueError.invalid(prefix + quoted(name), 'must be named with 1 to 64 letters, digits, "_" or "-"');
  if (all.filter(([other, twin]) => other === name && !isSwitchedOff(twin)).length > 1)
    throw RetinueError.invalid(prefix + name, 'is defined twice');
  return readServer(entry, prefix + name);
}

const MAX_AGENT_BYTES = 512 * 1024;

/** The limits on what one agent keeps, however large the file that it came from. */
export function assertFitAnAgent(servers: McpServers, field: string): void {
  if (Object.keys(servers).length > MAX_SERVERS || Buffer.byteLength(JSON.stringify(servers)) > MAX_AGENT_BYTES) {
    throw RetinueError.invalid(
      field,
      `must leave the agent at most ${MAX_SERVERS} servers of its own, and ${MAX_AGENT_BYTES / 1024} KiB of them`,
    );
  }
}

/** An agent's whole configuration: one bad server refuses them all. Switched-off servers are left out. */
export function readMcpServers(config: unknown, field: string): McpServers {
  const root = readRoot(config, field);
  const found = findServers(root, field).filter(([, entry]) => !isSwitchedOff(entry));
  // The wrong file, read as no servers, would replace credentials that nobody can get back.
  const isPlainlyEmpty = Object.values(root).every((section) => isRecord(section) && Object.keys(section).length === 0);
  if (found.length === 0 && !isPlainlyEmpty)
    throw RetinueError.invalid(field, 'has no server that is switched on. For none, give {"mcpServers": {}}');
  const servers = Object.fromEntries(found.map((named) => [named[0], readNamed(named, found, `${field}.`)]));
  assertFitAnAgent(servers, field);
  return servers;
}

/** A bare entry, or a whole file that holds one server or one called `name`. */
export function readMcpServer(config: unknown, name: string, field: string): McpServerConfig {
  const root = readRoot(config, field);
  const isFile =
    !looksLikeServer(root) && (serverSections(root, field).length > 0 || Object.values(root).some(looksLikeServer));
  const [entry, place] = isFile ? pickServer(findServers(root, field), name, field) : [root, field];
  if (isSwitchedOff(entry)) throw RetinueError.invalid(place, SWITCHED_OFF);
  return readServer(entry, place);
}

function pickServer(found: Named[], name: string, field: string): [entry: unknown, place: string] {
  const [picked, another] = found.length === 1 ? found : found.filter(([candidate]) => candidate === name);
  if (!picked || another) {
    const held = found.map(([candidate]) => quoted(candidate)).join(', ') || 'none';
    throw RetinueError.invalid(field, `must hold one server, or one named ${quoted(name)}; it holds ${held}`);
  }
  return [picked[1], `${field}.${SERVER_NAME.test(picked[0]) ? picked[0] : quoted(picked[0])}`];
}

/** A file to import: a server that cannot be saved is skipped with its reason. */
export function readMcpFile(config: unknown, field: string): McpFile {
  const found = findServers(readRoot(config, field), field);
  const servers: [string, McpServerConfig][] = [];
  const skipped: McpFile['skipped'] = [];
  for (const [name, entry] of found) {
    try {
      if (isSwitchedOff(entry)) throw RetinueError.invalid(quoted(name), SWITCHED_OFF);
      servers.push([name, readNamed([name, entry], found, '')]);
    } catch (error) {
      if (!(error instanceof RetinueError)) throw error;
      skipped.push({ name: name.toWellFormed().replaceAll(/\p{Cc}/gu, '?'), reason: error.message });
    }
  }
  return { servers: Object.fromEntries(servers), skipped };
}
