import type { JsonObject } from './schema/index.js';

/** One MCP server. Keys beyond these are kept, and passed on to the tool. */
export type McpServerConfig = JsonObject & {
  type?: string;
  command?: string;
  args?: string[];
  env?: Record<string, string>;
  url?: string;
  headers?: Record<string, string>;
};

export type McpServers = Record<string, McpServerConfig>;

export interface ServerName {
  server_id: string;
  name: string;
}

/** What a machine is given of an agent's MCP servers. */
export interface RunServers {
  /** Null when the tool should load its own configuration untouched. */
  servers: McpServers | null;
  /** The library servers and integrations that are reached through the broker. */
  brokered: ServerName[];
  /** The library servers whose credentials go to the machine. Each such delivery is audited. */
  delivered: ServerName[];
  /** The notices say which servers were left out, and why. */
  notices: string[];
}
