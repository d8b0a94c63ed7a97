import { QueryClientProvider } from '@tanstack/react-query';
import { lazy, StrictMode, Suspense, type ComponentType } from 'react';
import { createRoot } from 'react-dom/client';
import { queryClient, workspaceSlug } from './api';
import { WorkspaceApp } from './app/app';
import { currentTheme, language, Toasts } from './kit';

const ENTRANCES: Record<string, ComponentType> = {
  '/sign-in': lazy(async () => ({ default: (await import('./entrance/links')).SignInLinkPage })),
  '/join': lazy(async () => ({ default: (await import('./entrance/links')).JoinPage })),
  '/cli': lazy(async () => ({ default: (await import('./entrance/links')).ApprovalPage })),
  '/new': lazy(async () => ({ default: (await import('./entrance/workspaces')).NewWorkspacePage })),
};
const Start = lazy(async () => ({ default: (await import('./entrance/workspaces')).StartPage }));
const Screen = workspaceSlug ? WorkspaceApp : (ENTRANCES[location.pathname] ?? Start);

document.documentElement.lang = language === 'zh' ? 'zh-Hans' : language;
document.documentElement.dataset.theme = currentTheme();
// A link that differs only in its code does not load the page again by itself.
if (!workspaceSlug) addEventListener('hashchange', () => location.reload());

createRoot(document.querySelector('#root')!).render(
  <StrictMode>
    <QueryClientProvider client={queryClient}>
      <Suspense>
        <Screen />
      </Suspense>
      <Toasts />
    </QueryClientProvider>
  </StrictMode>,
);
