import type { BrokerPart } from '@retinue/contracts';
import { errorMessage } from '@retinue/formats/mcp-messages';
import type { Incoming } from '../outbound/outbound.js';
import type { Brokered } from './upstreams.js';

/** These are the characters that RFC 6749 allows in scopes, and the space between them. */
const SCOPE = /\bscope="([ !#-[\]-~]{1,2048})"|\bscope=([!#-+\--[\]-~]{1,2048})/;

function remedyFor({ source, scope: granted }: Brokered, needed: string): string {
  if (source === 'workspace') return 'An admin can give the library server a credential that has it.';
  const all = new Set(`${granted ?? ''} ${needed}`.split(' ').filter(Boolean));
  return `The agent's owner can reconnect the integration, with ${granted ? `the scopes "${[...all].join(' ')}"` : 'a credential that has it'}.`;
}

/**
 * Returns what the tool is told if the server wants a scope that its credential lacks. The challenge keeps the scope, and
 * loses the address of the server's metadata, at which the tool would start a sign-in of its own.
 */
export function scopeRefusal({ statusCode, headers }: Incoming, server: Brokered): BrokerPart | undefined {
  const challenge = String(headers['www-authenticate'] ?? '');
  if (statusCode !== 403 || !/\berror="?insufficient_scope\b/.test(challenge)) return undefined;
  const [, quoted, bare] = SCOPE.exec(challenge) ?? [];
  const needed = quoted ?? bare;
  if (!needed || [...server.secrets].some((secret) => needed.includes(secret))) return undefined;
  return {
    head: {
      status: 403,
      headers: {
        'content-type': 'application/json',
        'www-authenticate': `Bearer error="insufficient_scope", scope="${needed}"`,
      },
    },
    text: errorMessage(null, `The MCP server needs the scope "${needed}" for this. ${remedyFor(server, needed)}`),
    end: 'whole',
  };
}
