import { RetinueError } from '@retinue/contracts/errors';
import { parse } from 'dotenv';
import { assertDecoded, checkedText, MIB } from './text.js';

const BLANK_OR_COMMENT = /^\s*(?:#|$)/;
const ASSIGNMENT = /^\s*(?:export\s+)?([\w.-]+)(?:\s*=|:(?=\s))(.*)$/s;

type Refuse = (problem: string) => RetinueError;

/** In double quotes dotenv expands `\n` and `\r`, even in a Windows path, and leaves every other escape as written. */
const hasMisreadBackslash = (value: string): boolean =>
  /\\["\\$]/.test(value) || (/\\[nr]/.test(value) && /\\[^nr]|^"[A-Za-z]:\\/.test(value));

/** The value as written, with its quotes. It takes further lines from `following` until the quote closes. */
function quotedValue(start: string, following: Iterator<[number, string]>, refuse: Refuse): string {
  const quote = start[0]!;
  const parts = [start.slice(1)];
  while (!parts.at(-1)!.includes(quote)) {
    const next = following.next();
    if (next.done) throw refuse('opens a quote that is never closed');
    parts.push(next.value[1]);
  }
  const text = parts.join('\n');
  const end = text.indexOf(quote) + 1;
  const value = quote + text.slice(0, end);
  if (quote === '"' && hasMisreadBackslash(value))
    throw refuse('has a backslash that double quotes would misread: write the value plainly, in single quotes');
  if (!BLANK_OR_COMMENT.test(text.slice(end)))
    throw refuse('has text after its closing quote: wrap the value in a kind of quote that it does not contain');
  return value;
}

function bareValue(rest: string, refuse: Refuse): string {
  const hash = rest.indexOf('#');
  if (hash >= 0 && !/\s/.test(rest.charAt(hash - 1)))
    throw refuse('has a "#" that would cut its value short: quote the value, or put a space before the comment');
  if (/[\u2028\u2029]/.test(rest)) throw refuse('has a Unicode line separator: quote the value');
  return rest.trim();
}

/** dotenv skips what it cannot read, so each assignment is checked here and then handed to it alone. */
export function readDotenv(text: string, field: string): Record<string, string> {
  const variables = new Map<string, { value: string; line: number }>();
  const lines = checkedText(text, MIB, field)
    .split(/\r\n?|\n/)
    .entries();
  for (const [index, source] of lines) {
    if (BLANK_OR_COMMENT.test(source)) continue;
    const line = index + 1;
    const refuse: Refuse = (problem) => RetinueError.invalid(field, `line ${line} ${problem}`);
    const [, name, rest = ''] = ASSIGNMENT.exec(source) ?? [];
    if (!name) throw refuse('must be NAME=value or a comment');

    const written = /^\s*['"`]/.test(rest) ? quotedValue(rest.trimStart(), lines, refuse) : bareValue(rest, refuse);
    const value = parse(`VALUE=${written}`).VALUE!;
    assertDecoded(value, `${field} line ${line}`);
    const earlier = variables.get(name);
    if (earlier && earlier.value !== value) throw refuse(`gives another value to the name set on line ${earlier.line}`);
    variables.set(name, { value, line });
  }
  // As a failed export or a template leaves it. Read as no variables, it would clear them all.
  if (variables.size === 0) throw RetinueError.invalid(field, 'must set at least one variable');
  return Object.fromEntries([...variables].map(([name, { value }]) => [name, value]));
}
