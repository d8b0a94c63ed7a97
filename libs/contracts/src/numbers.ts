/**
 * The console and the CLI read every number that a person types with this. Text that is not wholly one number is
 * refused, so a limit is never stored as something other than was meant.
 */

export type NumberKind = 'whole' | 'tokens' | 'dollars';

const ZEROS_OF_SUFFIX: Record<string, number> = { k: 3, m: 6, b: 9 };

/** A comma counts only between groups of three digits, since many people write a decimal point as one. */
function readWhole(text: string): number | undefined {
  if (!/^(\d+|[1-9]\d{0,2}(,\d{3})+)$/.test(text)) return undefined;
  const whole = Number(text.replaceAll(',', ''));
  return Number.isSafeInteger(whole) ? whole : undefined;
}

function readTokens(text: string): number | undefined {
  const [, digits, suffix] = /^(\d+|\d*\.\d+) ?([kmb])$/.exec(text.toLowerCase()) ?? [];
  if (!suffix) return readWhole(text);
  const tokens = Number(`${digits}e${ZEROS_OF_SUFFIX[suffix]}`);
  return Number.isSafeInteger(tokens) ? tokens : undefined;
}

/** Money takes no comma at all: `1,500` is one and a half dollars to some, and a thousand times that to others. */
function readDollars(text: string): number | undefined {
  const [, digits] = /^\$?(\d{1,15}|\d{0,15}\.\d+)$/.exec(text) ?? [];
  return digits === undefined ? undefined : Number(digits);
}

const READERS = { whole: readWhole, tokens: readTokens, dollars: readDollars };

/** Gives the number that the text stands for, or nothing if it is not one of that kind. */
export const readNumber = (kind: NumberKind, text: string): number | undefined => READERS[kind](text.trim());

/** Writes a number so that `readNumber` reads it back, which `String` does not do for a very small one. */
export const writeNumber = (kind: NumberKind, value: number): string =>
  value.toLocaleString('en-US', { useGrouping: kind === 'tokens', maximumFractionDigits: 20 });
