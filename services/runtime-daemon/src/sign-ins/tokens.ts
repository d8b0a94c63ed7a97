/** The fields of a sign-in file that a refresh changes, and whether a change is one. */
import { createHash } from 'node:crypto';
import { isRecord } from '@retinue/contracts';
import { record, valueAt, words, type Loose, type SignIn } from '@retinue/harnesses';

/** It has no room for a URL, a command or a placeholder. */
const TOKEN = /^\w[\w.~+/=-]{7,16383}$/;
const DATE = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[+-]\d\d:\d\d)?$/;
/** Any smaller time since 1970 is in seconds. */
const FIRST_IN_MS = 1e11;

/** One account's part of a file. */
export interface TokenEntry {
  /** Tells it from the file's other entries. */
  id: string;
  kind: SignIn;
  fields: Loose;
}

const fieldAt = ({ fields }: TokenEntry, name: string): unknown => valueAt(fields, name.split('.'));
const renewedFields = ({ tokens, times = '' }: SignIn): string[] => words(`${tokens} ${times}`);

export function entriesIn(document: unknown, kind: SignIn): TokenEntry[] {
  let found: [path: string[], node: unknown][] = [[[], document]];
  for (const step of kind.entries?.split('.') ?? [])
    found = found.flatMap(([path, node]) =>
      Object.entries(typeof node === 'object' ? (node ?? {}) : {})
        .filter(([key]) => step === '*' || key === step)
        .map(([key, child]): [string[], unknown] => [[...path, key], child]),
    );
  return found.flatMap(([path, fields]) => (isRecord(fields) ? [{ id: JSON.stringify(path), kind, fields }] : []));
}

export const tokensOf = (entry: TokenEntry): string[] =>
  words(entry.kind.tokens)
    .map((name) => fieldAt(entry, name))
    .filter((value): value is string => typeof value === 'string' && value.length >= 8);

/** Differs whenever a refresh would make it, and gives no token away. */
export const versionOf = (entry: TokenEntry): string =>
  createHash('sha256')
    .update(JSON.stringify(renewedFields(entry.kind).map((name) => fieldAt(entry, name))))
    .digest('hex');

function claimsOf(token: unknown): Loose | undefined {
  const payload = /^eyJ[\w-]*\.([\w-]+)\.[\w-]*$/.exec(String(token))?.[1];
  try {
    return payload ? record(JSON.parse(Buffer.from(payload, 'base64url').toString())) : undefined;
  } catch {
    return undefined;
  }
}

function timeOf(value: unknown): number {
  if (typeof value === 'number') return Number.isFinite(value) && value >= 0 ? value : Number.NaN;
  return typeof value === 'string' && DATE.test(value) ? Date.parse(value) : Number.NaN;
}

/** In milliseconds since 1970, or NaN if the file does not say. */
export function expiryOf(entry: TokenEntry): number {
  const { expiry } = entry.kind;
  const time = timeOf(expiry ? fieldAt(entry, expiry) : claimsOf(tokensOf(entry)[0])?.exp);
  return time < FIRST_IN_MS ? time * 1_000 : time;
}

function isNextToken(before: unknown, after: unknown): boolean {
  if (typeof after !== 'string' || !TOKEN.test(after)) return false;
  const [was, is] = [claimsOf(before), claimsOf(after)];
  return !was || (is !== undefined && is.sub === was.sub && is.iss === was.iss);
}

const isTimeLike = (before: unknown, after: unknown): boolean =>
  timeOf(after) >= 0 && typeof after === typeof (before ?? after);

/** With no refresh token beside it, a token is an API key, which no run has a reason to change. */
export const isRenewable = (entry: TokenEntry): boolean => !entry.kind.tokens || tokensOf(entry).length > 1;

/** Whether `after` is what a refresh could have made of `before`. A field that it lacks is taken as unchanged. */
export function isRefreshOf(before: TokenEntry, after: TokenEntry): boolean {
  const { tokens, times = '', account = '' } = before.kind;
  const changed = (names: string) =>
    words(names)
      .map((name) => [fieldAt(before, name), fieldAt(after, name)] as const)
      .filter(([was, is]) => is !== undefined && is !== null && JSON.stringify(is) !== JSON.stringify(was));
  const [timeBefore, timeAfter] = [before, after].map((entry) => timeOf(fieldAt(entry, words(times)[0] ?? '')));
  return (
    isRenewable(before) &&
    !(timeAfter! < timeBefore!) &&
    words(account).every((name) => JSON.stringify(fieldAt(before, name)) === JSON.stringify(fieldAt(after, name))) &&
    changed(tokens || times).length > 0 &&
    changed(tokens).every(([was, is]) => isNextToken(was, is)) &&
    changed(times).every(([was, is]) => isTimeLike(was, is))
  );
}

/** Copies the tokens, their times and their account, where `into` has a place for them. */
export function copyTokens(from: TokenEntry, into: TokenEntry): void {
  for (const name of [...renewedFields(from.kind), ...words(from.kind.account ?? '')]) {
    const path = name.split('.');
    const [holder, value] = [valueAt(into.fields, path.slice(0, -1)), fieldAt(from, name)];
    if (isRecord(holder) && value !== undefined && value !== null) (holder as Loose)[path.at(-1)!] = value;
  }
}
