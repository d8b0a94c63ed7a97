import type { Page } from '@retinue/contracts';

/** A page ends early once it holds this much text, which keeps it under gRPC's usual 4 MiB. */
const PAGE_BYTES = 2 * 1024 * 1024;

export interface Sized {
  has_next: boolean | null;
}

/** SQL: as many of these rows as fit in a page. `rows` is read with `limit + 1`, and `order` repeats its order. */
export const fitting = (rows: string, textColumn: string, order: string): string => `
  SELECT * FROM (
    SELECT *, sum(octet_length(${textColumn})) OVER page - octet_length(${textColumn}) AS bytes_before, lead(true) OVER page AS has_next
    FROM (${rows}) found WINDOW page AS (ORDER BY ${order})
  ) sized WHERE bytes_before < ${PAGE_BYTES} ORDER BY ${order}`;

/** Cuts a page from rows that were read with `fitting`. */
export function toFittingPage<Row extends Sized>(
  rows: Row[],
  limit: number,
  cursorAfter: (last: Row, count: number) => string | number,
): Page<Row> {
  const items = rows.slice(0, limit);
  const last = items.at(-1);
  return { items, next_cursor: last?.has_next ? String(cursorAfter(last, items.length)) : null };
}
