import { Column, QueryFailedError, Raw, type ColumnOptions, type FindOperator } from 'typeorm';

/** A `timestamptz` that the code sees as RFC 3339 text, as the API does. */
export const TimeColumn = (options: ColumnOptions = {}): PropertyDecorator =>
  Column({
    type: 'timestamptz',
    transformer: { to: (value: unknown) => value, from: (value: Date | null) => value?.toISOString() ?? null },
    ...options,
  });

/** A `bigserial` that orders and pages a table. */
export const PositionColumn = (options: ColumnOptions = {}): PropertyDecorator =>
  Column({ type: 'bigint', insert: false, update: false, ...options });

/** Matches a time that lies more than `interval`, such as `'6 hours'`, in the past by Postgres's clock. */
export const OlderThan = (interval: string): FindOperator<string> =>
  Raw((column) => `${column} < now() - CAST(:interval AS interval)`, { interval }) as FindOperator<string>;

/** Matches a time that has not come yet by Postgres's clock. */
export const InTheFuture = (): FindOperator<string> => Raw((column) => `${column} > now()`) as FindOperator<string>;

export function violates(error: unknown, constraint: string): boolean {
  const cause: unknown = error instanceof QueryFailedError ? error.driverError : error;
  return (cause as { constraint?: string } | undefined)?.constraint === constraint;
}
