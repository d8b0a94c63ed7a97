import type { Spent } from '@retinue/contracts';
import { readNumber, writeNumber, type NumberKind } from '@retinue/contracts/numbers';
import { locale } from '../kit';

export const formatAmount = (unit: keyof Spent, amount: number): string =>
  amount.toLocaleString(
    locale,
    unit === 'usd' ? { style: 'currency', currency: 'USD', maximumFractionDigits: amount < 1 ? 4 : 2 } : {},
  );

/** Every limit and price is in dollars, except the limits whose names end in `_tokens`. */
export const kindOf = (name: string): NumberKind => (name.endsWith('_tokens') ? 'tokens' : 'dollars');

/** Gives numbers as their inputs hold them. One that is left out is blank. */
export const asTyped = <Name extends string>(names: readonly Name[], numbers: Partial<Record<Name, number>>) =>
  Object.fromEntries(
    names.map((name) => [name, numbers[name] === undefined ? '' : writeNumber(kindOf(name), numbers[name])]),
  ) as Record<Name, string>;

/** Reads the inputs, and leaves out those that are blank. */
export const asNumbers = <Name extends string>(names: readonly Name[], typed: Record<Name, string>) =>
  Object.fromEntries(names.map((name) => [name, readNumber(kindOf(name), typed[name])])) as Partial<
    Record<Name, number>
  >;
