import { RetinueError } from '@retinue/contracts';
import { QueryFailedError } from 'typeorm';
import type { Store } from './store.js';

const DISK_FULL = '53100';
const QUERY_CANCELLED = '57014';
/** A database that stops within this time of running out of disk is taken to have stopped for that. */
const BLAME_DISK_FOR_MS = 10 * 60_000;

/** By Postgres's error codes. */
const CAUSES: Record<string, string> = {
  [DISK_FULL]: "The database's disk is full. Try again once the server's operator has freed some space.",
  '25006': 'The database takes no writes just now. Some hosts switch them off when its disk is nearly full.',
  '53200': 'The database is out of memory. Try again shortly.',
  '53300': 'The database has too many connections. Try again shortly.',
};

/** pg's pool gives this error no code. */
const NO_FREE_CONNECTION = 'timeout exceeded when trying to connect';

/** It is shared by the services of one process, as only the one that met the full disk hears why Postgres stops. */
let diskWasFullAt = -Infinity;

function codeOf(error: unknown): string {
  const cause: unknown = error instanceof QueryFailedError ? error.driverError : error;
  return (cause as { code?: string } | undefined)?.code ?? '';
}

/** Says what is wrong with the database, if an error is its fault and will pass. */
export async function outageBehind(store: Store, error: unknown): Promise<RetinueError | undefined> {
  const code = codeOf(error);
  if (code === DISK_FULL) diskWasFullAt = performance.now();
  if (CAUSES[code]) return new RetinueError('unavailable', CAUSES[code]);
  if ((await store.isUp()) && !store.hasJustLostConnection) return undefined;
  const wasDiskFull = performance.now() - diskWasFullAt < BLAME_DISK_FOR_MS;
  return new RetinueError(
    'unavailable',
    wasDiskFull ? CAUSES[DISK_FULL]! : 'The database is unavailable. Try again shortly.',
  );
}

/** Says so if a statement ran out of time. That is no outage, since the same statement may always take too long. */
export function slownessBehind(error: unknown): RetinueError | undefined {
  if (codeOf(error) !== QUERY_CANCELLED && (error as Error | undefined)?.message !== NO_FREE_CONNECTION)
    return undefined;
  return new RetinueError('unavailable', 'The database took too long over this. Try again shortly, or ask for less.');
}
