/** A Builder draft makes one agent. Collab knows which drafts are finished, and an index decides between calls that race. */
import type { Bus } from '@retinue/bus';
import { getDraft, hasCode, RetinueError, type Member } from '@retinue/contracts';
import { violates } from '@retinue/store';

const draftFinished = (): RetinueError =>
  new RetinueError('draft_finished', 'This draft has already made an agent. Duplicate that agent to get another.');

/** Settings outlive a draft that was deleted, and need no collab to be saved. */
export async function assertDraftIsOpen(bus: Bus, draft_id: string, actor: Member): Promise<void> {
  const draft = await bus
    .call(getDraft, { workspace_id: actor.workspace_id, draft_id }, actor)
    .catch((error: unknown) => {
      if (!hasCode(error, 'draft_not_found', 'unavailable')) throw error;
    });
  if (draft?.archived) throw draftFinished();
}

export function explainSecondOfDraft(error: unknown): never {
  throw violates(error, 'agent_draft') ? draftFinished() : error;
}
