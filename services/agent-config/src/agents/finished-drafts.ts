/** A Builder draft makes one agent. Collab knows which drafts are finished, and an index decides between calls that race. */
import type { Bus } from '@retinue/bus';
import { getDraft, hasCode, RetinueError, type Member } from '@retinue/contracts';
import { violates } from '@retinue/store';

const draftFinished = (): RetinueError =>
  new RetinueError('draft_finished', 'This draft has already made an agent. Duplicate that agent to get another.');

/**
 * Returns the draft's id, unless the actor has no such draft: another person must not be able to use it up. Settings outlive
 * a draft that was deleted, and need no collab to be saved.
 */
export async function ownOpenDraft(bus: Bus, draft_id: string, actor: Member): Promise<string | undefined> {
  try {
    const { archived } = await bus.call(getDraft, { workspace_id: actor.workspace_id, draft_id }, actor);
    if (archived) throw draftFinished();
  } catch (error) {
    if (hasCode(error, 'draft_not_found')) return undefined;
    if (!hasCode(error, 'unavailable')) throw error;
  }
  return draft_id;
}

export function explainSecondOfDraft(error: unknown): never {
  throw violates(error, 'agent_draft') ? draftFinished() : error;
}
