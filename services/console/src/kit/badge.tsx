import { clsx } from 'clsx';
import { CheckIcon, CircleAlertIcon, CircleCheckIcon, ClockIcon, InfoIcon, TriangleAlertIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { words } from './words';

const TONES = {
  neutral: 'text-muted',
  accent: 'text-accent',
  success: 'text-success',
  warning: 'text-warning',
  danger: 'text-danger',
};
export type Tone = keyof typeof TONES;

export const toneClass = (tone: Tone): string => TONES[tone];

export function Badge({ tone = 'neutral', children }: { tone?: Tone; children: ReactNode }) {
  return (
    <span
      className={clsx(
        'inline-flex h-5 shrink-0 items-center gap-1 rounded-full bg-current/8 px-2 text-xs font-medium whitespace-nowrap',
        TONES[tone],
      )}
    >
      {children}
    </span>
  );
}

export function StatusDot({ tone, children }: { tone: Tone; children: ReactNode }) {
  return (
    <span className="inline-flex shrink-0 items-center gap-1.5 whitespace-nowrap text-muted">
      <span
        className={clsx(
          'size-2 rounded-full',
          tone === 'neutral' ? 'border border-current' : 'bg-current',
          TONES[tone],
        )}
      />
      {children}
    </span>
  );
}

export function Notice({ tone = 'neutral', children }: { tone?: Tone; children: ReactNode }) {
  const Icon = {
    neutral: InfoIcon,
    accent: ClockIcon,
    success: CircleCheckIcon,
    warning: TriangleAlertIcon,
    danger: CircleAlertIcon,
  }[tone];
  return (
    <div
      role={tone === 'danger' ? 'alert' : 'status'}
      className={clsx('flex gap-2 rounded-md border border-current/20 bg-current/5 px-3 py-2', TONES[tone])}
    >
      <Icon className="mt-0.5" />
      <div className="min-w-0 flex-1 wrap-anywhere text-ink">{children}</div>
    </div>
  );
}

export function Kbd({ children }: { children: ReactNode }) {
  return <kbd className="rounded border px-1 font-sans text-[0.6875rem]/4 text-muted">{children}</kbd>;
}

export function StepMark({ number, isDone, isCurrent }: { number: number; isDone: boolean; isCurrent: boolean }) {
  return (
    <span
      className={clsx(
        'grid size-5 shrink-0 place-items-center rounded-full text-xs font-medium',
        isCurrent ? 'bg-action text-on-action' : isDone ? 'bg-success/15 text-success' : 'bg-hover text-muted',
      )}
    >
      {isDone ? <CheckIcon role="img" aria-label={words.done} className="size-3" /> : number}
    </span>
  );
}
