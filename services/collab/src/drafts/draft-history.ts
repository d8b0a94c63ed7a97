import { TextHistory } from '@retinue/store';
import { DraftRevisionRow, type DraftRow } from './draft.entity.js';

/** A draft's creator and its age are those of its chat. */
export interface DraftOrigin {
  user_id: string;
  created_at: string;
}

export const draftHistory = new TextHistory({
  noun: 'draft',
  entity: DraftRevisionRow,
  textsOf: ({ draft: { name, description, instructions, conversation_starters } }: DraftRow & DraftOrigin) => ({
    name,
    description,
    instructions,
    conversation_starters,
  }),
  creatorOf: ({ user_id }) => user_id,
});
