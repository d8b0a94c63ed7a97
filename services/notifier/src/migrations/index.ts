import { notifier } from './2027-01-04-1910-notifier.js';
import { takeWebhooks } from './2027-01-04-1911-take-webhooks.js';
import { continuePositions } from './2027-01-04-1912-continue-positions.js';

export const migrations = [notifier, takeWebhooks, continuePositions];
