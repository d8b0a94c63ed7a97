import { VERSION } from '@retinue/contracts/version';
import { Option, type Command } from 'commander';
import { SANDBOX_SETTINGS, withSettings } from '../daemon-control.js';
import type { Options } from '../input.js';
import { asJson } from '../output.js';
import type { Session } from '../session.js';
import { standalone } from '../standalone.js';
import { backupCommands } from './admin-backup.js';
import { parkedCommands } from './admin-parked.js';

export function systemCommands(program: Command, session: Session): void {
  const up = program
    .command('up')
    .description('run the whole system on this machine, until Ctrl-C')
    .option('--port <port>', "the API's port, 7420 by default; gRPC takes the next")
    .option('--no-daemon', 'run the servers only')
    .option('--email <email>', "the first owner's address, on the first start; owner@localhost by default");
  withSettings(up, SANDBOX_SETTINGS).action(
    async (flags: Options & { port?: string; email?: string; daemon: boolean }) => {
      const { port, email, daemon } = flags;
      for (const [flag, variable] of SANDBOX_SETTINGS) {
        const value = flags[new Option(flag).attributeName()] as string | undefined;
        if (value) process.env[`RETINUE_${variable}`] = value;
      }
      await (await standalone()).up({ profile: session.profile, port, email, daemon });
      process.exit();
    },
  );

  const admin = program.command('admin').description("for operators, who hold the servers' keys");

  admin
    .command('keys <directory>')
    .description(
      "generate the keys, NATS accounts, database roles and each service's secrets; those that exist are kept",
    )
    .addOption(new Option('--database-url <url>', 'an outside Postgres, with no user').env('RETINUE_DATABASE_URL'))
    .addOption(new Option('--redis-url <url>', 'an outside Redis, with its password').env('RETINUE_REDIS_URL'))
    .option('--nats-hosts <names>', "the members of a NATS cluster, comma-separated; the manifests' own by default")
    .action(async (directory: string, stores: Record<string, string>) =>
      (await standalone()).writeKeys(directory, stores),
    );

  admin
    .command('sign-in-link')
    .description('print a one-time sign-in link; on an empty system, create the first owner too')
    .option('--email <email>', 'whom it signs in; the first owner by default')
    .option('--member-of <workspace>', "a workspace's slug, if several accounts have that address")
    .option(
      '--same-person',
      'it is for whoever holds the account now; otherwise an account with an unproved address loses its password, tokens and machines',
    )
    .action(async ({ email, memberOf, samePerson }: { email?: string; memberOf?: string; samePerson?: boolean }) =>
      (await standalone()).printSignInLink({
        profile: session.profile,
        serverUrl: session.serverUrl,
        request: { email, member_of: memberOf, same_person: samePerson },
      }),
    );

  admin
    .command('unlink <email>')
    .description('part an account from its user at the OpenID Connect provider, for one who was made anew there')
    .action(async (email: string) => (await standalone()).unlink({ profile: session.profile, email }));

  admin
    .command('rotate-keys')
    .description('add a secret key and seal every stored secret under it, while the system runs')
    .option('--no-new-key', 'only seal again, under the key that is already first')
    .action(async ({ newKey }: { newKey: boolean }) =>
      (await standalone()).rotateKeys({ profile: session.profile, addKey: newKey }),
    );

  backupCommands(admin, session);
  parkedCommands(admin, session);

  program
    .command('version')
    .description('print the version')
    .addOption(new Option('--output <format>', 'how to print').choices(['text', 'json']).default('text'))
    .action(({ output }: { output: string }) =>
      console.log(output === 'json' ? asJson({ version: VERSION, node: process.version }, 2) : `retinue ${VERSION}`),
    );
}
