import type { Transaction } from '@retinue/store';
import { RevisionRow } from './revision.entity.js';
import { withChanges, type Settings } from './settings.js';

export async function addRevision(
  transaction: Transaction,
  agent: Settings & { id: string; revision: number },
  changed: string[],
  authorId: string | undefined,
): Promise<void> {
  await transaction.manager.insert(RevisionRow, {
    agent_id: agent.id,
    revision: agent.revision,
    settings: withChanges(agent),
    changed,
    author_id: authorId ?? null,
  });
}
