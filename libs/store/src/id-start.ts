import { RetinueError } from '@retinue/contracts';
import { Between, type FindOperator } from 'typeorm';

const DIGITS = 32;

/** Matches the ids that start this way, as a range of the primary key's index. */
export function StartsAs(start: string): FindOperator<string> {
  const digits = start.replaceAll('-', '').slice(0, DIGITS);
  return Between(digits.padEnd(DIGITS, '0'), digits.padEnd(DIGITS, 'f'));
}

/** The one id that a field's start of an id has found, if it found any. */
export function onlyId(field: string, found: string[]): string | undefined {
  if (found.length > 1) throw RetinueError.invalid(field, 'is the start of more than one id. Give more of it');
  return found[0];
}
