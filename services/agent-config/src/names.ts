/** How names are compared. Going through upper case folds what lower-casing alone misses, such as "ß" and "SS". */
export const nameKey = (name: string): string =>
  name.trim().normalize('NFD').toLowerCase().toUpperCase().toLowerCase().normalize('NFC');

const MAX_NAME = 100;

/** Shortens the name, if need be, to keep the suffix within the limit. */
export const withSuffix = (name: string, suffix: string): string =>
  [...name]
    .slice(0, MAX_NAME - suffix.length)
    .join('')
    .trimEnd() + suffix;

export async function firstFreeName(
  nameFor: (attempt: number) => string,
  isTaken: (key: string) => Promise<boolean>,
): Promise<string> {
  let attempt = 1;
  while (await isTaken(nameKey(nameFor(attempt)))) attempt += 1;
  return nameFor(attempt);
}
