export const DEFAULT_PORT = 7420;
export const DEFAULT_SERVER_URL = `http://127.0.0.1:${DEFAULT_PORT}`;

export const signInLink = (serverUrl: string, code: string): string => `${serverUrl}/sign-in#${code}`;
export const inviteLink = (serverUrl: string, code: string): string => `${serverUrl}/join#${code}`;
