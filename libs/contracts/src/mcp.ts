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

/** One of an agent's own servers that holds credentials. */
export interface ServerWithSecret {
  name: string;
  /** Who saved it. Earlier releases did not record that. */
  set_by: string | null;
}

/** An agent's owner may take the credentials that they gave it anywhere. All others need an admin's approval. */
export const serversSetByOthers = (servers: ServerWithSecret[], ownerId: string): string[] =>
  servers.filter(({ set_by }) => set_by !== ownerId).map(({ name }) => name);

/** What a machine is given of an agent's MCP servers. */
export interface RunServers {
  /** Null when the tool should load its own configuration untouched. */
  servers: McpServers | null;
  own_with_secrets: ServerWithSecret[];
  /** The library servers and integrations that are reached through the broker. */
  brokered: ServerName[];
  /** The library servers whose credentials go to the machine. Each such delivery is audited. */
  delivered: ServerName[];
  /** The notices say which servers were left out, and why. */
  notices: string[];
}
