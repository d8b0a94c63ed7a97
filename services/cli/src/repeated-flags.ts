import type { Command, Option } from 'commander';

const REPEATABLE = /\brepeat(able| it)\b/;

/** Its help is the one place that says so, which keeps the two from disagreeing. */
export const isRepeatable = ({ description, variadic }: Option): boolean => variadic || REPEATABLE.test(description);

/** Commander keeps the last value of a repeated flag, and says nothing. The refusal quotes none, as one may be a secret. */
export function refuseRepeatedFlags(command: Command): void {
  const given = new Map<string, { flag?: string; value?: string }>();
  for (const option of command.options.filter((each) => !isRepeatable(each))) {
    command.on(`option:${option.name()}`, (value?: string) => {
      const { long: flag } = option;
      const earlier = given.get(option.attributeName()) ?? { flag, value };
      if (earlier.flag !== flag) command.error(`error: give ${earlier.flag} or ${flag}, and not both`);
      if (earlier.value !== value) command.error(`error: ${flag} is given twice, and takes one value`);
      given.set(option.attributeName(), earlier);
    });
  }
  for (const subcommand of command.commands) refuseRepeatedFlags(subcommand);
}
