import type { DailyRuns, RunStatistics } from '@retinue/contracts';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { clsx } from 'clsx';
import { useState } from 'react';
import { read } from '../api';
import { Awaiting, formatCount, locale, Section, Segmented, words } from '../kit';
import { AgentName } from '../people/names';
import { t } from './text';

export type Period = '7' | '30' | '90';
type Measure = 'runs' | 'failures' | 'tokens';

const SERIES = ['bg-series-1', 'bg-series-2', 'bg-series-3', 'bg-series-4', 'bg-series-5'];
const dayFormat = new Intl.DateTimeFormat(locale, { month: 'short', day: 'numeric', timeZone: 'UTC' });
const formatDay = (date: string): string => dayFormat.format(new Date(date));

const sum = (rows: DailyRuns[], measure: Measure): number => rows.reduce((total, row) => total + row[measure], 0);
const colourOf = ({ agent_ids }: RunStatistics, agentId: string | null): string =>
  SERIES[agent_ids.indexOf(agentId!)] ?? 'bg-series-rest';

function BarChart({ label, measure, statistics }: { label: string; measure: Measure; statistics: RunStatistics }) {
  const { dates, items } = statistics;
  const [pointed, setPointed] = useState<string>();
  const days = dates.map((date) => ({ date, rows: items.filter((row) => row.date === date) }));
  const highest = Math.max(4, ...days.map(({ rows }) => sum(rows, measure)));
  const shown = days.find(({ date }) => date === pointed)?.rows ?? items;
  return (
    <figure className="min-w-0 rounded-lg border p-4">
      <figcaption>
        <span className="flex justify-between text-muted">
          {label}
          <span>{pointed && formatDay(pointed)}</span>
        </span>
        <span className="text-2xl font-semibold tabular-nums">{formatCount(sum(shown, measure))}</span>
      </figcaption>
      <p aria-hidden className="text-right text-xs text-muted">
        {formatCount(highest)}
      </p>
      <div
        role="img"
        aria-label={
          days
            .filter(({ rows }) => rows.length > 0)
            .map(({ date, rows }) => `${formatDay(date)}: ${sum(rows, measure)}`)
            .join(', ') || words.none
        }
        className="flex h-24 border-y [border-top-style:dashed]"
        onPointerLeave={() => setPointed(undefined)}
      >
        {days.map(({ date, rows }) => (
          <div
            key={date}
            onPointerEnter={() => setPointed(date)}
            className="flex flex-1 flex-col-reverse items-center hover:bg-hover"
          >
            {rows.map((row) => (
              <span
                key={row.agent_id}
                className={clsx('w-3/4', colourOf(statistics, row.agent_id))}
                style={{ height: `${(100 * row[measure]) / highest}%` }}
              />
            ))}
          </div>
        ))}
      </div>
      <p aria-hidden className="mt-1.5 flex justify-between text-xs text-muted">
        <span>{formatDay(dates[0]!)}</span>
        <span>{formatDay(dates.at(-1)!)}</span>
      </p>
    </figure>
  );
}

function Legend({ statistics }: { statistics: RunStatistics }) {
  const hasRest = statistics.items.some(({ agent_id }) => agent_id === null);
  return (
    <ul className="flex flex-wrap gap-x-5 gap-y-2 text-muted">
      {[...statistics.agent_ids, ...(hasRest ? [null] : [])].map((id) => (
        <li key={id} className="flex max-w-56 items-center gap-1.5">
          <span className={clsx('size-2 shrink-0 rounded-xs', colourOf(statistics, id))} />
          {id ? <AgentName id={id} linked /> : t.others}
        </li>
      ))}
    </ul>
  );
}

export function RunCharts({
  agent_id,
  period = '30',
  onPeriod,
}: {
  agent_id?: string;
  period?: Period;
  onPeriod: (period: Period) => void;
}) {
  const utc_offset_minutes = -new Date().getTimezoneOffset();
  const query = useQuery({
    ...read('getRunStatistics', { agent_id, days: Number(period), utc_offset_minutes }),
    placeholderData: keepPreviousData,
  });
  const statistics = query.data;
  const periods = (['7', '30', '90'] as const).map((value) => ({ value, label: t.days(value) }));
  return (
    <Section
      title={t.activity}
      actions={<Segmented label={t.period} value={period} onChange={onPeriod} choices={periods} />}
    >
      {statistics ? (
        <>
          <div className="grid gap-3 sm:grid-cols-3">
            <BarChart label={words.runs} measure="runs" statistics={statistics} />
            <BarChart label={t.failures} measure="failures" statistics={statistics} />
            <BarChart label={t.tokens} measure="tokens" statistics={statistics} />
          </div>
          {!agent_id && <Legend statistics={statistics} />}
        </>
      ) : (
        <Awaiting query={query} rows={5} />
      )}
    </Section>
  );
}
