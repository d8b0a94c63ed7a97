import { scheduler } from './2027-01-02-0000-scheduler.js';
import { warmTokens } from './2027-01-02-0720-warm-tokens.js';
import { turns } from './2027-01-02-0730-turns.js';
import { statistics } from './2027-01-02-0755-statistics.js';
import { operations } from './2027-01-02-1020-operations.js';
import { fallbacksAndBudgets } from './2027-01-02-1025-fallbacks-and-budgets.js';
import { checkTokens } from './2027-01-02-1052-check-tokens.js';
import { longHistories } from './2027-01-02-1120-long-histories.js';
import { moves } from './2027-01-02-1630-moves.js';
import { spentBeforeMonth } from './2027-01-02-1730-spent-before-month.js';
import { network } from './2027-01-04-1810-network.js';
import { origins } from './2027-01-04-1900-origins.js';
import { admission } from './2027-01-04-1910-admission.js';
import { sealedDispatches } from './2027-01-04-1920-sealed-dispatches.js';
import { sealedSecrets } from './2027-01-04-2030-sealed-secrets.js';
import { deletedRuntimes } from './2027-01-04-2040-deleted-runtimes.js';
import { constraintNames } from './2027-01-04-2045-constraint-names.js';
import { lines } from './2027-01-04-2055-lines.js';

export const migrations = [
  scheduler,
  warmTokens,
  turns,
  statistics,
  operations,
  fallbacksAndBudgets,
  checkTokens,
  longHistories,
  moves,
  spentBeforeMonth,
  network,
  origins,
  admission,
  sealedDispatches,
  sealedSecrets,
  deletedRuntimes,
  constraintNames,
  lines,
];
