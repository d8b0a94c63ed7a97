import type { Assignee } from '@retinue/contracts';

type Mentioned = Pick<Assignee, 'name' | 'mention'>;

const escaped = (text: string): string => text.replaceAll(/[$()*+.?[\\\]^{|}]/g, String.raw`\$&`);

/** The box shows `@Name`, which is easier to edit than a link. This makes links of those that were picked from the list. */
export function withMentions(text: string, picked: Mentioned[]): string {
  if (picked.length === 0) return text;
  const longestFirst = picked.toSorted((a, b) => b.name.length - a.name.length);
  const names = new RegExp(`(?<![\\w[])@(${longestFirst.map(({ name }) => escaped(name)).join('|')})(?![\\w-])`, 'g');
  return text.replaceAll(names, (_, found: string) => picked.find(({ name }) => name === found)!.mention);
}

/** What follows an `@` that the cursor is in, if it is in one. */
export const searchAt = (text: string, cursor: number): string | undefined =>
  /(?<![\w[])@([^\s@]{0,40})$/.exec(text.slice(Math.max(0, cursor - 50), cursor))?.[1];
