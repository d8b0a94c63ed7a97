import { access } from './2027-01-02-0000-access.js';
import { browserSessions } from './2027-01-02-0700-browser-sessions.js';
import { chainLimits } from './2027-01-02-0730-chain-limits.js';
import { identities } from './2027-01-02-1025-identities.js';
import { longHistories } from './2027-01-02-1120-long-histories.js';
import { network } from './2027-01-04-1810-network.js';
import { earlierText } from './2027-01-04-2030-earlier-text.js';
import { proofAndParentage } from './2027-01-04-2035-proof-and-parentage.js';

export const migrations = [
  access,
  browserSessions,
  chainLimits,
  identities,
  longHistories,
  network,
  earlierText,
  proofAndParentage,
];
