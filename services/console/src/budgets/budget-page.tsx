import type { ModelPrice } from '@retinue/contracts';
import { PlusIcon, XIcon } from 'lucide-react';
import { api, can, read, useData, useWorkspace } from '../api';
import { Button, Column, EditForm, Field, IconButton, Input, NumberInput, Section, useEdits, type Bound } from '../kit';
import { asNumbers, asTyped } from './amounts';
import { LimitFields, MONTHLY_LIMITS, ThisMonth } from './limits';
import { t } from './text';

const RATES = ['input', 'output', 'cache_read', 'cache_write'] as const;
type TypedPrice = Record<keyof ModelPrice, string>;

function PricesField({ value: prices, onChange }: Bound<TypedPrice[]>) {
  return (
    <Field group label={t.prices} name="prices" hint={t.pricesHint}>
      {prices.map((price, index) => {
        const bind = (name: keyof TypedPrice): Bound<string> => ({
          value: price[name],
          onChange: (typed) => onChange(prices.with(index, { ...price, [name]: typed })),
        });
        return (
          <div key={index} className="grid grid-cols-2 items-end gap-2 rounded-lg border p-3 sm:grid-cols-4">
            <div className="col-span-full grid grid-cols-[1fr_auto] items-end gap-2">
              <Field label={t.model}>
                <Input mono required {...bind('model')} />
              </Field>
              <IconButton icon={XIcon} label={t.removePrice} onClick={() => onChange(prices.toSpliced(index, 1))} />
            </div>
            {RATES.map((rate) => (
              <Field key={rate} label={t[rate]}>
                <NumberInput
                  kind="dollars"
                  {...(rate.startsWith('cache') ? { placeholder: price.input } : { required: true })}
                  {...bind(rate)}
                />
              </Field>
            ))}
          </div>
        );
      })}
      <Button
        icon={PlusIcon}
        className="self-start"
        onClick={() => onChange([...prices, { model: '', ...asTyped(RATES, {}) }])}
      >
        {t.addPrice}
      </Button>
    </Field>
  );
}

export function BudgetPage() {
  const { budget, spent, prices } = useData(read('getWorkspaceBudget', {}));
  const mayChange = can(useWorkspace(), 'administer');
  const edits = useEdits({
    ...asTyped(MONTHLY_LIMITS, budget),
    prices: prices.map((price) => ({ model: price.model, ...asTyped(RATES, price) })),
  });
  const save = (changes: typeof edits.changes) =>
    api.updateWorkspaceBudget({
      budget: asNumbers(MONTHLY_LIMITS, edits.values),
      prices: changes.prices?.map((price) => ({ model: price.model, ...asNumbers(RATES, price) }) as ModelPrice),
    });
  return (
    <Column>
      <Section title={t.budget} hint={t.workspaceHint}>
        <ThisMonth spent={spent} budget={budget} />
        <EditForm edits={edits} save={save} refusal={!mayChange && t.adminsOnly}>
          <LimitFields names={MONTHLY_LIMITS} bind={edits.bind} />
          <PricesField {...edits.bind('prices')} />
        </EditForm>
      </Section>
    </Column>
  );
}
