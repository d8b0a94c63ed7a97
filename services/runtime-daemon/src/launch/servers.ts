import type { RunSetup, McpServers } from '@retinue/contracts';
import { withVariablesFilled } from '@retinue/formats/mcp-variables';
import type { Sandbox } from '../sandbox/sandbox.js';
import { withStandIns } from '../tool-home/credentials.js';
import type { InstalledTool } from '../tool-settings/installed-tool.js';
import { machineFiles } from '../tool-settings/machine-files.js';
import { ownServersOf } from '../tool-settings/own-servers.js';

export interface RunServers {
  mcp: { given: McpServers; own: McpServers } | null;
  notices: string[];
}

/** The agent's servers, and those of the machine's own that it inherits and does not override. */
export function serversFor(
  setup: RunSetup,
  tool: InstalledTool,
  sandbox: Sandbox,
  variables: Record<string, string>,
): RunServers {
  const { mcp_servers, inherit_mcp, unusable_mcp_servers = [], mcp_notices = [] } = setup;
  const { managedMcp, mcpTransports, label } = tool.descriptor;
  const notices = unusable_mcp_servers.map(
    (name) => `The MCP server "${name}" is left out: ${label} takes none from Retinue.`,
  );
  notices.push(...mcp_notices);
  if (!managedMcp || (inherit_mcp && !mcp_servers)) return { mcp: null, notices };

  // A placeholder for one of the machine's model keys gets only its stand-in.
  const holdsKeys = sandbox.isolation !== 'none' && !sandbox.policyFor(setup).trusted;
  const env = { ...(holdsKeys ? withStandIns(tool, sandbox) : tool.env), ...variables };
  const given = Object.entries(mcp_servers ?? {}).flatMap(([name, stored]) => {
    if (stored.type && mcpTransports?.includes(stored.type) === false) {
      notices.push(`The MCP server "${name}" is left out: ${label} takes none over ${stored.type.toUpperCase()}.`);
      return [];
    }
    const { server, unset } = withVariablesFilled(stored, env);
    if (unset.length > 0)
      notices.push(`The MCP server "${name}" names a variable that is not set: ${unset.join(', ')}.`);
    return [[name, server] as const];
  });
  let own: ReturnType<typeof ownServersOf> = [];
  try {
    if (inherit_mcp) own = ownServersOf(tool, machineFiles(tool, sandbox));
  } catch (error) {
    notices.push(`The machine's own MCP servers are left out: ${(error as Error).message}`);
  }
  const kept = own.filter(({ name, enabled }) => enabled && !Object.hasOwn(mcp_servers ?? {}, name));
  return {
    mcp: { given: Object.fromEntries(given), own: Object.fromEntries(kept.map(({ name, config }) => [name, config])) },
    notices,
  };
}

/** Names the machine's own servers that the run has, also where the tool loads them itself. */
export function inheritedNames(
  { inherit_mcp }: RunSetup,
  { mcp }: RunServers,
  tool: InstalledTool,
  sandbox: Sandbox,
): string[] {
  if (mcp) return Object.keys(mcp.own);
  if (!inherit_mcp) return [];
  try {
    return ownServersOf(tool, machineFiles(tool, sandbox)).flatMap(({ name, enabled }) => (enabled ? [name] : []));
  } catch {
    // Nothing here depends on this configuration, so its faults are the tool's to report.
    return [];
  }
}
