import { vendorAt } from './catalogue.js';

export interface OfferedScopes {
  /** The server's 401 asks for these. */
  challenged?: string[];
  /** The server's metadata lists these, which for many servers is all that any of their tools could need. */
  supported?: string[];
  /** The authorization server's metadata lists these. */
  issued?: string[];
}

const DESTRUCTIVE = /(^|[^a-z])(admin|delete|destroy|manage|sudo)([^a-z]|$)/i;

/** Chooses the scopes to ask for when the owner has named none. */
export function leastScopes(url: URL, { challenged, supported = [], issued = [] }: OfferedScopes): string | undefined {
  const everyday = vendorAt(url)?.scopes ?? [];
  const choices = [
    // A vendor may have renamed its scopes since the catalogue was written.
    supported.length > 0 ? everyday.filter((scope) => supported.includes(scope)) : everyday,
    challenged ?? [],
    supported.filter((scope) => !DESTRUCTIVE.test(scope)),
  ];
  const needed = choices.find((scopes) => scopes.length > 0);
  // Some authorization servers give a refresh token only for `offline_access`, which MCP servers are told not to name.
  const renewal = [...supported, ...issued].filter((scope) => scope === 'offline_access');
  return needed && [...new Set([...needed, ...renewal])].join(' ');
}
