import type { JsonObject } from '../schema/index.js';
import type { ServiceName } from '../services.js';
import { declarationsOf } from './declarations.js';

export interface HandedOverRow {
  position: string;
  content: JsonObject;
}

function handoverFrom(service: ServiceName) {
  const { read, command } = declarationsOf(service);
  return {
    /** Reads a page of the rows that a table had. An empty page is the last. */
    read: read<{ table: string; after: string }, HandedOverRow[]>('readHandover'),
    /** Deletes the rows of these tables, once their new owner has committed them. */
    clear: command<{ tables: string[] }>('clearHandover'),
  };
}

export type Handover = ReturnType<typeof handoverFrom>;

/** These services had tables in an earlier release that another service owns now. */
export const HANDOVERS = { audit: handoverFrom('audit'), collab: handoverFrom('collab') };
