/** Credentials that are recognisable by their form. Each has its own alphabet, so that identifiers and paths are spared. */
const FORMS: [prefixes: string[], body: string][] = [
  [['sk-'], '(?=[\\w-]{0,200}[A-Z0-9][A-Za-z0-9_]{8})[\\w-]{24,}'],
  [['sk_live_', 'rk_live_', 'ghp_', 'gho_', 'ghu_', 'ghs_', 'ghr_'], '[A-Za-z0-9]{24,}'],
  [['github_pat_', 'glpat-', 'xoxb-', 'xoxp-', 'xoxa-', 'xapp-'], '(?=[\\w-]{0,200}\\d)[\\w-]{20,}'],
  [['rtp_', 'rts_', 'rtr_', 'rtl_', 'rtj_'], '[\\w-]{43,}'],
  [['AKIA', 'ASIA'], '[A-Z0-9]{16}\\b'],
  [['AIza'], '[\\w-]{35,}'],
  [['npm_', 'hf_'], '[A-Za-z0-9]{34,}'],
  [['eyJ'], '[\\w-]{10,2000}\\.eyJ[\\w-]{10,}\\.[\\w-]{20,}'],
];

const PREFIXES = FORMS.flatMap(([prefixes]) => prefixes);
/** Not inside a word, unless that letter ends an escape such as `\n`. */
const WORD_START = '(?<!(?<!\\\\)[A-Za-z0-9])';

const KEY_START = '-----BEGIN ';
const KEY_HEADER = `${KEY_START}[A-Z ]{0,20}PRIVATE KEY-----`;
const KEY_FOOTER = '-----END [A-Z ]{0,20}PRIVATE KEY-----';
const KEY_LINE = '[A-Za-z0-9+/=]{40}';
const MAX_KEY_LENGTH = 16_384;
/** Room for a line break, a line number, or the headers of an encrypted key. */
const BEFORE_KEY_LINE = 150;
const HAS_KEY_BODY = `(?=[^]{0,${BEFORE_KEY_LINE}}?${KEY_LINE})`;

/** A private key's header counts only with a key after it: people also just write about one. */
export const CREDENTIAL = new RegExp(
  `${WORD_START}(?:${FORMS.map(([prefixes, body]) => `(?:${prefixes.join('|')})${body}`).join('|')})` +
    `|${KEY_HEADER}${HAS_KEY_BODY}(?:[^]{0,${MAX_KEY_LENGTH}}?${KEY_FOOTER}|(?:[^]{0,${BEFORE_KEY_LINE}}?${KEY_LINE}[A-Za-z0-9+/=]*)+)`,
  'g',
);

const properPrefixes = (text: string): string[] =>
  Array.from({ length: text.length - 1 }, (_, index) => text.slice(0, index + 1));

const SO_FAR = new RegExp(
  `${WORD_START}(?:(?:${PREFIXES.join('|')})[\\w.-]{0,4096}|${[...new Set(PREFIXES.flatMap(properPrefixes))].join('|')})$` +
    `|(?:${KEY_START}[A-Z ]{0,40}-{0,4}|${properPrefixes(KEY_START).join('|')})$`,
);
const OPEN_KEY = new RegExp(`^${KEY_HEADER}(?![^]*${KEY_FOOTER})(?:${HAS_KEY_BODY}|[^]{0,${BEFORE_KEY_LINE + 40}}$)`);

/** Where the end of the text begins that more characters could still make a credential of. */
export function credentialSoFarAt(text: string): number {
  const key = text.lastIndexOf(KEY_START);
  if (key >= 0 && text.length - key <= MAX_KEY_LENGTH && OPEN_KEY.test(text.slice(key))) return key;
  return text.length - (SO_FAR.exec(text.slice(-4_200))?.[0].length ?? 0);
}
