/**
 * A browser session's token is split in two. The page keeps one half and sends it as its bearer token; the other is an
 * HttpOnly cookie. A script that reads the page's storage gets no usable token. A forged request carries only the
 * cookie, and so does a visit to another port of this host, since cookies do not tell ports apart.
 */
import { fieldsOf, signOut, TOKEN_PREFIXES, type Operation } from '@retinue/contracts';
import type { FastifyReply, FastifyRequest } from 'fastify';

const COOKIE_HALF_LENGTH = 21;
const MAX_AGE_SECONDS = 30 * 24 * 3_600;

/** Two systems on one host must not sign each other out. */
const cookieName = ({ port }: FastifyRequest): string => `retinue_session${port ? `_${port}` : ''}`;

function setCookie(reply: FastifyReply, value: string, maxAge: number): void {
  const { request } = reply;
  const isSecure = request.protocol === 'https' || request.headers.origin?.startsWith('https:');
  reply.header(
    'set-cookie',
    `${cookieName(request)}=${value}; Path=/api/; Max-Age=${maxAge}; HttpOnly; SameSite=Strict${isSecure ? '; Secure' : ''}`,
  );
}

export function authorizationOf(request: FastifyRequest): string | undefined {
  const { authorization, cookie = '' } = request.headers;
  if (!authorization?.startsWith(`Bearer ${TOKEN_PREFIXES.session}`)) return authorization;
  return authorization + (new RegExp(`(?:^|; *)${cookieName(request)}=([\\w-]+)`).exec(cookie)?.[1] ?? '');
}

/** Returns the reply's body, less any part that went into the cookie. */
export function withSessionCookie(operation: Operation, json: Buffer, reply: FastifyReply): Buffer | string {
  if (operation === signOut) setCookie(reply, '', 0);
  if (!fieldsOf(operation.output).has('token')) return json;
  const output = JSON.parse(json.toString()) as { token?: string };
  const { token } = output;
  if (!token?.startsWith(TOKEN_PREFIXES.session)) return json;
  setCookie(reply, token.slice(-COOKIE_HALF_LENGTH), MAX_AGE_SECONDS);
  return JSON.stringify({ ...output, token: token.slice(0, -COOKIE_HALF_LENGTH) });
}
