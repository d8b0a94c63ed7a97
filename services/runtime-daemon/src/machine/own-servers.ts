import { isRecord, type McpServers } from '@retinue/contracts';
import { readJsonFile } from '@retinue/home';
import type { InstalledTool } from './machine.js';

/** The MCP servers in the tool's own configuration on this machine. Throws if that cannot be read. */
export function ownServersOf({
  descriptor,
  env,
}: InstalledTool): { name: string; config: McpServers[string]; enabled: boolean }[] {
  const servers = readJsonFile<{ mcpServers?: unknown } | null>(descriptor.launcher.paths(env).mcpConfig)?.mcpServers;
  return Object.entries(isRecord(servers) ? servers : {}).flatMap(([name, config]) =>
    isRecord(config)
      ? [{ name, config: config as McpServers[string], enabled: config.enabled !== false && config.disabled !== true }]
      : [],
  );
}
