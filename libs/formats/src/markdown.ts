/** The server and the console both read Markdown through this file, so that what is drawn as a mention is one. */
import { nameKey } from '@retinue/contracts/names';
import { Lexer, type MarkedToken } from 'marked';

/** Text past these limits is taken as it was written. The longest comment fits, even if each character takes two units. */
const LONGEST_PARSED = 200_000;
export const DEEPEST_TOKEN = 24;

/** Returns nothing for a text that is too long or too deep to be read as Markdown. */
export function markdownTokens(text: string): MarkedToken[] | undefined {
  try {
    return text.length > LONGEST_PARSED ? undefined : (Lexer.lex(text) as MarkedToken[]);
  } catch {
    // Thousands of nested quotes or lists exhaust the stack.
    return undefined;
  }
}

/** Chinese and Japanese put no space between words, so a name may touch their letters. */
const LETTER = String.raw`(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}])[\p{L}\p{N}\p{M}_]`;
/** An `@` inside an email address, a path or a package's version starts no name. */
const NAME_START = new RegExp(String.raw`(?<!${LETTER}|[@/])@(?=\S)`, 'gu');
const NAME_GOES_ON = new RegExp(String.raw`^(?:${LETTER}|[@/-]\w|\.\w)`, 'u');

export const hasTypedName = (prose: string): boolean => prose.search(NAME_START) >= 0;

export interface TypedName {
  /** This is the name's `nameKey`. */
  key: string;
  /** The span includes the `@`. */
  start: number;
  end: number;
}

/** Returns a search for `@Name` in plain prose, in any letter case. Where several of the names fit, the longest does. */
export function typedNameFinder(names: string[]): (prose: string) => TypedName[] {
  const keys = new Set(names.map(nameKey).filter(Boolean));
  const lengths = [...new Set([...keys].map(({ length }) => length))].toSorted((a, b) => b - a);
  const reach = 2 * (lengths[0] ?? 0) + 2;
  return (prose) => {
    const found: TypedName[] = [];
    for (const { index: start } of prose.matchAll(NAME_START)) {
      if (start < (found.at(-1)?.end ?? 0)) continue;
      const typed = nameKey(prose.slice(start + 1, start + 1 + reach));
      const length = lengths.find(
        (one) => keys.has(typed.slice(0, one)) && one <= typed.length && !NAME_GOES_ON.test(typed.slice(one)),
      );
      if (length) found.push({ key: typed.slice(0, length), start, end: start + 1 + length });
    }
    return found;
  };
}
