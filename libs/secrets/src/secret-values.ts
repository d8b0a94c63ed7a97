import { unescape } from 'node:querystring';

const SECRET_WORD = /(key|token|secret|password|passwd|passphrase|credentials?)$/;
/** These tell only as a name's last word: `BASIC_AUTH` is a secret, and `AUTH_MODE` is not. */
const SECRET_LAST_WORD = /^(auth|authorization|cookie|headers|pass|pwd|pin|pat|dsn|sig|signature)$/;

const ORDINARY_WORDS = new Set(
  `true false enabled disabled always never default production development staging testing sandbox preview release
   verbose silent warning critical master develop origin localhost public private internal stable latest nightly
   postgres postgresql sqlite english`.split(/\s+/),
);

const ORDINARY_SHAPES = [
  /^\d{1,7}(ms|s|m|h|d|[kmg]i?b?)?$/i, // a count, duration or size
  /^v?\d{1,4}(\.\d{1,4}){1,3}$/, // a version or an IPv4 address
  /^[a-z]{2}_[A-Z]{2}(\.[\w-]+)?$|^C\.UTF-8$/, // a locale
  /^[a-z]{2}(-[a-z]+){1,2}-\d$/, // a cloud region
  /^(Africa|America|Asia|Australia|Europe|Pacific|Etc)\/[A-Za-z_]+$/, // a time zone
  /^(application|text)\/[a-z+-]+$/, // a media type
];

const wordsOf = (name: string): string[] =>
  name
    .replaceAll(/([a-z])([A-Z])/g, '$1_$2')
    .toLowerCase()
    .split(/[^a-z]+/)
    .filter(Boolean);

function endsInSecret(name: string): boolean {
  const last = wordsOf(name).at(-1) ?? '';
  return SECRET_WORD.test(last) || SECRET_LAST_WORD.test(last);
}

export const isSecretName = (name: string): boolean =>
  endsInSecret(name) || wordsOf(name).some((word) => SECRET_WORD.test(word));

/** Masking `3` or `production` would garble every result and protect nothing. */
function isPlainlyNoSecret(name: string, value: string): boolean {
  if (value.length < 4 || ORDINARY_WORDS.has(value.toLowerCase())) return true;
  return !endsInSecret(name) && (value.length < 6 || ORDINARY_SHAPES.some((shape) => shape.test(value)));
}

/** Returns the password of each URL in a text, as written. It needs no valid host, since a database's URL may list several. */
export const passwordsInUrls = (text: string): string[] =>
  // Digits before a query or a fragment are a port.
  [...text.matchAll(/:\/\/[^/\s:@?#]*:(?!\d+[?#])([^/\s@]+(?:@[^/\s@?#]*)*)@/g)].map(([, password]) => password!);

/** Returns the credentials inside a URL: its password, as written, as sent and as meant, and query values with a telling name. */
export function secretsInUrl(value: string): string[] {
  if (!/^\s*[a-z][a-z\d+.-]*:/i.test(value)) return [];
  const passwords = [...passwordsInUrls(value), URL.parse(value)?.password ?? ''];
  const query = new URLSearchParams(/^[^?#]*\?([^#]*)/.exec(value.trim())?.[1]);
  const inQuery = [...query].filter(([name]) => isSecretName(name)).map(([, secret]) => secret);
  return [...new Set([...passwords, ...passwords.map((password) => unescape(password)), ...inQuery])].filter(
    (secret) => !isPlainlyNoSecret('password', secret),
  );
}

/** The values to mask for these variables or headers, with the parts that a tool may print on their own. */
export function secretsIn(named: Record<string, string>): string[] {
  return Object.entries(named).flatMap(([name, raw]) => {
    const value = raw.trim();
    if (isPlainlyNoSecret(name, value)) return [];
    const withScheme = /authorization$/i.test(name) ? /^[\w-]+ +(\S{4,})$/ : /^(?:Bearer|Basic|Token) +(\S{4,})$/i;
    const afterScheme = withScheme.exec(value)?.slice(1) ?? [];
    const longLines = value.includes('\n')
      ? value
          .split('\n')
          .map((line) => line.trim())
          .filter((line) => line.length >= 20)
      : [];
    return [value, ...afterScheme, ...secretsInUrl(value), ...longLines];
  });
}
