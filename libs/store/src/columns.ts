import { Column, QueryFailedError } from 'typeorm';

/** A `timestamptz` that the code sees as RFC 3339 text, as the API does. */
export const TimeColumn = (): PropertyDecorator =>
  Column({
    type: 'timestamptz',
    nullable: true,
    transformer: { to: (value: unknown) => value, from: (value: Date | null) => value?.toISOString() ?? null },
  });

/** A `bigserial` that orders and pages a table. */
export const PositionColumn = (): PropertyDecorator => Column({ type: 'bigint', insert: false, update: false });

export function violates(error: unknown, constraint: string): boolean {
  const cause: unknown = error instanceof QueryFailedError ? error.driverError : error;
  return (cause as { constraint?: string } | undefined)?.constraint === constraint;
}
