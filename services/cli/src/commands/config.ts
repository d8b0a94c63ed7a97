import { CONFIG_KEYS, type ConfigKey } from '@retinue/home';
import { Argument, type Command } from 'commander';
import { askDaemonProgram, DAEMON_SETTINGS } from '../daemon-control.js';
import { notice, printOne, withOutput, type OutputOptions } from '../output.js';
import { normaliseUrl, type Session } from '../session.js';

async function save(session: Session, key: ConfigKey, given: string): Promise<void> {
  const { profile, config } = session;
  const value = (given && key.endsWith('_url') ? normaliseUrl(given) : given) || undefined;
  const variable = DAEMON_SETTINGS.find((setting) => setting[3] === key)?.[1];
  if (variable && value) await askDaemonProgram('--check-settings', { [`RETINUE_${variable}`]: value });
  if (key !== 'server_url' || value === config.server_url || !config.token) return profile.update({ [key]: value });
  // A token belongs to the server that issued it.
  profile.update({ server_url: value, token: undefined, workspace_id: undefined });
  notice('This profile is now signed out. Run "retinue login".');
}

export function configCommands(program: Command, session: Session): void {
  const config = program.command('config').description("this profile's settings");

  withOutput(config.command('show'), 'json')
    .description('show the saved settings; the token is never shown')
    .action((options: OutputOptions) => {
      const saved = session.profile.config();
      printOne(Object.fromEntries(CONFIG_KEYS.map((key) => [key, saved[key] ?? ''])), options);
    });

  config
    .command('set')
    .description('save a setting')
    .addArgument(new Argument('<key>', 'the setting').choices(CONFIG_KEYS))
    .argument('<value>', '"" clears it')
    .action((key: ConfigKey, value: string) => save(session, key, value));
}
