import { CREDENTIAL, credentialSoFarAt } from './credential-forms.js';

export const MASK = '[masked]';

const jsonEscaped = (text: string): string => JSON.stringify(text).slice(1, -1);

/** The ways in which programs commonly print a value. */
export function printedForms(secret: string): string[] {
  const escaped = jsonEscaped(secret);
  return [
    secret,
    escaped,
    jsonEscaped(escaped),
    escaped.replaceAll('/', '\\/'),
    escaped.replaceAll(/[^\0-\x7f]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`),
    // What Gson and .NET's JSON make of base64.
    escaped.replaceAll('=', '\\u003d'),
    escaped.replaceAll('+', '\\u002B'),
    secret.replaceAll(/["$`\\]/g, '\\$&'),
    encodeURIComponent(secret.toWellFormed()),
    ...base64Forms(Buffer.from(secret)),
  ];
}

/** Alone, wrapped as the `base64` command wraps it, and at each alignment inside a longer value such as `user:password`. */
function base64Forms(bytes: Buffer): string[] {
  const alone = bytes.toString('base64').replace(/=+$/, '');
  const inside = [0, 1, 2].map((skip) => bytes.toString('base64', skip, bytes.length - ((bytes.length - skip) % 3)));
  const wrapped = (text: string): string => text.replaceAll(/.{76}(?!$)/g, '$&\n');
  return [alone, wrapped(alone), ...[...inside, wrapped(inside[0]!)].filter(({ length }) => length >= 12)];
}

type Span = [start: number, end: number];

/** Replaces known secrets and recognisable credentials. It stops accidents, not an agent that means to leak. */
export class Masker {
  private readonly forms: string[];

  constructor(secrets: string[]) {
    this.forms = [...new Set(secrets.filter(Boolean).flatMap(printedForms))];
  }

  mask(text: string): string {
    return replaceSpans(text, this.spans(text));
  }

  /** Masks text that more will follow. `held` is its end, kept back as it may be the start of a secret. */
  maskSoFar(text: string): { masked: string; held: string } {
    const spans = this.spans(text);
    let cut = this.undecidedFrom(text);
    // A match that touches the end may still grow.
    for (const [start, end] of spans.toReversed()) if (start < cut && (end > cut || end === text.length)) cut = start;
    return {
      masked: replaceSpans(
        text.slice(0, cut),
        spans.filter(([start]) => start < cut),
      ),
      held: text.slice(cut),
    };
  }

  /** Finds where secrets lie, in order, and merges those that overlap. */
  private spans(text: string): Span[] {
    const found: Span[] = [...text.matchAll(CREDENTIAL)].map(({ index, 0: match }) => [index, index + match.length]);
    for (const form of this.forms) {
      for (let at = text.indexOf(form); at >= 0; at = text.indexOf(form, at + form.length))
        found.push([at, at + form.length]);
    }
    const merged: Span[] = [];
    for (const span of found.toSorted(([a], [b]) => a - b)) {
      const last = merged.at(-1);
      if (last && span[0] < last[1]) last[1] = Math.max(last[1], span[1]);
      else merged.push(span);
    }
    return merged;
  }

  private undecidedFrom(text: string): number {
    let from = credentialSoFarAt(text);
    for (const form of this.forms) {
      let at = text.indexOf(form[0]!, Math.max(0, text.length - form.length + 1));
      while (at >= 0 && at < from && !form.startsWith(text.slice(at))) at = text.indexOf(form[0]!, at + 1);
      if (at >= 0) from = Math.min(from, at);
    }
    // A backslash decides how the letter after it is read.
    return text[from - 1] === '\\' ? from - 1 : from;
  }
}

function replaceSpans(text: string, spans: Span[]): string {
  let result = '';
  let at = 0;
  for (const [start, end] of spans) {
    result += text.slice(at, start) + MASK;
    at = end;
  }
  return result + text.slice(at);
}
