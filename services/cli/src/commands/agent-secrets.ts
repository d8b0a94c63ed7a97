import { allPages, type Client } from '@retinue/client';
import type { WaitingSecrets } from '@retinue/contracts';
import type { Command } from 'commander';
import { confirm } from '../input.js';
import { notice, printList, printOne, withOutput, type Columns, type OutputOptions } from '../output.js';
import { onAgent } from '../references.js';
import type { Session } from '../session.js';

const secretsOf = ({ variable_count, mcp_servers }: WaitingSecrets): string =>
  [...(variable_count > 0 ? ['the variables'] : []), ...mcp_servers.map((name) => `the MCP server "${name}"`)].join(
    ' and ',
  );

const COLUMNS: Columns<WaitingSecrets & { readable_by: string[] }> = {
  AGENT: ({ agent_name }) => agent_name,
  VARIABLES: ({ variable_count }) => String(variable_count),
  'MCP SERVERS': ({ mcp_servers }) => mcp_servers.join(', '),
  RUNTIMES: ({ runtime_names }) => runtime_names.join(', '),
  'READABLE BY': ({ readable_by }) => readable_by.join(', '),
};

async function waitingSecrets(api: Client, agent_id?: string) {
  const [{ items }, members] = await Promise.all([api.listWaitingSecrets({ agent_id }), allPages(api.listMembers)]);
  const emailOf = (id: string): string => members.find(({ user_id }) => user_id === id)?.email ?? id;
  return items.map((item) => ({ ...item, readable_by: item.machine_owner_ids.map(emailOf) }));
}

/** Without an id, it speaks of every agent that the caller manages. */
export async function warnIfSecretsWait(api: Client, agent_id?: string): Promise<void> {
  for (const waiting of (await api.listWaitingSecrets({ agent_id })).items) {
    notice(
      `Note: on ${waiting.runtime_names.join(', ')}, ${waiting.agent_name} runs without ${secretsOf(waiting)} until an admin runs "retinue agent secrets approve ${waiting.agent_id}".`,
    );
  }
}

export function agentSecretCommands(agent: Command, session: Session): void {
  const secrets = agent
    .command('secrets')
    .description("approve an agent's variables and MCP credentials for a new machine");

  withOutput(secrets.command('waiting'), 'table')
    .description('list the agents whose secrets wait for an admin, after a move or a new fallback')
    .action(async (options: OutputOptions) => printList(await waitingSecrets(session.api), options, COLUMNS));

  withOutput(secrets.command('approve <agent>'), 'json')
    .description('let the secrets go to the machines that the agent has now (admins only)')
    .option('--yes', 'do not ask first')
    .action(async (ref: string, options: OutputOptions & { yes?: boolean }) => {
      const { api, agent_id } = await onAgent(session, ref);
      const [waiting] = await waitingSecrets(api, agent_id);
      if (!waiting) return notice('None of its secrets waits for an approval.');
      const { readable_by, machine_owner_ids } = waiting;
      if (!options.yes) await confirm(`Let ${readable_by.join(', ')} read ${secretsOf(waiting)}?`);
      printOne(await api.approveSecrets({ agent_id, machine_owner_ids }), options);
    });
}
