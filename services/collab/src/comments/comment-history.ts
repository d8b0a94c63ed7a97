import { TextHistory } from '@retinue/store';
import { CommentRevisionRow, type CommentRow } from './comment.entity.js';

export const commentHistory = new TextHistory({
  noun: 'comment',
  entity: CommentRevisionRow,
  textsOf: ({ content }: Pick<CommentRow, 'id' | 'revision' | 'content' | 'author_id' | 'created_at'>) => ({ content }),
  creatorOf: ({ author_id }) => author_id,
});
