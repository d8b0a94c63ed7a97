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

/** Names one of an agent's own servers, and who set it. */
export interface ServerAuthor {
  name: string;
  /** Who saved it. Earlier releases did not record that. */
  set_by: string | null;
}

/** An agent's owner may take their own servers anywhere. All others need an approval, since any argument can be a password. */
export const serversSetByOthers = (servers: ServerAuthor[], ownerId: string): string[] =>
  servers.filter(({ set_by }) => set_by !== ownerId).map(({ name }) => name);

/** What a machine is given of an agent's MCP servers. */
export interface RunServers {
  /** Null when the tool should load its own configuration untouched. */
  servers: McpServers | null;
  own_authors: ServerAuthor[];
  /** The library servers and integrations that are reached through the broker. */
  brokered: ServerName[];
  /** The library servers whose credentials go to the machine. Each such delivery is audited. */
  delivered: ServerName[];
  /** The notices say which servers were left out, and why. */
  notices: string[];
}
