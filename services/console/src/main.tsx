import { NetworkError } from '@retinue/client/transport';
import { RetinueError } from '@retinue/contracts/errors';
import { QueryClientProvider } from '@tanstack/react-query';
import { StrictMode, Suspense, type ComponentType } from 'react';
import { createRoot } from 'react-dom/client';
import { hasSession, meQuery, pause, queryClient, repeats, workspaceSlug, workspacesQuery } from './api';
import { loadWorkspace, WorkspaceApp } from './app/app';
import { currentTheme, language, toast, Toasts, words } from './kit';

const ENTRANCES: Record<string, () => Promise<ComponentType>> = {
  '/sign-in': async () => (await import('./entrance/links')).SignInLinkPage,
  '/sign-in/callback': async () => (await import('./entrance/provider')).ProviderCallbackPage,
  '/join': async () => (await import('./entrance/links')).JoinPage,
  '/cli': async () => (await import('./entrance/links')).ApprovalPage,
  '/new': async () => (await import('./entrance/workspaces')).NewWorkspacePage,
  '/': async () => (await import('./entrance/workspaces')).StartPage,
};

/** A failed request is thrown to the page that explains it, and is no fault of the console's. */
function onCaughtError(error: unknown): void {
  if (!(error instanceof RetinueError || error instanceof NetworkError)) console.error(error);
}

async function start(): Promise<void> {
  // Asked for all at once, and before anything is drawn, so that no read waits for another.
  const reads = hasSession
    ? [queryClient.prefetchQuery(meQuery), queryClient.prefetchQuery(workspacesQuery), workspaceSlug && loadWorkspace()]
    : [];
  const Screen = workspaceSlug ? WorkspaceApp : await (ENTRANCES[location.pathname] ?? ENTRANCES['/']!)();
  await Promise.race([Promise.all(reads.map(async (read) => read)), pause(1_000)]);
  createRoot(document.querySelector('#root')!, { onCaughtError }).render(
    <StrictMode>
      <QueryClientProvider client={queryClient}>
        <Suspense>
          <Screen />
        </Suspense>
        <Toasts />
      </QueryClientProvider>
    </StrictMode>,
  );
}

document.documentElement.lang = language === 'zh' ? 'zh-Hans' : language;
document.documentElement.dataset.theme = currentTheme();
// A link that differs only in its code does not load the page again by itself.
if (!workspaceSlug) addEventListener('hashchange', () => location.reload());
repeats.addEventListener('repeat', () => toast(words.repeated, 'neutral'));
void start();
