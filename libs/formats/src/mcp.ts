import { isRecord, RetinueError, type McpServerConfig, type McpServers } from '@retinue/contracts';

const SERVER_NAME = /^[A-Za-z0-9_-]{1,64}$/;
const MAX_SERVERS = 100;
const TYPES: Record<string, string> = {
  stdio: 'stdio',
  local: 'stdio',
  http: 'http',
  'streamable-http': 'http',
  remote: 'http',
  sse: 'sse',
};

const isStrings = (value: unknown): value is string[] =>
  Array.isArray(value) && value.every((item) => typeof item === 'string');

/** Errors name the place and never quote a value, which may be a credential. */
function readServer(entry: unknown, field: string): McpServerConfig {
  if (!isRecord(entry)) throw RetinueError.invalid(field, 'must be an object');
  const { command, args = [], url, type } = entry;
  if (!isStrings(args)) throw RetinueError.invalid(`${field}.args`, 'must be a list of strings');
  for (const key of ['env', 'headers']) {
    const map = entry[key] ?? {};
    if (!isRecord(map) || !isStrings(Object.values(map)))
      throw RetinueError.invalid(`${field}.${key}`, 'must map names to strings');
  }
  if (command === undefined && url === undefined) throw RetinueError.invalid(field, 'needs a "command" or a "url"');

  const implied = command === undefined ? 'http' : 'stdio';
  const transport = Object.entries(TYPES).find(
    ([name]) => name === (typeof type === 'string' ? type.toLowerCase() : implied),
  )?.[1];
  if (!transport) throw RetinueError.invalid(`${field}.type`, 'must be stdio, http or sse');
  if (transport !== 'stdio') {
    if (typeof url !== 'string' || !/^https?:\/\//i.test(url) || !URL.canParse(url)) {
      throw RetinueError.invalid(`${field}.url`, 'must be an http or https URL');
    }
    return { ...entry, type: transport } as McpServerConfig;
  }
  const words = [command].flat();
  if (!isStrings(words) || !words[0]?.trim()) throw RetinueError.invalid(`${field}.command`, 'must name a program');
  return { ...entry, type: transport, command: words[0], args: [...words.slice(1), ...args] } as McpServerConfig;
}

/** Reads `{"mcpServers": {…}}` into the stored shape. */
export function readMcpServers(config: unknown, field: string): McpServers {
  const servers = isRecord(config) ? config.mcpServers : undefined;
  if (!isRecord(servers))
    throw RetinueError.invalid(field, 'must be an object with the servers, by name, under "mcpServers"');
  if (Object.keys(servers).length > MAX_SERVERS)
    throw RetinueError.invalid(field, `must have at most ${MAX_SERVERS} servers`);
  return Object.fromEntries(
    Object.entries(servers).map(([name, entry]) => {
      if (!SERVER_NAME.test(name))
        throw RetinueError.invalid(field, 'must name each server with 1 to 64 letters, digits, "_" or "-"');
      return [name, readServer(entry, `${field}.${name}`)];
    }),
  );
}
