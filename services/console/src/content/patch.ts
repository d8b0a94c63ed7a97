import { parsePatch } from 'diff';

export interface Line {
  sign: '+' | '-' | ' ' | '…';
  text: string;
}

const HEADING = /^(@@|\+\+\+ |--- |diff |index |\*\*\* )/;

/** A patch that was cut short, or is in a tool's own format, has no hunks that can be told. */
function hunksOf(patch: string) {
  try {
    return parsePatch(patch).flatMap(({ hunks }) => hunks);
  } catch {
    return [];
  }
}

/** Every line is shown. A removed line that starts with "-- " looks like a heading, but is none inside a hunk. */
export function linesOfPatch(patch: string): Line[] {
  const hunks = hunksOf(patch);
  let hunkEnd = -1;
  return patch
    .trimEnd()
    .split('\n')
    .map((text, index): Line => {
      if (index > hunkEnd && HEADING.test(text)) {
        if (text.startsWith('@@ ')) hunkEnd = index + (hunks.shift()?.lines.length ?? 0);
        return { sign: '…', text };
      }
      const sign = /^[-+ ]/.exec(text)?.[0] as Line['sign'] | undefined;
      return sign ? { sign, text: text.slice(1) } : { sign: ' ', text };
    });
}
