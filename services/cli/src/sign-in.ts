import type { SignedIn } from '@retinue/contracts';
import type { Command } from 'commander';
import { approvedInBrowser } from './browser-sign-in.js';
import { device } from './device.js';
import { ask, askSecret } from './input.js';
import { notice } from './output.js';
import type { Session } from './session.js';

export interface Credentials {
  token?: string | true;
  email?: string;
  passwordStdin?: boolean;
}

export const withCredentials = (command: Command): Command =>
  command
    .option('--token [token]', 'a personal token; with no value, it is asked for or read from stdin')
    .option('--email <email>', 'sign in with a password, which is asked for')
    .option('--password-stdin', 'read the password from standard input');

export function remember(session: Session, { user, token, workspace_id }: SignedIn): void {
  session.profile.update({ server_url: session.serverUrl, token, workspace_id: workspace_id ?? undefined });
  notice(`Signed in to ${session.serverUrl} as ${user.email}.`);
}

/** A link names its server, which then is the one to use. Returns its code. */
export function followLink(session: Session, linkOrCode: string): string {
  const [, server, code = linkOrCode] = /^(https?:.+)\/(?:sign-in|join)#(.+)$/.exec(linkOrCode.trim()) ?? [];
  if (server) session.useServer(server);
  return code;
}

async function withToken(session: Session, token: string): Promise<SignedIn> {
  if (!/^[\x21-\x7e]+$/.test(token)) throw new Error('That is not a token.');
  const api = session.clientWith(token);
  const [user, { items }] = await Promise.all([api.getMe(), api.listWorkspaces()]);
  const workspace = items.find(({ id, slug }) => [id, slug].includes(session.workspaceId ?? '')) ?? items[0];
  return { user, token, workspace_id: workspace?.id ?? null };
}

export async function signIn(
  session: Session,
  { token, email, passwordStdin }: Credentials,
  appUrl = session.appUrl,
): Promise<void> {
  session.assertPerson();
  if (token !== undefined) {
    const given = token === true ? await askSecret(`Token for ${session.serverUrl}: `) : token;
    return remember(session, await withToken(session, given.trim()));
  }
  if (email === undefined && !passwordStdin)
    return remember(session, await withToken(session, await approvedInBrowser(session, appUrl)));
  const credentials = {
    email: email ?? (await ask('Email: ', 'Give --email or --token.')),
    password: await askSecret('Password: '),
    device: device(),
  };
  remember(session, await session.clientWith(undefined).signInWithPassword(credentials));
}

/** Typed twice at a terminal, where it cannot be seen. */
export async function newPassword(): Promise<string> {
  const password = await askSecret('New password: ');
  if (process.stdin.isTTY && password !== (await askSecret('The same again: ')))
    throw new Error('The two passwords differ.');
  return password;
}

/** Tells of the end of something that the CLI's own token has made. */
export const lastsAsLongAsYours = ({ expires_at }: { expires_at: string | null }): string =>
  `It ends ${expires_at ? `on ${expires_at.slice(0, 10)}, or ` : ''}when the token that you are signed in with is revoked. ` +
  'One that is made in the console does not depend on another.';
