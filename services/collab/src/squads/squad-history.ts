import { TextHistory } from '@retinue/store';
import { SquadRevisionRow, type SquadRow } from './squad.entity.js';

export const squadHistory = new TextHistory({
  noun: 'squad',
  entity: SquadRevisionRow,
  textsOf: ({ description, instructions }: SquadRow) => ({ description, instructions }),
  creatorOf: ({ creator_id }) => creator_id,
});
