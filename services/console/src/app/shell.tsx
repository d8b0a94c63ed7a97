import { Outlet, useRouter, type ErrorComponentProps } from '@tanstack/react-router';
import { WifiOffIcon } from 'lucide-react';
import { useEffect, useEffectEvent, type ReactNode } from 'react';
import {
  followWorkspace,
  isCutOff,
  isPassing,
  isReachable,
  queryClient,
  rememberWorkspace,
  repeatInterrupted,
  useWorkspace,
} from '../api';
import { drawer, DrawerButton, Failed, OpenDialogs, Overlay } from '../kit';
import { useShortcuts } from './shortcuts';
import { Sidebar } from './sidebar';
import { t } from './text';

function useOnceReachable(action: () => unknown): void {
  const isBack = isReachable.useValue();
  const onChange = useEffectEvent(() => isBack && action());
  useEffect(() => void onChange(), [isBack]);
}

function OfflineBanner() {
  const [isOnline, hasEnded] = [isReachable.useValue(), isCutOff.useValue()];
  useOnceReachable(repeatInterrupted);
  if (isOnline && !hasEnded) return null;
  return (
    <p role="status" className="flex items-center justify-center gap-2 border-b bg-warning/8 px-4 py-1.5 text-warning">
      <WifiOffIcon />
      {hasEnded ? t.cutOff : t.offline}
    </p>
  );
}

export function Shell() {
  const { slug } = useWorkspace();
  const isDrawerOpen = drawer.useValue();
  useEffect(() => rememberWorkspace(slug), [slug]);
  useEffect(followWorkspace, []);
  useShortcuts();
  return (
    <div className="flex h-dvh overflow-hidden">
      <button
        type="button"
        onClick={() => document.querySelector('main')?.focus()}
        className="floating fixed top-2 left-2 px-3 py-2 not-focus:sr-only"
      >
        {t.skip}
      </button>
      <div className="w-56 shrink-0 max-md:hidden">
        <Sidebar />
      </div>
      {isDrawerOpen && (
        <Overlay
          title={t.main}
          onClose={() => drawer.set(false)}
          className="inset-y-0 left-0 z-50 w-64 bg-canvas shadow-float"
        >
          <Sidebar />
        </Overlay>
      )}
      <main
        tabIndex={-1}
        className="flex min-w-0 flex-1 flex-col overflow-hidden bg-surface outline-none md:my-2 md:mr-2 md:rounded-lg md:border md:shadow-xs"
      >
        <OfflineBanner />
        <Outlet />
      </main>
      <OpenDialogs />
    </div>
  );
}

/** In place of a page, where a phone still needs its way to the menu. */
export function Problem({ children }: { children: ReactNode }) {
  return (
    <>
      <div className="px-4 py-2 md:hidden">
        <DrawerButton />
      </div>
      {children}
    </>
  );
}

export function RouteError({ error, reset }: ErrorComponentProps) {
  const router = useRouter();
  const retry = async () => {
    await queryClient.resetQueries({ predicate: ({ state }) => state.status === 'error' });
    await router.invalidate();
    reset();
  };
  useOnceReachable(() => isPassing(error as Error) && retry());
  return (
    <Problem>
      <Failed error={error as Error} retry={() => void retry()} />
    </Problem>
  );
}
