import { agents } from './2027-01-02-0000-agents.js';
import { inheritRuntimeMcp } from './2027-01-02-0720-inherit-runtime-mcp.js';
import { fallbacksAndBudgets } from './2027-01-02-1020-fallbacks-and-budgets.js';
import { awaitedSecrets } from './2027-01-02-1025-awaited-secrets.js';
import { longHistories } from './2027-01-02-1120-long-histories.js';
import { network } from './2027-01-04-1810-network.js';
import { updateLeases } from './2027-01-04-1900-update-leases.js';
import { earlierText } from './2027-01-04-2030-earlier-text.js';
import { agentsOfDrafts } from './2027-01-04-2040-agents-of-drafts.js';
import { secretApprovals } from './2027-01-04-2045-secret-approvals.js';

export const migrations = [
  agents,
  inheritRuntimeMcp,
  fallbacksAndBudgets,
  awaitedSecrets,
  longHistories,
  network,
  updateLeases,
  earlierText,
  agentsOfDrafts,
  secretApprovals,
];
