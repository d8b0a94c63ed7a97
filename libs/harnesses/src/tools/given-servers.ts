import type { McpServerConfig } from '@retinue/contracts';
import type { Launching } from '../descriptor.js';
import type { Protocol } from '../drivers/driver.js';

export type NamedServer = [name: string, server: McpServerConfig];

/** The protocol, with each of the agent's MCP servers changed into a form that the tool takes. */
export const adaptingServers = (
  protocol: Protocol,
  adapt: (named: NamedServer, run: Launching) => NamedServer,
): Protocol => ({
  ...protocol,
  connect(channel, run) {
    const given = Object.fromEntries(Object.entries(run.mcp?.given ?? {}).map((named) => adapt(named, run)));
    return protocol.connect(channel, { ...run, mcp: run.mcp && { ...run.mcp, given } });
  },
});
