import { isWrite, type Operation } from './operation.js';

export type RateKind = 'read' | 'write' | 'search' | 'heavy';

export interface Rate {
  perSecond: number;
  /** A caller who has been quiet may make this many calls at once. */
  burst: number;
}

/** What one token may call. Someone who has none gets a person's rate for each operation, by their address. */
export const RATES: Record<RateKind, Record<'person' | 'run', Rate>> = {
  read: { person: { perSecond: 100, burst: 1_000 }, run: { perSecond: 50, burst: 500 } },
  write: { person: { perSecond: 10, burst: 500 }, run: { perSecond: 2, burst: 120 } },
  search: { person: { perSecond: 10, burst: 100 }, run: { perSecond: 2, burst: 60 } },
  heavy: { person: { perSecond: 1, burst: 100 }, run: { perSecond: 1, burst: 30 } },
};

/** All of a person's tokens together get this many times the rate of one. */
export const TOKENS_WORTH_PER_PERSON = 3;

/** Sign-ins to one account get this share of their address's rate, which leaves the rest to others who share the address. */
export const ACCOUNT_SHARE_OF_ADDRESS = 0.1;

/** A read counts once more for each of these in its reply. */
export const BYTES_PER_READ = 100_000;

export function rateKindOf(operation: Operation, { search }: { search?: unknown }): RateKind {
  if (operation.heavy) return 'heavy';
  if (isWrite(operation)) return 'write';
  return search ? 'search' : 'read';
}
