import { NetworkError } from '@retinue/client/transport';
import { kindOf, RetinueError } from '@retinue/contracts/errors';
import {
  CircleAlertIcon,
  LoaderCircleIcon,
  LockIcon,
  RotateCwIcon,
  SearchXIcon,
  WifiOffIcon,
  type LucideIcon,
} from 'lucide-react';
import type { ReactNode } from 'react';
import { Notice } from './badge';
import { Button } from './button';
import { messageOf } from './problems';
import { t } from './text';
import { words } from './words';

export function Empty({
  icon: Icon,
  title,
  hint,
  children,
}: {
  icon: LucideIcon;
  title: string;
  hint?: string;
  children?: ReactNode;
}) {
  return (
    <div className="m-auto flex max-w-sm flex-col items-center px-4 py-14 text-center">
      <span className="mb-4 grid size-11 place-items-center rounded-xl border bg-subtle text-muted">
        <Icon className="size-5" />
      </span>
      <h2 className="text-[0.9375rem] font-semibold">{title}</h2>
      {hint && <p className="mt-1 wrap-anywhere text-muted">{hint}</p>}
      {children && <div className="mt-5 flex flex-wrap justify-center gap-2">{children}</div>}
    </div>
  );
}

export function Loading({ rows = 6 }: { rows?: number }) {
  return (
    <div role="status" aria-busy aria-label={t.loading} className="flex animate-wait flex-col gap-4 p-4">
      {Array.from({ length: rows }, (_, index) => (
        <div key={index} className="h-5 rounded bg-hover" style={{ width: `${85 - ((index * 23) % 45)}%` }} />
      ))}
    </div>
  );
}

export function Missing() {
  return <Empty icon={SearchXIcon} title={t.missing} hint={t.missingHint} />;
}

export function Failed({ error, retry }: { error: Error; retry: () => void }) {
  const status = error instanceof RetinueError ? kindOf(error.code).http : undefined;
  if (status === 404 || status === 400) return <Missing />;
  if (status === 403) return <Empty icon={LockIcon} title={t.notAllowed} hint={messageOf(error)} />;
  return (
    <Empty
      icon={error instanceof NetworkError ? WifiOffIcon : CircleAlertIcon}
      title={t.failed}
      hint={messageOf(error)}
    >
      <Button icon={RotateCwIcon} onClick={retry}>
        {words.retry}
      </Button>
    </Empty>
  );
}

export interface Read {
  error: Error | null;
  refetch: () => unknown;
}

/** Says that a read has failed, where a part of a page would otherwise look empty. */
export function ReadError({ query: { error, refetch } }: { query: Read }) {
  if (!error) return null;
  return (
    <Notice tone="danger">
      <p className="font-medium">{t.failed}</p>
      <p>{messageOf(error)}</p>
      <button type="button" className="link" onClick={() => void refetch()}>
        {words.retry}
      </button>
    </Notice>
  );
}

/** What stands in for a read that has no data yet. */
export function Awaiting({ query, rows }: { query: Read; rows?: number }) {
  return query.error ? <Failed error={query.error} retry={() => void query.refetch()} /> : <Loading rows={rows} />;
}

export function Working({ children = t.working }: { children?: ReactNode }) {
  return (
    <p role="status" className="flex min-w-0 items-center gap-2 py-1 text-muted">
      <LoaderCircleIcon className="animate-spin" />
      <span className="truncate">{children}</span>
    </p>
  );
}
