import type { Token } from '@retinue/contracts';
import type { Command } from 'commander';
import { device } from '../device.js';
import { askSecret, readText, wholeNumber } from '../input.js';
import { notice, printList, printOne, withOutput, type Columns, type OutputOptions } from '../output.js';
import { tokenId } from '../references.js';
import type { Session } from '../session.js';
import {
  followLink,
  lastsAsLongAsYours,
  newPassword,
  remember,
  signIn,
  withCredentials,
  type Credentials,
} from '../sign-in.js';

const TOKEN_COLUMNS: Columns<Token> = {
  ID: ({ id }, shorten) => shorten(id),
  NAME: ({ name }) => name,
  CREATED: ({ created_at }) => created_at,
  EXPIRES: ({ expires_at }) => expires_at ?? 'never',
};

async function readPasswords(): Promise<{ current_password?: string; password: string }> {
  if (process.stdin.isTTY)
    return { current_password: await askSecret('Current password, if you have one: '), password: await newPassword() };
  const [password = '', current_password] = (await readText(process.stdin, 'Standard input')).split(/\r?\n/);
  return { password, current_password };
}

export function authCommands(program: Command, session: Session): void {
  withCredentials(program.command('login'))
    .description('sign in through the browser, or with a password, a personal token or a one-time link')
    .argument('[link]', 'a sign-in link; with --password-stdin, it also replaces a lost password')
    .action(async (link: string | undefined, credentials: Credentials) => {
      if (!link) return signIn(session, credentials);
      session.assertPerson();
      const request = {
        code: followLink(session, link),
        password: credentials.passwordStdin ? await newPassword() : undefined,
        device: device(),
      };
      remember(session, await session.clientWith(undefined).redeemSignInLink(request));
    });

  withOutput(program.command('join <invitation>'), 'json')
    .description('accept an invitation, by link or code, and sign this profile in')
    .option('--name <name>', 'your name, if you are new here')
    .option('--password-stdin', 'read a password from standard input: that of your account, or else a new one')
    .action(async (invitation: string, options: OutputOptions & { name?: string; passwordStdin?: boolean }) => {
      session.assertPerson();
      const code = followLink(session, invitation);
      const { token } = session;
      const password = options.passwordStdin || (process.stdin.isTTY && !token) ? await newPassword() : undefined;
      const signedIn = await session
        .clientWith(token)
        .acceptInvitation({ code, name: options.name, password, device: device() });
      remember(session, signedIn);
      printOne({ ...signedIn.user, workspace_id: signedIn.workspace_id }, options);
    });

  const auth = program.command('auth').description('your sign-in');

  withOutput(auth.command('status'), 'json')
    .description('show who you are signed in as')
    .action(async (options: OutputOptions) => {
      const { id, email, name } = await session.api.getMe();
      printOne(
        { server_url: session.serverUrl, user_id: id, email, name, workspace_id: session.workspaceId ?? null },
        options,
      );
    });

  auth
    .command('password')
    .description(
      'set or change your password; without a terminal, give the new one and then the current one, a line each',
    )
    .action(async () => {
      const { api } = session;
      await api.setPassword(await readPasswords());
      notice('Your password is set. Your tokens still work: "retinue token list" shows them.');
    });

  auth
    .command('logout')
    .description('forget the saved token, without revoking it')
    .action(() => {
      session.profile.update({ token: undefined });
      notice('Signed out.');
    });

  const token = program.command('token').description('your personal tokens');

  withOutput(token.command('create'), 'json')
    .description('create a token, which is shown this once')
    .requiredOption('--name <name>', 'what it is for')
    .option(
      '--expires-in-days <days>',
      '30, 90 (the default) or 365; 0 for never. It ends no later than your own token',
      wholeNumber,
    )
    .action(async (options: OutputOptions & { name: string; expiresInDays?: number }) => {
      const created = await session.api.createToken({ name: options.name, expires_in_days: options.expiresInDays });
      printOne(created, options);
      notice(lastsAsLongAsYours(created));
    });

  withOutput(token.command('list'), 'json')
    .description('list your tokens')
    .action(async (options: OutputOptions) =>
      printList((await session.api.listTokens()).items, options, TOKEN_COLUMNS),
    );

  withOutput(token.command('revoke <token>'), 'json')
    .description('revoke a token, by id or name, and what was made with it')
    .action(async (ref: string, options: OutputOptions) => {
      const { api } = session;
      printOne(await api.revokeToken({ token_id: await tokenId(api, ref) }), options);
    });
}
