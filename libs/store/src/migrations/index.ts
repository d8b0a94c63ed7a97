import { outbox } from './2027-01-01-0000-outbox.js';

/** These make the tables that every service's schema has. */
export const commonMigrations = [outbox];
