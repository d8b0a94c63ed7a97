import type { McpServer } from '@agentclientprotocol/sdk';
import type { McpServers } from '@retinue/contracts';
import type { Turn } from '../turn.js';

const pairs = (map: Record<string, string> = {}) => Object.entries(map).map(([name, value]) => ({ name, value }));

/** One server of a transport that the tool lacks would sink the whole session, so it is left out. */
export function acpServers(servers: McpServers, takes: (transport: string) => boolean, turn: Turn): McpServer[] {
  return Object.entries(servers).flatMap(
    ([name, { type, command, args = [], env, url = '', headers }]): McpServer[] => {
      if (command) return [{ name, command, args, env: pairs(env) }];
      const transport = type === 'sse' ? 'sse' : 'http';
      if (takes(transport)) return [{ type: transport, name, url, headers: pairs(headers) }];
      turn.lacksServer(name, `This tool takes none over ${transport.toUpperCase()}.`);
      return [];
    },
  );
}
