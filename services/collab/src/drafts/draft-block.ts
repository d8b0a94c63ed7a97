/** The Builder's reply is prose, and then `<agent_draft>{JSON}</agent_draft>`. */
import { isRecord } from '@retinue/contracts';

const OPEN = '<agent_draft>';
const CLOSE = '</agent_draft>';
/** Models often put the block in a code fence, though they are told not to. */
const FENCE_BEFORE = /`{3}\w{0,10}\s{0,4}$/;
const FENCE_AFTER = /^\s*`{3}/;

function withoutStartOfTag(text: string): string {
  const start = text.lastIndexOf('<');
  return start >= 0 && OPEN.startsWith(text.slice(start)) ? text.slice(0, start) : text;
}

/** Returns what a person is shown. Of a reply that is still being written, the first letters of the tag are held back too. */
export function proseOf(reply: string, { isWhole }: { isWhole: boolean }): string {
  const start = reply.indexOf(OPEN);
  if (start < 0) return (isWhole ? reply : withoutStartOfTag(reply)).trim();
  const before = reply.slice(0, start);
  const end = reply.lastIndexOf(CLOSE);
  // The JSON may itself hold the closing tag, so only in a whole reply is it known where the block ends.
  const after = isWhole && end > reply.lastIndexOf(OPEN) ? reply.slice(end + CLOSE.length) : '';
  const isFenced = before.split('```').length % 2 === 0;
  const parts = isFenced ? [before.replace(FENCE_BEFORE, ''), after.replace(FENCE_AFTER, '')] : [before, after];
  return parts
    .map((part) => part.trim())
    .filter(Boolean)
    .join('\n\n');
}

/** Returns all that `proseOf` hides, however it is written. */
export function blockOf(reply: string): string {
  const start = reply.indexOf(OPEN);
  if (start < 0) return '';
  const end = reply.lastIndexOf(CLOSE);
  return reply.slice(start + OPEN.length, end > reply.lastIndexOf(OPEN) ? end : undefined).trim();
}

const ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

/** Returns the object that starts the text, with raw line breaks and tabs in its strings escaped, and where it ends. */
function scanObject(text: string, start: number): { json: string; end: number } | undefined {
  let json = '';
  let depth = 0;
  let inString = false;
  for (let index = start; index < text.length; index += 1) {
    const character = text[index]!;
    if (inString && character === '\\') json += character + (text[++index] ?? '');
    else json += (inString && ESCAPES[character]) || character;
    if (character === '"') inString = !inString;
    else if (!inString && character === '{') depth += 1;
    else if (!inString && character === '}' && --depth === 0) return { json, end: index + 1 };
  }
  return undefined;
}

/** Reads the last block of a reply. It returns nothing if there is none, or if its JSON is bad. */
export function draftIn(reply: string): Record<string, unknown> | undefined {
  const opening = /<agent_draft>\s*(?:```\w*\s*)?(?=\{)/g;
  let last: { json: string; end: number } | undefined;
  while (opening.exec(reply)) {
    last = scanObject(reply, opening.lastIndex);
    if (!last) return undefined;
    opening.lastIndex = last.end;
  }
  if (!last || !/^\s*(?:```\s*)?<\/agent_draft>/.test(reply.slice(last.end))) return undefined;
  try {
    const draft: unknown = JSON.parse(last.json);
    return isRecord(draft) ? draft : undefined;
  } catch {
    return undefined;
  }
}
