import { hasCode } from '@retinue/contracts/errors';
import { useQuery } from '@tanstack/react-query';
import { createRouter, RouterProvider } from '@tanstack/react-router';
import { useEffect } from 'react';
import { hasSession, queryClient, workspacePath, workspaceQuery, workspaceSlug } from '../api';
import { NoSuchWorkspace, SignedInOnly } from '../entrance/sign-in';
import { Awaiting, Loading, loadPopups, Missing } from '../kit';
import { routeTree } from './routes';
import { Problem, RouteError } from './shell';

const router = createRouter({
  routeTree,
  basepath: workspacePath(workspaceSlug ?? ''),
  // Plain text both ways: by default a search for 404 would come back as a number.
  parseSearch: (search) => Object.fromEntries(new URLSearchParams(search)),
  stringifySearch: (search: Record<string, string | undefined>) => {
    const text = new URLSearchParams(
      Object.entries(search).filter((entry): entry is [string, string] => Boolean(entry[1])),
    ).toString();
    return text && `?${text}`;
  },
  defaultPreload: 'intent',
  defaultPreloadDelay: 20,
  defaultPreloadStaleTime: 0,
  defaultPendingMs: 120,
  defaultPendingMinMs: 0,
  defaultPendingComponent: Loading,
  defaultErrorComponent: RouteError,
  defaultNotFoundComponent: () => (
    <Problem>
      <Missing />
    </Problem>
  ),
  // What was typed on one agent's page must not show on the next.
  defaultRemountDeps: ({ params }) => params,
});

declare module '@tanstack/react-router' {
  interface Register {
    router: typeof router;
  }
}

/** Once the first page is up, so that no later one waits for its code. */
function fetchOtherPages(): void {
  loadPopups().catch(() => undefined);
  for (const route of Object.values(router.routesByPath)) router.loadRouteChunk(route)?.catch(() => undefined);
}

export const loadWorkspace = (): Promise<unknown> =>
  Promise.all([queryClient.prefetchQuery(workspaceQuery), router.load()]);

export function WorkspaceApp() {
  const workspace = useQuery({ ...workspaceQuery, enabled: hasSession });
  const isOpen = workspace.data !== undefined;
  useEffect(() => {
    if (!isOpen) return undefined;
    const timer = setTimeout(fetchOtherPages, 3_000);
    return () => clearTimeout(timer);
  }, [isOpen]);
  return (
    <SignedInOnly>
      {isOpen && <RouterProvider router={router} />}
      {!isOpen &&
        workspace.error &&
        (hasCode(workspace.error, 'workspace_not_found') ? <NoSuchWorkspace /> : <Awaiting query={workspace} />)}
    </SignedInOnly>
  );
}
