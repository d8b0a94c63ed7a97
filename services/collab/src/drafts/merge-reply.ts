import type { UnappliedChange } from '@retinue/contracts';
import type { Transaction } from '@retinue/store';
import { blockOf, draftIn } from './draft-block.js';
import { draftHistory, type DraftOrigin } from './draft-history.js';
import { DraftRow } from './draft.entity.js';
import { mergeDraft, unappliedChanges } from './merge.js';

/**
 * Stores what the Builder's reply proposes, and returns what the draft did not take. The transaction must hold the
 * lock of the draft's chat.
 */
export async function mergeReply(
  transaction: Transaction,
  { id, user_id, created_at }: DraftOrigin & { id: string },
  reply: string,
  { isWhole }: { isWhole: boolean },
): Promise<UnappliedChange[]> {
  const proposed = isWhole ? draftIn(reply) : undefined;
  if (!proposed) {
    const text = blockOf(reply);
    return text ? [{ field: null, reason: 'unreadable', text }] : [];
  }
  const before = { ...(await transaction.manager.findOneByOrFail(DraftRow, { id })), user_id, created_at };
  const { choices, edited, shown } = before;
  const draft = mergeDraft(before.draft, proposed, choices!, edited);
  const revision = await draftHistory.revise(transaction, before, { ...before, draft }, { author_id: null });
  await transaction.manager.update(DraftRow, { id }, { draft, revision });
  return unappliedChanges(proposed, { shown: shown ?? before.draft, merged: draft, edited });
}
