import { createReadStream } from 'node:fs';
import type { Command } from 'commander';
import { readJsonThreeWay, readText, threeWay, type Options } from '../input.js';
import { printOne, withOutput, type OutputOptions } from '../output.js';
import { onAgent } from '../references.js';
import type { Session } from '../session.js';
import { warnIfShared } from '../sharing.js';
import { warnIfSecretsWait } from './agent-secrets.js';

type Variables = Record<string, string>;

export const withVariables = (command: Command): Command =>
  threeWay(
    command,
    'custom-env',
    'variables, as a JSON object; prefer a file or stdin, which stay out of shell history',
  ).option('--from-dotenv <file>', 'variables, from a .env file');

export async function readVariables(options: Options): Promise<Variables | undefined> {
  const given = await readJsonThreeWay<Variables>(options, 'custom-env');
  const file = options.fromDotenv;
  if (typeof file !== 'string') return given;
  if (given !== undefined) throw new Error('Give either --from-dotenv or --custom-env, not both.');
  const { readDotenv } = await import('@retinue/formats/dotenv');
  return readDotenv(await readText(createReadStream(file), file), file);
}

export function agentEnvCommands(agent: Command, session: Session): void {
  const env = agent.command('env').description("an agent's environment variables (admins only, and audited)");

  withOutput(env.command('get <agent>'), 'json')
    .description('unlock and show the variables')
    .action(async (ref: string, options: OutputOptions) => {
      const { api, agent_id } = await onAgent(session, ref);
      printOne(await api.getAgentEnv({ agent_id }), options);
    });

  withOutput(withVariables(env.command('set <agent>')), 'json')
    .description('replace all the variables; {} clears them, and the value **** keeps a stored one')
    .action(async (ref: string, options: Options & OutputOptions) => {
      const custom_env = await readVariables(options);
      if (custom_env === undefined)
        throw new Error(
          'Give the variables, with --custom-env, --custom-env-stdin, --custom-env-file or --from-dotenv.',
        );
      const { api, agent_id } = await onAgent(session, ref);
      printOne(await api.setAgentEnv({ agent_id, custom_env }), options);
      warnIfShared(await api.getAgent({ agent_id }));
      await warnIfSecretsWait(api, agent_id);
    });
}
