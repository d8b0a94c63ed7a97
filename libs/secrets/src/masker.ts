export const MASK = '[masked]';

/** Credentials recognisable by their form: each is a prefix and a run of at least `length` token characters. */
const CREDENTIAL_FORMS: [prefixes: string[], length: number][] = [
  [['sk-', 'sk_live_', 'rk_live_'], 24],
  [['ghp_', 'gho_', 'ghu_', 'ghs_', 'ghr_', 'github_pat_', 'glpat-'], 20],
  [['xoxb-', 'xoxp-', 'xoxa-', 'xapp-'], 20],
  [['rtp_', 'rtr_', 'rtl_', 'rtj_'], 40],
  [['AKIA', 'ASIA'], 16],
  [['AIza'], 35],
  [['npm_', 'hf_'], 34],
  [['eyJ'], 60],
];
const PREFIXES = CREDENTIAL_FORMS.flatMap(([prefixes]) => prefixes);

/** Dots count only between token characters, as in a JWT, so that a sentence keeps its full stop. */
const tokenBody = (length: number): string => `(?=[\\w.-]{${length}})[\\w-]+(?:\\.[\\w-]+){0,4}`;
/** Not inside a word, unless that letter ends an escape such as `\n`. */
const WORD_START = '(?<!(?<!\\\\)[A-Za-z0-9])';
const PRIVATE_KEY_START = '-----BEGIN ';
const CREDENTIAL = new RegExp(
  [
    `${WORD_START}(?:${CREDENTIAL_FORMS.map(([prefixes, length]) => `(?:${prefixes.join('|')})${tokenBody(length)}`).join('|')})`,
    `${PRIVATE_KEY_START}[A-Z ]{0,20}PRIVATE KEY-----[^]{0,16384}?(?:-----END [A-Z ]{0,20}PRIVATE KEY-----|$)`,
  ].join('|'),
  'g',
);
/** The end of a text, where more characters could still make a credential of it. */
const CREDENTIAL_SO_FAR = new RegExp(
  `${WORD_START}(?:(?:${PREFIXES.join('|')})[\\w.-]{0,4096}|${[...new Set(PREFIXES.flatMap(properPrefixes))].join('|')})$` +
    `|(?:${PRIVATE_KEY_START}[A-Z ]{0,40}-{0,4}|${properPrefixes(PRIVATE_KEY_START).join('|')})$`,
);
const CREDENTIAL_WINDOW = 4200;

function properPrefixes(text: string): string[] {
  return Array.from({ length: text.length - 1 }, (_, index) => text.slice(0, index + 1));
}

const jsonEscaped = (text: string): string => JSON.stringify(text).slice(1, -1);

/** The ways in which programs commonly print a value. */
function printedForms(secret: string): string[] {
  const escaped = jsonEscaped(secret);
  return [
    secret,
    escaped,
    jsonEscaped(escaped),
    escaped.replaceAll('/', '\\/'),
    escaped.replaceAll(/[^\0-\x7f]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`),
    secret.replaceAll(/["$`\\]/g, '\\$&'),
    encodeURIComponent(secret.toWellFormed()),
    Buffer.from(secret).toString('base64').replace(/=+$/, ''),
  ];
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

  /** Where secrets lie, in order, with overlapping ones merged. */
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
    const tail = text.slice(-CREDENTIAL_WINDOW);
    let from = text.length - (CREDENTIAL_SO_FAR.exec(tail)?.[0].length ?? 0);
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
