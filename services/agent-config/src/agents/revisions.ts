import { RetinueError, type Member } from '@retinue/contracts';
import { violates, type Transaction } from '@retinue/store';
import type { AgentRow } from './agents.entity.js';
import { withChanges } from './settings.js';

export async function addRevision(
  transaction: Transaction,
  agent: AgentRow,
  changed: string[],
  author: Member,
): Promise<void> {
  await transaction.query(
    'INSERT INTO revisions (agent_id, revision, settings, changed, author_id) VALUES ($1, $2, $3, $4, $5)',
    [agent.id, agent.revision, withChanges(agent), changed, author.user_id],
  );
}

export const nameTaken = (name: string): RetinueError =>
  new RetinueError('agent_name_taken', `This workspace already has an agent named "${name}".`);

export const explainNameClash =
  (name: string) =>
  (error: unknown): never => {
    throw violates(error, 'agent_name') ? nameTaken(name) : error;
  };
