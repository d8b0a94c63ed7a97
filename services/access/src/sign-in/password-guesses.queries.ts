import type { Sql } from '@retinue/store';

interface Guesses {
  count: number;
  /** The count starts again after this many seconds. */
  seconds: number;
}

/** Counts one more guess, or starts a new count if the last began more than `window` ago. */
export async function countGuess(sql: Sql, key: string, window: string): Promise<Guesses> {
  const [guesses] = await sql.query<Guesses>(
    `INSERT INTO attempts AS a (key) VALUES ($1) ON CONFLICT (key) DO UPDATE
       SET count = CASE WHEN a.since < now() - $2::interval THEN 1 ELSE a.count + 1 END,
           since = CASE WHEN a.since < now() - $2::interval THEN now() ELSE a.since END
     RETURNING count, ceil(extract(epoch FROM since + $2::interval - now()))::integer AS seconds`,
    [key, window],
  );
  return guesses!;
}
