import { TextHistory } from '@retinue/store';
import { IssueRevisionRow, type IssueRow } from './issue.entity.js';

export const issueHistory = new TextHistory({
  noun: 'issue',
  entity: IssueRevisionRow,
  textsOf: ({ title, description }: IssueRow) => ({ title, description }),
  creatorOf: ({ creator_id }) => creator_id,
});
