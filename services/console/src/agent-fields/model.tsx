import type { DraftFields, Runtime } from '@retinue/contracts';
import { useMutation, useQuery } from '@tanstack/react-query';
import { RotateCwIcon } from 'lucide-react';
import { useId } from 'react';
import { api, queryClient, read } from '../api';
import {
  Field,
  IconButton,
  Input,
  matching,
  messageOf,
  Picker,
  PickerButton,
  Select,
  toast,
  words,
  type Bound,
  type Pickable,
  type UseChoices,
} from '../kit';
import { settingNames } from './names';
import { t } from './text';

export type ModelChoice = Pick<DraftFields, 'model' | 'thinking_level' | 'service_tier'>;
export const NO_MODEL: ModelChoice = { model: '', thinking_level: '', service_tier: '' };

/** Absent where the tool has none, unless one is set and has to be cleared. */
function LevelField({
  name,
  offered,
  ...bound
}: Bound<string> & { name: 'thinking_level' | 'service_tier'; offered: string[] }) {
  const values = [...new Set([...offered, bound.value])].filter(Boolean);
  if (values.length === 0) return null;
  return (
    <Field label={settingNames[name]} name={name}>
      <Select
        {...bound}
        choices={[{ value: '', label: t.toolDefault }, ...values.map((value) => ({ value, label: value }))]}
      />
    </Field>
  );
}

/** Takes any word, and suggests the levels of the tool's other models. */
function OpenLevelField({ suggested, ...bound }: Bound<string> & { suggested: string[] }) {
  const list = useId();
  return (
    <Field label={settingNames.thinking_level} name="thinking_level" hint={t.levelsUnknown}>
      <Input mono list={list} placeholder={t.toolDefault} {...bound} />
      <datalist id={list}>
        {[...new Set(suggested)].map((level) => (
          <option key={level}>{level}</option>
        ))}
      </datalist>
    </Field>
  );
}

export function ModelFields({
  runtime,
  values,
  set,
}: {
  runtime: Runtime;
  values: ModelChoice;
  set: (patch: Partial<ModelChoice>) => void;
}) {
  const { id: runtime_id, tool_info: tool } = runtime;
  const query = read('listRuntimeModels', { runtime_id });
  const listing = useQuery({ ...query, enabled: !tool.manages_model });
  const { data, isPending } = listing;
  const refresh = useMutation({
    mutationFn: () => api.listRuntimeModels({ runtime_id, refresh: true }),
    onSuccess: (fresh) => queryClient.setQueryData(query.queryKey, fresh),
    onError: (error) => toast(messageOf(error), 'danger'),
  });
  const models = data?.models ?? [];
  const listed = (id: string) => models.find((model) => model.id === id);
  const anyLevel = [...tool.thinking_levels, ...models.flatMap((model) => model.thinking_levels)];
  const levelsOf = (id: string) =>
    listed(id)?.thinking_levels_unknown ? anyLevel : (listed(id)?.thinking_levels ?? anyLevel);
  const isOpen = listed(values.model)?.thinking_levels_unknown && tool.thinking_levels.length === 0;
  const level = { value: values.thinking_level, onChange: (thinking_level: string) => set({ thinking_level }) };
  const tiersOf = (id: string) => listed(id)?.service_tiers ?? models.flatMap((model) => model.service_tiers);

  const choice = (model: string, label: string, detail?: string): Pickable => ({
    id: `model:${model}`,
    label,
    detail,
    checked: model === values.model,
    pick: () =>
      set({
        model,
        thinking_level: levelsOf(model).includes(values.thinking_level) ? values.thinking_level : '',
        service_tier: tiersOf(model).includes(values.service_tier) ? values.service_tier : '',
      }),
  });
  const useChoices: UseChoices = (search) => ({
    reads: [listing],
    items: [
      ...(search ? [] : [choice('', t.toolDefault)]),
      ...matching(models, search, ({ id, label }) => `${id} ${label}`)
        .slice(0, 48)
        .map(({ id, label }) => choice(id, label || id, id)),
      ...(search.trim() && !listed(search.trim()) ? [choice(search.trim(), t.useModel(search.trim()))] : []),
    ],
  });

  return (
    <>
      {tool.manages_model ? (
        <Field label={words.model} hint={t.managedHint}>
          <PickerButton disabled>{settingNames.managed_model}</PickerButton>
        </Field>
      ) : (
        <Field label={words.model} name="model" hint={!isPending && models.length === 0 ? t.noModels : undefined}>
          <div className="flex gap-1">
            <Picker label={t.findModel} useChoices={useChoices}>
              <PickerButton>{listed(values.model)?.label || values.model || t.toolDefault}</PickerButton>
            </Picker>
            <IconButton
              icon={RotateCwIcon}
              label={t.refreshModels}
              busy={isPending || refresh.isPending}
              onClick={() => refresh.mutate()}
            />
          </div>
        </Field>
      )}
      <div className="grid gap-4 empty:hidden sm:auto-cols-fr sm:grid-flow-col">
        {isOpen ? (
          <OpenLevelField suggested={anyLevel} {...level} />
        ) : (
          <LevelField name="thinking_level" offered={levelsOf(values.model)} {...level} />
        )}
        <LevelField
          name="service_tier"
          offered={tiersOf(values.model)}
          value={values.service_tier}
          onChange={(service_tier) => set({ service_tier })}
        />
      </div>
    </>
  );
}
