export type Pair = [name: string, value: string];

/** A row that was added and left blank is no entry. */
export const recordOf = (pairs: Pair[]): Record<string, string> =>
  Object.fromEntries(pairs.filter(([name, value]) => name || value).map(([name, value]) => [name.trim(), value]));
