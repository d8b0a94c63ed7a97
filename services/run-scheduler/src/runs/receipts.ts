import { MAX_INHERITED_SERVERS, type Receipt } from '@retinue/contracts';

/** Tools replace the characters of a server's name that a model's API would refuse, each in its own way. */
const asInCalls = (name: string): string => name.replaceAll(/[^a-z\d]/gi, '_');

/** Adds MCP servers that the run had from somewhere other than Retinue. */
export function withInherited(receipt: Receipt, names: string[]): Receipt {
  const { mcp_servers, inherited_mcp_servers: known = [] } = receipt;
  const added = names.filter((name) => !mcp_servers.includes(name)).slice(0, MAX_INHERITED_SERVERS - known.length);
  if (added.length === 0) return receipt;
  return { ...receipt, mcp_servers: [...mcp_servers, ...added], inherited_mcp_servers: [...known, ...added] };
}

/**
 * A tool can have servers that the daemon does not know of, such as a repository's or a plugin's. They show when the
 * run calls one, under a name of the form `mcp__server__tool`.
 */
export function withCalled(receipt: Receipt, toolName: string): Receipt {
  const server = /^mcp__(.+?)__./.exec(toolName)?.[1];
  if (!server) return receipt;
  const isListed = receipt.mcp_servers.some((name) => asInCalls(toolName).startsWith(`mcp__${asInCalls(name)}__`));
  return isListed ? receipt : withInherited(receipt, [server]);
}
