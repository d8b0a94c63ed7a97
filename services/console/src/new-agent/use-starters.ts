import type { ConversationStarter, DraftFields } from '@retinue/contracts';
import { useState } from 'react';
import type { Bound, Edits } from '../kit';

export const isWhole = ({ label, prompt }: ConversationStarter): boolean => label.trim() !== '' && prompt.trim() !== '';

/**
 * Keeps the half-written rows at the end of the starters apart from the draft. As an edit they could not be saved, and
 * would hide the starters that the Builder writes meanwhile.
 */
export function useStarters({
  values,
  set,
}: Edits<DraftFields>): Bound<ConversationStarter[]> & { isHalfWritten: boolean } {
  const [unfinished, setUnfinished] = useState<ConversationStarter[]>([]);
  const { conversation_starters: inDraft } = values;
  return {
    value: [...inDraft, ...unfinished],
    isHalfWritten: unfinished.some(({ label, prompt }) => label || prompt),
    onChange(rows) {
      const conversation_starters = rows.slice(0, rows.findLastIndex(isWhole) + 1);
      setUnfinished(rows.slice(conversation_starters.length));
      if (JSON.stringify(conversation_starters) !== JSON.stringify(inDraft)) set({ conversation_starters });
    },
  };
}
