import { notifier } from './2027-01-04-1910-notifier.js';
import { takeWebhooks } from './2027-01-04-1911-take-webhooks.js';
import { continuePositions } from './2027-01-04-1912-continue-positions.js';
import { webhookAuthors } from './2027-01-04-2045-webhook-authors.js';

export const migrations = [notifier, takeWebhooks, continuePositions, webhookAuthors];
