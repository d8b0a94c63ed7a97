/** Which of a run's requests get the owner's credential, and how its reply is kept from giving that back. */
import type { IncomingHttpHeaders, IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { MASK, printedForms } from '@retinue/secrets';
import { forward, replyTo } from '../../network/forward.js';
import type { Reach, Trust } from '../../network/reach.js';
import { STAND_IN_TOKEN, type Credential, type Mirror } from './mirror.js';

/** No other header goes with the credential, since some turn a read into a write or move it to another path. */
const REQUEST_HEADERS = /^(accept|user-agent|cache-control|if-(none-match|modified-since)|cargo-protocol|npm-command)$/;
const BODY_HEADERS = /^content-(type|length|encoding)$/;
const REPLY_HEADERS =
  /^(content-(type|disposition|range)|accept-ranges|cache-control|etag|last-modified|location|retry-after|www-authenticate|vary|x-checksum-\w+)$/;

const ARCHIVE_PATH = /\.(tgz|gz|bz2|xz|zip|whl|jar|crate)$/;
const ARCHIVE_TYPE = /^(application|binary)\/(octet-stream|(x-)?(gzip|zip|tar|compressed)|java-archive)\b/;

/** npm asks for advisories by POST. */
const AUDIT = /^-\/npm\/v1\/security\/(advisories\/bulk|audits(\/quick)?)$/;
/** Of a registry's own endpoints, only these are about packages. The others are about the owner's account. */
const ABOUT_PACKAGES = /^-\/(ping$|v1\/search$|package\/.+\/dist-tags$|npm\/v1\/(keys$|attestations\/))/;
/** Artifactory answers these with the caller's credentials. */
const HANDS_OUT_CREDENTIALS = /\/api\/(npm\/([^/]+\/)?auth(\/[^/]+)?\/?$|security\/)/i;

/** A shorter secret may well be a word, which would be struck out of every package's description. */
const DISTINCTIVE_LENGTH = 12;

/** The path as a lenient server would read it, unless such a server could take it to lead elsewhere. */
function plainPath({ pathname }: URL): string | undefined {
  const path = pathname.replaceAll(/%([\da-f]{2})/gi, (_, hex: string) =>
    String.fromCharCode(Number.parseInt(hex, 16)),
  );
  return /[%\\;]|\/\/|\/\.\.?(\/|$)/.test(path) ? undefined : path;
}

/** The mirror whose credential this request may have. The one with the longest path wins. */
export function mirrorToSign(mirrors: Mirror[], method: string, url: URL): Mirror | undefined {
  const path = plainPath(url);
  if (!path || HANDS_OUT_CREDENTIALS.test(path) || /method/i.test([...url.searchParams.keys()].join()))
    return undefined;
  const [found] = mirrors
    .filter(({ scope, credential }) => credential && scope.origin === url.origin)
    .map((mirror) => ({ mirror, base: plainPath(mirror.scope) }))
    .filter(({ base }) => base && path.startsWith(base))
    .toSorted((a, b) => b.base!.length - a.base!.length);
  if (!found) return undefined;
  const rest = path.slice(found.base!.length);
  // A credential may be for a whole host, with the registry further down.
  const endpoint =
    /(?:^|\/)(-\/(?:npm|user|whoami|org|team|v1|package)\b(?!.*\.tgz$).*)$/i.exec(rest)?.[1] ??
    (rest.startsWith('-/') ? rest : '');
  const isRead =
    method === 'POST' ? AUDIT.test(rest) : /^(GET|HEAD)$/.test(method) && (!endpoint || ABOUT_PACKAGES.test(endpoint));
  return isRead ? found.mirror : undefined;
}

/** Strikes some strings out of a stream of bytes, wherever its chunks end. */
export function strikingOut(forms: string[]): (chunks: AsyncIterable<Buffer>) => AsyncGenerator<Buffer> {
  const longest = Math.max(...forms.map(({ length }) => length));
  return async function* (chunks) {
    let held = '';
    for await (const chunk of chunks) {
      const text = struck(held + chunk.toString('latin1'), forms);
      const cut = Math.max(0, text.length - longest + 1);
      held = text.slice(cut);
      if (cut > 0) yield Buffer.from(text.slice(0, cut), 'latin1');
    }
    if (held) yield Buffer.from(held, 'latin1');
  };
}

const struck = (text: string, forms: string[]): string =>
  forms.reduce((rest, form) => rest.replaceAll(form, MASK), text);

/** The ways in which a reply may spell the credential, as its bytes. */
function formsOf({ authorization, secret }: Credential, isAnyLength: boolean): string[] {
  const encoded = /^Basic (.+)/.exec(authorization)?.[1];
  const whole = encoded ? [encoded, Buffer.from(encoded, 'base64').toString()] : [authorization];
  const inAddress = `:${secret}@`;
  return [...whole, inAddress, ...(isAnyLength || secret.length >= DISTINCTIVE_LENGTH ? [secret] : [])]
    .flatMap((text) => (text === inAddress ? [text, `:${encodeURIComponent(secret)}@`] : printedForms(text)))
    .map((form) => Buffer.from(form).toString('latin1'))
    .toSorted((a, b) => b.length - a.length);
}

const picked = (headers: IncomingHttpHeaders, names: RegExp): Record<string, string> =>
  Object.fromEntries(
    Object.entries(headers).flatMap(([name, value]) => (names.test(name) ? [[name, String(value)]] : [])),
  );

function signedHeaders(
  { method, headers }: IncomingMessage,
  url: URL,
  { authorization }: Credential,
): OutgoingHttpHeaders {
  return {
    ...picked(headers, REQUEST_HEADERS),
    ...(method === 'POST' && picked(headers, BODY_HEADERS)),
    // A reply in pieces could not be searched.
    ...(ARCHIVE_PATH.test(url.pathname) && picked(headers, /^range$/)),
    'accept-encoding':
      /gzip/.test(headers['accept-encoding'] ?? '') && !ARCHIVE_PATH.test(url.pathname) ? 'gzip' : 'identity',
    authorization,
  };
}

async function returnWithout(
  credential: Credential,
  method: string,
  reply: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const status = reply.statusCode!;
  const isSuccess = status < 300;
  const forms = formsOf(credential, !isSuccess);
  const headers = picked(reply.headers, REPLY_HEADERS);
  if (headers.location) headers.location = headers.location.replace(/^((?:https?:)?\/\/)[^/]*@/i, '$1');
  for (const [name, value] of Object.entries(headers)) headers[name] = struck(value, forms);

  const isArchive = isSuccess && ARCHIVE_TYPE.test(headers['content-type'] ?? '');
  if (isArchive || method === 'HEAD' || status === 204 || status === 304)
    return pipeline(reply, response.writeHead(status, { ...picked(reply.headers, BODY_HEADERS), ...headers }));
  const encoding = reply.headers['content-encoding'] ?? 'identity';
  if (encoding !== 'gzip' && encoding !== 'identity') {
    reply.destroy();
    throw new Error('The mirror answered in an encoding that was not asked for.');
  }
  response.writeHead(status, headers);
  await (encoding === 'gzip'
    ? pipeline(reply, createGunzip(), strikingOut(forms), response)
    : pipeline(reply, strikingOut(forms), response));
}

interface Passage {
  reach: Reach;
  mirrors: Mirror[];
  tls: Trust;
}

/** Passes a request on to a mirror. One that carries a credential of its own goes as it is. */
export async function passToMirror(
  { reach, mirrors, tls }: Passage,
  request: IncomingMessage,
  response: ServerResponse,
  url: URL,
): Promise<void> {
  const method = request.method!;
  if (request.headers.authorization === STAND_IN_TOKEN) delete request.headers.authorization;
  const credential = request.headers.authorization ? undefined : mirrorToSign(mirrors, method, url)?.credential;
  if (!credential) return forward(reach, request, response, url, undefined, tls);

  const outgoing = await reach.request(url, method, signedHeaders(request, url, credential), tls);
  const reply = await replyTo(outgoing, method === 'POST' ? request : undefined, response);
  await returnWithout(credential, method, reply, response);
}
