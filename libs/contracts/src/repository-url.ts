import { RetinueError } from './errors.js';

const SCHEMES = ['https:', 'http:', 'ssh:', 'file:'];
/** `user@host:path`. Git takes a colon before the first slash for this form, and two for a transport helper. */
const SCP_LIKE = /^(?:\w[\w.-]*@)?(?:[a-z0-9][\w.-]*|\[[0-9a-f:]+\]):[^:-]/i;

const refuse = (message: string): never => {
  throw RetinueError.invalid('url', message);
};
const refuseCredentials = (): never =>
  refuse('must hold no credentials. Agents fetch with the git credentials or SSH keys of their machine');

function assertUrl(url: string): void {
  const { protocol, username, password, hostname, pathname, search, hash } = new URL(url);
  if (!SCHEMES.includes(protocol) || !url.startsWith(`${protocol}//`))
    refuse('must start with https://, http://, ssh:// or file://');
  // Over HTTP, a token is often given as the user's name, or in the query.
  if (password || search || hash || (username && protocol !== 'ssh:')) refuseCredentials();
  if ([hostname, username].some((part) => /^(-|%2d)/i.test(part)))
    refuse('must not name a host or user that starts with "-"');
  if (protocol === 'file:' ? hostname : !hostname) refuse('must name a host, or with file:// an absolute path');
  if (pathname.length < 2) refuse("must have the repository's path");
}

/** Git runs programs for some addresses and reads others as options, so only the plain forms pass. */
export function assertRepositoryUrl(url: string): void {
  if (/\p{Cc}|\\/u.test(url)) refuse('must not hold control characters or backslashes');
  if (url.startsWith('/')) return;
  if (/\s/.test(url)) refuse('must not hold spaces');
  if (url.includes('://')) return URL.canParse(url) ? assertUrl(url) : refuse('must be a valid URL');
  if (/^[^/@]*:[^/]*@/.test(url)) refuseCredentials();
  if (!SCP_LIKE.test(url)) refuse('must be an https, ssh or file URL, user@host:path, or an absolute path');
}

/** A remote repository is the same with or without `.git` or a last slash. On a disk, `x` and `x.git` can be two. */
export function canonicalUrl(url: string): string {
  let end = url.length;
  while (end > 1 && url[end - 1] === '/') end -= 1;
  const path = url.slice(0, end);
  return /^(\/|file:)/.test(path) ? path.replace(/^file:\/\//, '') : path.replace(/\.git$/, '');
}
