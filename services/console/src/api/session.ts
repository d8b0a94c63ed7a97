import { createClient } from '@retinue/client/client';
import { fetchTransport } from '@retinue/client/fetch-transport';
import type { SignedIn } from '@retinue/contracts';
import { createStore } from '../store';
import { actOnce } from './act-once';

/** The page's half of the session's token. The other half is a cookie that no script can read. */
const SESSION_KEY = 'session';
const LAST_WORKSPACE_KEY = 'workspace';

/** Fixed while the page is open: changing workspace loads the page again, so nothing read in one shows in another. */
export const workspaceSlug = /^\/w\/([^/]+)/.exec(location.pathname)?.[1];
export const workspacePath = (slug: string): string => `/w/${slug}`;

const token = localStorage.getItem(SESSION_KEY) ?? undefined;
export const hasSession = token !== undefined;

/** Whether the last request got through. A stream reconnects by itself, and would not say. */
export const isReachable = createStore(true);

const transport: typeof fetchTransport = async (request) => {
  try {
    const response = await fetchTransport(request);
    isReachable.set(response.status < 502);
    return response;
  } catch (error) {
    if (!request.signal?.aborted) isReachable.set(false);
    throw error;
  }
};

// The page came from this server, so a choice of plain HTTP has been made already.
export const api = createClient({ serverUrl: location.origin, transport, token, workspaceId: workspaceSlug, allowInsecureHttp: true, keyKeeper: actOnce });

export const keepSession = (signedIn: SignedIn): void => localStorage.setItem(SESSION_KEY, signedIn.token);

export async function endSession(): Promise<void> {
  await api.signOut();
  localStorage.removeItem(SESSION_KEY);
  location.assign('/');
}

export const lastWorkspace = (): string | null => localStorage.getItem(LAST_WORKSPACE_KEY);
export const rememberWorkspace = (slug: string): void => localStorage.setItem(LAST_WORKSPACE_KEY, slug);

/** A page stays open past its session when the person declines to leave unsaved text. */
export const isCutOff = createStore(false);

export function startOver(): void {
  isCutOff.set(true);
  location.reload();
}

/** Signing in or out in another tab replaces the cookie that this one's half belongs to. */
addEventListener('storage', ({ key }) => key === SESSION_KEY && startOver());
