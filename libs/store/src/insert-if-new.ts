import type { EntityTarget, ObjectLiteral, QueryDeepPartialEntity } from 'typeorm';
import type { Sql } from './store.js';

/** Inserts a row unless one of its unique keys is taken, and says whether it did. A clash leaves the transaction usable. */
export async function insertIfNew<Row extends ObjectLiteral>(
  { manager }: Sql,
  entity: EntityTarget<Row>,
  row: QueryDeepPartialEntity<Row>,
): Promise<boolean> {
  const insert = manager.createQueryBuilder().insert().into(entity).values(row);
  const { raw } = await insert.orIgnore().returning('1').updateEntity(false).execute();
  return (raw as unknown[]).length > 0;
}
