import { auditLog } from './2027-01-02-0000-audit-log.js';
import { webhooks } from './2027-01-02-1025-webhooks.js';
import { longHistories } from './2027-01-02-1120-long-histories.js';
import { handOverWebhooks } from './2027-01-04-1905-hand-over-webhooks.js';
import { subjects } from './2027-01-04-2040-subjects.js';

export const migrations = [auditLog, webhooks, longHistories, handOverWebhooks, subjects];
