export const DEFAULT_PORT = 7420;
export const DEFAULT_SERVER_URL = `http://127.0.0.1:${DEFAULT_PORT}`;

export const signInLink = (serverUrl: string, code: string): string => `${serverUrl}/sign-in#${code}`;
export const approvalLink = (serverUrl: string, challenge: string): string => `${serverUrl}/cli#${challenge}`;
/** What the terminal and the browser both show, for the person to compare. */
export const confirmationCode = (challenge: string): string =>
  `${challenge.slice(0, 4)}-${challenge.slice(4, 8)}`.toUpperCase();
export const inviteLink = (serverUrl: string, code: string): string => `${serverUrl}/join#${code}`;
/** Where the OpenID Connect provider sends the browser back to. */
export const PROVIDER_CALLBACK_PATH = '/sign-in/callback';

/** Where a service's sign-in sends the browser back to. */
export const OAUTH_RETURN_PATH = '/integrations/return';
/** Where a service reads Retinue's client ID metadata document. */
export const OAUTH_CLIENT_PATH = '/integrations/client.json';
