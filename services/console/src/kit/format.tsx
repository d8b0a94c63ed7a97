import { clsx } from 'clsx';
import { useEffect, useState } from 'react';
import { locale } from './preferences';
import { t } from './text';

const relative = new Intl.RelativeTimeFormat(locale, { style: 'narrow' });
const day = new Intl.DateTimeFormat(locale, { dateStyle: 'medium' });
const moment = new Intl.DateTimeFormat(locale, { dateStyle: 'medium', timeStyle: 'medium' });
const compact = new Intl.NumberFormat(locale, { notation: 'compact', maximumFractionDigits: 1 });
const unit = (name: string) => new Intl.NumberFormat(locale, { style: 'unit', unit: name, unitDisplay: 'narrow' });
const [hours, minutes, seconds, milliseconds] = [unit('hour'), unit('minute'), unit('second'), unit('millisecond')];

export const formatCount = (count: number): string => compact.format(count);
export const formatMoment = (time: string): string => moment.format(new Date(time));

export function formatDuration(ms: number): string {
  if (ms < 1_000) return milliseconds.format(Math.max(0, Math.round(ms)));
  if (ms < 10_000) return seconds.format(Math.round(ms / 100) / 10);
  const total = Math.round(ms / 1_000);
  if (total < 60) return seconds.format(total);
  if (total < 3_600) return `${minutes.format(Math.floor(total / 60))} ${seconds.format(total % 60)}`;
  return `${hours.format(Math.floor(total / 3_600))} ${minutes.format(Math.floor(total / 60) % 60)}`;
}

function fromNow(time: string, now: number): string {
  const inMinutes = Math.trunc((Date.parse(time) - now) / 60_000);
  const size = Math.abs(inMinutes);
  if (size < 1) return t.justNow;
  if (size < 60) return relative.format(inMinutes, 'minute');
  if (size < 24 * 60) return relative.format(Math.round(inMinutes / 60), 'hour');
  return size < 14 * 24 * 60 ? relative.format(Math.round(inMinutes / (24 * 60)), 'day') : day.format(new Date(time));
}

/** The time, drawn again this often. With null it stands still. */
export function useNow(everyMs: number | null): number {
  const [, tick] = useState(0);
  useEffect(() => {
    if (everyMs === null) return undefined;
    const timer = setInterval(() => tick((count) => count + 1), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return Date.now();
}

export function Ago({ time, className }: { time: string; className?: string }) {
  return (
    <time dateTime={time} title={formatMoment(time)} className={clsx('whitespace-nowrap text-muted', className)}>
      {fromNow(time, useNow(30_000))}
    </time>
  );
}
