import { language, LANGUAGES } from './preferences';

type Template = (...values: never[]) => string;
/** In the order of `LANGUAGES`. An entry that lacks a language does not compile. */
export type Entry = readonly [en: string, zh: string] | readonly [en: Template, zh: Template];

/** A feature's text, in the reader's language. */
export function catalogue<Entries extends Record<string, Entry>>(entries: Entries) {
  const column = Object.keys(LANGUAGES).indexOf(language);
  return Object.fromEntries(Object.entries(entries).map(([key, entry]) => [key, entry[column]])) as {
    [Key in keyof Entries]: Entries[Key][number];
  };
}

/** For English, which needs the plural. */
export const counted = (count: number, noun: string): string =>
  `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
