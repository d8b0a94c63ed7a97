import type { Command } from 'commander';
import { printOne, withOutput, type OutputOptions } from '../output.js';
import { memberId, onAgent } from '../references.js';
import type { Session } from '../session.js';

export function agentOwnerCommand(agent: Command, session: Session): void {
  withOutput(agent.command('set-owner <agent> <member>'), 'json')
    .description('as an admin, give a new owner to an agent whose owner has left; only they may then run it')
    .action(async (ref: string, member: string, options: OutputOptions) => {
      const { api, agent_id } = await onAgent(session, ref);
      await api.setAgentOwner({ agent_id, owner_id: await memberId(api, member) });
      printOne(await api.getAgent({ agent_id }), options);
    });
}
