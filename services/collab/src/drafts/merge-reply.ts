import type { Transaction } from '@retinue/store';
import { draftIn } from './draft-block.js';
import { DraftRow } from './draft.entity.js';
import { mergeDraft } from './merge.js';

/** Stores what the Builder's reply proposes. The transaction must hold the lock of the draft's chat. */
export async function mergeReply({ manager }: Transaction, id: string, reply: string): Promise<void> {
  const proposed = draftIn(reply);
  if (!proposed) return;
  const { draft, choices, edited } = await manager.findOneByOrFail(DraftRow, { id });
  await manager.update(DraftRow, { id }, { draft: mergeDraft(draft, proposed, choices!, edited) });
}
