import { RetinueError } from '@retinue/contracts/errors';
import { getNodeValue, parseTree, printParseErrorCode, type Node, type ParseError } from 'jsonc-parser';
import { parse as parseToml, TomlError } from 'smol-toml';
import { checkedText, lineAt, MIB } from './text.js';

const MAX_BYTES = 4 * MIB;
/** TOML opens with a comment, a table or an assignment. */
const TOML_START = /^\s*(?:#|\[\[?[ \t]*[A-Za-z_]|[\w.-]+[ \t]*=|"[^"\n]*"[ \t]*=)/;

/** Configuration is often copied from a README with its code fence. The lines keep their numbers. */
const withoutFence = (text: string): string => text.trimEnd().replace(/^(\s*)```[\w ]*(\n.*)```$/s, '$1$2');

/** A no-break space or a curly quote from a web page looks right, so the line number alone would not help. */
const lookAlikeHint = (text: string, line: number): string =>
  /[\u00A0“”]/.test(text.split('\n')[line - 1] ?? '') ? ', which has a no-break space or a curly quote' : '';

/** The later value would win in silence. Keys that stand in for comments may repeat. */
function repeatedKey({ type, children = [] }: Node): Node | undefined {
  const seen = new Set<string>();
  for (const child of children) {
    const key = type === 'object' ? String(child.children![0]!.value) : undefined;
    if (key !== undefined && seen.has(key) && !/^(\/\/|#|_?comment)/i.test(key)) return child;
    if (key !== undefined) seen.add(key);
    const inner = repeatedKey(child);
    if (inner) return inner;
  }
  return undefined;
}

function parseJsonc(text: string, field: string): unknown {
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true });
  const [first] = errors;
  if (!first) {
    const repeated = repeatedKey(tree!);
    if (repeated) throw RetinueError.invalid(field, `sets one key twice: see line ${lineAt(text, repeated.offset)}`);
    return getNodeValue(tree!);
  }
  const cause = printParseErrorCode(first.error).replaceAll(/\B[A-Z]/g, ' $&');
  const line = lineAt(text, first.offset);
  throw RetinueError.invalid(
    field,
    `must be valid JSON: ${cause.toLowerCase()} on line ${line}${lookAlikeHint(text, line)}`,
  );
}

/** Parses JSON, JSON with comments, or TOML. The parsers' own messages quote the text, so none is passed on. */
export function parseConfigText(source: string, field: string): unknown {
  const text = withoutFence(checkedText(source, MAX_BYTES, field).replaceAll(/\r\n?/g, '\n'));
  if (!text.trim()) throw RetinueError.invalid(field, 'must not be empty');
  try {
    return TOML_START.test(text) ? parseToml(text) : parseJsonc(text, field);
  } catch (error) {
    if (error instanceof TomlError)
      throw RetinueError.invalid(field, `must be valid TOML: see line ${error.line}${lookAlikeHint(text, error.line)}`);
    if (error instanceof RangeError) throw RetinueError.invalid(field, 'is nested too deeply');
    throw error;
  }
}
