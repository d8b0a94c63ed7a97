import { isRecord, type McpServers } from '@retinue/contracts';
import type { MachineFiles } from '@retinue/harnesses';
import type { InstalledTool } from './installed-tool.js';

/** The MCP servers in the tool's own configuration on this machine, as written there. Throws if that cannot be read. */
export function ownServersOf(tool: InstalledTool, files: MachineFiles) {
  return Object.entries(tool.descriptor.ownServers?.(files) ?? {}).flatMap(([name, config]) =>
    isRecord(config)
      ? [{ name, config: config as McpServers[string], enabled: config.enabled !== false && config.disabled !== true }]
      : [],
  );
}
