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
