import { CONFIG_KEYS, type ConfigKey } from '@retinue/home';
import { Argument, type Command } from 'commander';
import ms from 'ms';
import { printOne, withOutput, type OutputOptions } from '../output.js';
import { normaliseUrl, type Session } from '../session.js';

function checked(key: ConfigKey, value: string): string {
  if (key.endsWith('_url')) return normaliseUrl(value);
  if (key === 'max_concurrent_tasks' && !/^[1-9]\d*$/.test(value))
    throw new Error(`${key} must be a whole number from 1.`);
  const isDuration = /^0$|[a-z]$/i.test(value) && ms(value as ms.StringValue) >= 0;
  if ((key === 'heartbeat_interval' || key === 'agent_timeout') && !isDuration)
    throw new Error(`${key} must be a duration, such as 30s or 2h.`);
  return value;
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
    .action((key: ConfigKey, value: string) =>
      session.profile.update({ [key]: value === '' ? undefined : checked(key, value) }),
    );
}
