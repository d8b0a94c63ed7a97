import { isRecord, type McpServers } from '@retinue/contracts';
import { machineFiles } from './machine-files.js';
import type { InstalledTool } from './machine.js';
import type { Sandbox } from '../sandbox/sandbox.js';

/** The MCP servers in the tool's own configuration on this machine, as written there. Throws if that cannot be read. */
export function ownServersOf(tool: InstalledTool, sandbox: Sandbox) {
  return Object.entries(tool.descriptor.ownServers?.(machineFiles(tool, sandbox)) ?? {}).flatMap(([name, config]) =>
    isRecord(config)
      ? [{ name, config: config as McpServers[string], enabled: config.enabled !== false && config.disabled !== true }]
      : [],
  );
}
