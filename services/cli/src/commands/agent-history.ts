import type { Client } from '@retinue/client';
import type { Command } from 'commander';
import { agentId } from '../references.js';
import type { Session } from '../session.js';
import { warnIfSecretsWait } from './agent-secrets.js';
import { revisionCommands } from './revisions.js';

/** Any change makes an agent's base stale, so one that was only remembered is moved up unless the instructions have changed. */
export async function baseOfInstructions(api: Client, agent_id: string, revision: number): Promise<number> {
  const { to, changes } = await api.diffRevisions({ agent_id, revision });
  return changes.some(({ field }) => field === 'instructions') ? revision : to;
}

export function agentHistoryCommands(agent: Command, session: Session): void {
  revisionCommands(agent, session, {
    noun: 'agent',
    holds: 'its settings, without variables, MCP servers and Access',
    find: async (api, ref) => ({ agent_id: await agentId(api, ref) }),
    operations: (api) => [api.listRevisions, api.diffRevisions, api.rollBackAgent],
    afterRollBack: (api, { agent_id }) => warnIfSecretsWait(api, agent_id),
  });
}
