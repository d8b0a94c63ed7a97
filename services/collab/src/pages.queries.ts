import type { Page } from '@retinue/contracts';
import type { Sql } from '@retinue/store';

/** A page ends early once it holds this much text, which keeps it under gRPC's usual 4 MiB. */
const PAGE_BYTES = 2 * 1024 * 1024;

interface PageRequest<Row> {
  /** This statement reads one row more than the limit, so that a further page shows. */
  rows: string;
  parameters: unknown[];
  /** This repeats the order of the statement. */
  order: string;
  /** This column holds the text that counts towards a page's size. */
  textColumn: string;
  limit: number;
  cursorAfter: (last: Row, count: number) => string | number;
}

/** Reads as many rows as fit in a page. Postgres leaves out the rest, so that their text is never sent or held. */
export async function readFittingPage<Row>(sql: Sql, request: PageRequest<Row>): Promise<Page<Row>> {
  const { rows, parameters, order, textColumn, limit, cursorAfter } = request;
  const fitting = await sql.query<Row & { has_next: boolean | null }>(
    `SELECT * FROM (
       SELECT *, sum(octet_length(${textColumn})) OVER page - octet_length(${textColumn}) AS bytes_before,
         lead(true) OVER page AS has_next
       FROM (${rows}) found WINDOW page AS (ORDER BY ${order})
     ) sized WHERE bytes_before < ${PAGE_BYTES} ORDER BY ${order}`,
    parameters,
  );
  const items = fitting.slice(0, limit);
  const last = items.at(-1);
  return { items, next_cursor: last?.has_next ? String(cursorAfter(last, items.length)) : null };
}
