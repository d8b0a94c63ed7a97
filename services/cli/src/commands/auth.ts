import type { SignedIn, Token } from '@retinue/contracts';
import type { Command } from 'commander';
import { askSecret, wholeNumber } from '../input.js';
import { notice, printList, printOne, withOutput, type Columns, type OutputOptions } from '../output.js';
import { tokenId } from '../references.js';
import type { Session } from '../session.js';

const TOKEN_COLUMNS: Columns<Token> = {
  ID: ({ id }, shorten) => shorten(id),
  NAME: ({ name }) => name,
  CREATED: ({ created_at }) => created_at,
  EXPIRES: ({ expires_at }) => expires_at ?? 'never',
};

function remember(session: Session, { user, token, workspace_id }: SignedIn): void {
  session.profile.update({ server_url: session.serverUrl, token, workspace_id: workspace_id ?? undefined });
  notice(`Signed in to ${session.serverUrl} as ${user.email}.`);
}

async function signInWithToken(session: Session, token: string): Promise<SignedIn> {
  if (!/^[\x21-\x7e]+$/.test(token)) throw new Error('That is not a token.');
  const api = session.clientWith(token);
  const [user, { items }] = await Promise.all([api.getMe(), api.listWorkspaces()]);
  const workspace = items.find(({ id, slug }) => [id, slug].includes(session.workspaceId ?? '')) ?? items[0];
  return { user, token, workspace_id: workspace?.id ?? null };
}

export function authCommands(program: Command, session: Session): void {
  program
    .command('login')
    .description('sign in with a personal token, or with a one-time link')
    .argument('[link]', 'a sign-in link, as printed by "retinue up"')
    .option('--token [token]', 'a personal token; with no value, it is asked for or read from stdin')
    .action(async (link: string | undefined, { token }: { token?: string | true }) => {
      session.assertPerson();
      if (link) {
        const [, server, code] = /^(.+)\/sign-in#(.+)$/.exec(link) ?? [];
        if (!code) throw new Error('That is not a sign-in link. To sign in with a token, use --token.');
        program.setOptionValue('serverUrl', server);
        return remember(session, await session.clientWith(undefined).redeemSignInLink({ code }));
      }
      const given = typeof token === 'string' ? token : await askSecret(`Token for ${session.serverUrl}: `);
      remember(session, await signInWithToken(session, given.trim()));
    });

  withOutput(program.command('join <invite-code>'), 'json')
    .description('accept an invitation, and sign this profile in')
    .option('--name <name>', 'your name, if you are new here')
    .action(async (code: string, options: OutputOptions & { name?: string }) => {
      session.assertPerson();
      const signedIn = await session.clientWith(session.token).acceptInvitation({ code, name: options.name });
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
    .option('--expires-in-days <days>', '30, 90 (the default) or 365; 0 for never', wholeNumber)
    .action(async (options: OutputOptions & { name: string; expiresInDays?: number }) =>
      printOne(await session.api.createToken({ name: options.name, expires_in_days: options.expiresInDays }), options),
    );

  withOutput(token.command('list'), 'json')
    .description('list your tokens')
    .action(async (options: OutputOptions) =>
      printList((await session.api.listTokens()).items, options, TOKEN_COLUMNS),
    );

  withOutput(token.command('revoke <token>'), 'json')
    .description('revoke a token, by id or name')
    .action(async (ref: string, options: OutputOptions) => {
      const { api } = session;
      printOne(await api.revokeToken({ token_id: await tokenId(api, ref) }), options);
    });
}
