import { isAbsolute } from 'node:path';
import { allPages, RetinueError } from '@retinue/client';
import type { RuntimeProfile } from '@retinue/contracts';
import { Option, type Command } from 'commander';
import { notice, printList, printOne, withOutput, type Columns, type OutputOptions } from '../output.js';
import { profileId } from '../references.js';
import type { Session } from '../session.js';

type Flags = OutputOptions & {
  displayName: string;
  commandName: string;
  protocolFamily: string;
  description?: string;
  enabled?: string | true;
};

const COMMAND_HELP = 'a program and its fixed arguments, split on quotes; no shell reads it';

const commandOf = ({ command_name, fixed_args }: RuntimeProfile): string =>
  [command_name, ...fixed_args].map((word) => (/^[\w./=:@-]+$/.test(word) ? word : JSON.stringify(word))).join(' ');

const COLUMNS: Columns<RuntimeProfile> = {
  ID: ({ id }, shorten) => shorten(id),
  NAME: ({ display_name }) => display_name,
  FAMILY: ({ protocol_family }) => protocol_family,
  COMMAND: commandOf,
  ENABLED: ({ enabled }) => enabled,
};

/** These change only this computer's own record, which a running daemon reads within a few seconds. */
function localCommands(profiles: Command, session: Session): void {
  profiles
    .command('allow <profile>')
    .description("let this computer run a profile's command, as it is now")
    .action(async (ref: string) => {
      const { profile: local, api } = session;
      const wanted = await profileId(api, ref);
      const profile = (await allPages(api.listProfiles)).find(({ id }) => id === wanted);
      if (!profile) throw new RetinueError('profile_not_found', 'This workspace has no such runtime profile.');
      const { protocol_family, command_name, fixed_args } = profile;
      local.updateRuntimeProfile(profile.id, { allowed: { protocol_family, command_name, fixed_args } });
      notice(`This computer may now run: ${commandOf(profile)}`);
    });

  profiles
    .command('disallow <profile>')
    .description('stop this computer from running a profile')
    .action(async (ref: string) =>
      session.profile.updateRuntimeProfile(await profileId(session.api, ref), { allowed: undefined }),
    );

  profiles
    .command('set-path <profile>')
    .description("say where the profile's program is on this computer")
    .requiredOption('--path <path>', 'an absolute path')
    .action(async (ref: string, { path }: { path: string }) => {
      if (!isAbsolute(path)) throw new Error('--path must be absolute.');
      session.profile.updateRuntimeProfile(await profileId(session.api, ref), { path });
    });

  profiles
    .command('unset-path <profile>')
    .description("go back to finding the profile's program on the PATH")
    .action(async (ref: string) =>
      session.profile.updateRuntimeProfile(await profileId(session.api, ref), { path: undefined }),
    );
}

export function runtimeProfileCommands(runtime: Command, session: Session): void {
  const profiles = runtime.command('profile').description('custom runtimes: a wrapper or fork of a known tool');

  withOutput(profiles.command('list'), 'table')
    .description("list the workspace's profiles")
    .action(async (options: OutputOptions) => printList(await allPages(session.api.listProfiles), options, COLUMNS));

  withOutput(profiles.command('create'), 'json')
    .description("define a profile; each computer's owner then has to allow it")
    .requiredOption('--protocol-family <tool>', 'the tool whose protocol and flags it has, such as claude')
    .requiredOption('--command-name <command>', COMMAND_HELP)
    .requiredOption('--display-name <name>', 'what its runtimes are called')
    .option('--description <text>', 'for people')
    .action(async (flags: Flags) => {
      const {
        displayName: display_name,
        commandName: command_name,
        protocolFamily: protocol_family,
        description,
      } = flags;
      printOne(await session.api.createProfile({ display_name, command_name, protocol_family, description }), flags);
    });

  withOutput(profiles.command('update <profile>'), 'json')
    .description('change a profile; a new command has to be allowed again')
    .option('--command-name <command>', COMMAND_HELP)
    .option('--display-name <name>', 'what its runtimes are called')
    .option('--description <text>', 'for people')
    .addOption(new Option('--enabled [boolean]', 'false takes its runtimes offline').choices(['true', 'false']))
    .action(async (ref: string, flags: OutputOptions & Partial<Flags>) => {
      const { api } = session;
      const { displayName: display_name, commandName: command_name, description } = flags;
      const enabled = flags.enabled === undefined ? undefined : flags.enabled !== 'false';
      printOne(
        await api.updateProfile({
          profile_id: await profileId(api, ref),
          display_name,
          command_name,
          description,
          enabled,
        }),
        flags,
      );
    });

  withOutput(profiles.command('delete <profile>'), 'json')
    .description('delete a profile, which takes its runtimes offline')
    .action(async (ref: string, options: OutputOptions) => {
      const { api } = session;
      printOne(await api.deleteProfile({ profile_id: await profileId(api, ref) }), options);
    });

  localCommands(profiles, session);
}
