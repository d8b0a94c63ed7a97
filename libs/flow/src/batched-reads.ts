import { Batcher } from './batcher.js';

const MAX_CALLERS = 100;

/**
 * Reads rows by id for many callers at once: those that ask while a read is under way share the next one.
 * Each read starts after its callers asked, so it sees all that was committed before. Callers share rows, and must not
 * change them.
 */
export class BatchedReads<Row extends object> {
  private readonly batcher: Batcher<string[], Row[]>;

  constructor(read: (ids: string[]) => Promise<Row[]>, idOf: (row: Row) => string) {
    this.batcher = new Batcher(
      async (asked: string[][]) => {
        const rows = await read([...new Set(asked.flat())]);
        const byId = new Map(rows.map((row) => [idOf(row), row]));
        return asked.map((ids) => ids.flatMap((id) => byId.get(id) ?? []));
      },
      { max: MAX_CALLERS },
    );
  }

  /** Returns the rows that exist, in the order of their ids. A UUID may be given in either case. */
  many(ids: string[]): Promise<Row[]> {
    return this.batcher.add([...new Set(ids.map((id) => id.toLowerCase()))]);
  }

  async one(id: string): Promise<Row | undefined> {
    return (await this.many([id]))[0];
  }
}
