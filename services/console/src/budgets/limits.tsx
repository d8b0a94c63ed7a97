import type { AgentBudget, MonthlyBudget, Spent } from '@retinue/contracts';
import { clsx } from 'clsx';
import { Field, Notice, NumberInput, type Bound } from '../kit';
import { formatAmount, kindOf } from './amounts';
import { t } from './text';

export const MONTHLY_LIMITS = ['monthly_tokens', 'monthly_usd'] as const;

export function ThisMonth({ spent, budget }: { spent: Spent; budget: MonthlyBudget }) {
  const gauges = (['tokens', 'usd'] as const).map((unit) => {
    const limit = budget[`monthly_${unit}`];
    return { unit, limit, share: limit ? spent[unit] / limit : 0 };
  });
  return (
    <>
      <dl className="grid gap-4 sm:grid-cols-2">
        {gauges.map(({ unit, limit, share }) => (
          <div key={unit} className="rounded-lg border p-3">
            <dt className="text-muted">{unit === 'usd' ? t.costThisMonth : t.tokensThisMonth}</dt>
            <dd className="font-medium tabular-nums">
              {limit
                ? t.of(formatAmount(unit, spent[unit]), formatAmount(unit, limit))
                : formatAmount(unit, spent[unit])}
              {limit && (
                <div className="mt-2 h-1.5 overflow-hidden rounded-full bg-hover">
                  <div
                    className={clsx('h-full', share >= 1 ? 'bg-danger' : 'bg-series-1')}
                    style={{ width: `${Math.min(1, share) * 100}%` }}
                  />
                </div>
              )}
            </dd>
          </div>
        ))}
      </dl>
      {gauges.some(({ share }) => share >= 1) && <Notice tone="danger">{t.usedUp}</Notice>}
    </>
  );
}

export function LimitFields<Name extends keyof AgentBudget>({
  names,
  bind,
}: {
  names: readonly Name[];
  bind: (name: Name) => Bound<string>;
}) {
  return (
    <Field group label={t.limits} name="budget" hint={t.limitsHint}>
      <div className="grid gap-4 sm:grid-cols-2">
        {names.map((name) => (
          <Field key={name} label={t[name]}>
            <NumberInput kind={kindOf(name)} placeholder={t.noLimit} {...bind(name)} />
          </Field>
        ))}
      </div>
    </Field>
  );
}
