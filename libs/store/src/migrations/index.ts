import { outbox } from './2027-01-01-0000-outbox.js';
import { outboxCommands } from './2027-01-04-1900-outbox-commands.js';
import { handovers } from './2027-01-04-1901-handovers.js';
import { storedReplies } from './2027-01-04-2040-stored-replies.js';

/** These make the tables that every service's schema has. */
export const commonMigrations = [outbox, outboxCommands, handovers, storedReplies];
