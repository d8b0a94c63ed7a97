import pg from 'pg';

const statementNames = new Map<string, string>();
let namesGiven = 0;

const { TIMESTAMPTZ } = pg.types.builtins;
const parseTime = pg.types.getTypeParser(TIMESTAMPTZ) as (value: string) => Date;
/** Times are read as RFC 3339 text, as an entity's `TimeColumn` reads them. */
const types = new pg.TypeOverrides();
types.setTypeParser(TIMESTAMPTZ, (value) => parseTime(value).toISOString());

/** A newer replica's migration has changed the columns that a prepared statement returns. It would fail from then on. */
export const isOutdated = (error: unknown): boolean =>
  error instanceof pg.DatabaseError && error.code === '0A000' && error.routine === 'RevalidateCachedQuery';

interface Statement {
  text: string;
  values?: unknown[];
  /** pg closes the connection if no answer has come after this many milliseconds. */
  query_timeout?: number;
}

/** Runs a statement under a name, so that each connection parses it only once. */
export async function runPrepared<Row>(client: pg.ClientBase, statement: Statement): Promise<Row[]> {
  let name = statementNames.get(statement.text);
  if (!name) statementNames.set(statement.text, (name = `retinue_${namesGiven++}`));
  try {
    // pg's own promise keeps each result until a full garbage collection, which under load stalls every request.
    return await new Promise((resolve, reject) => {
      client.query({ ...statement, name, types }, (error, result) =>
        error ? reject(error) : resolve(result.rows as Row[]),
      );
    });
  } catch (error) {
    // All are prepared anew, as others may be outdated too, and a transaction does not survive finding out.
    if (isOutdated(error) && statementNames.get(statement.text) === name) statementNames.clear();
    throw error;
  }
}
