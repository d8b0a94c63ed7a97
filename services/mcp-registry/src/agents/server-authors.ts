import { isDeepStrictEqual } from 'node:util';
import { isAdmin, type McpServers, type Member, type ServerAuthor } from '@retinue/contracts';
import type { OwnServersRow } from './own-servers.entity.js';

type Authors = OwnServersRow['set_by'];

export interface AuthoredServers {
  servers: McpServers;
  set_by: Authors;
}

const authorOf = (authors: Authors, name: string): string | null =>
  Object.hasOwn(authors, name) ? authors[name]! : null;

export const serverAuthors = ({ servers, set_by }: AuthoredServers): ServerAuthor[] =>
  Object.keys(servers).map((name) => ({ name, set_by: authorOf(set_by, name) }));

/**
 * Whoever sends a server's configuration knows it, and becomes its author. An admin who sends back what they unlocked does
 * not. For a member nothing is compared, since the outcome would confirm a guessed password.
 */
export function authorsAfter(before: AuthoredServers, servers: McpServers, sent: string[], actor: Member): Authors {
  const isWritten = (name: string): boolean =>
    sent.includes(name) && !(isAdmin(actor) && isDeepStrictEqual(before.servers[name], servers[name]));
  return Object.fromEntries(
    Object.keys(servers).flatMap((name) => {
      const author = isWritten(name) ? actor.user_id : authorOf(before.set_by, name);
      return author ? [[name, author]] : [];
    }),
  );
}
