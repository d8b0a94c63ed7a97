import { HANDOVERS } from '@retinue/contracts';
import type { Takeover } from '@retinue/store';

/** Each repository keeps its id, by which collab's issues name it. */
export const takeRepositories: Takeover = {
  name: 'TakeRepositories',
  date: '2027-01-04T19:11Z',
  from: HANDOVERS.collab,
  tables: ['repositories'],
};
