import type { Runtime } from '@retinue/contracts';
import { readNumber } from '@retinue/contracts/numbers';
import { ArgumentsField, CarriedArguments } from '../agent-fields/arguments';
import { ModelFields, NO_MODEL } from '../agent-fields/model';
import { settingNames } from '../agent-fields/names';
import { useAgent, useRuntime } from '../agents/agent';
import { can, runtimeName, runtimesQuery, useData } from '../api';
import { Field, NumberInput, Section, Select, useEdits, words } from '../kit';
import { SettingsForm, useSettings } from './settings-form';
import { t } from './text';

export const runtimeChoice = (runtime: Runtime) => ({
  value: runtime.id,
  label: runtime.status === 'online' ? runtimeName(runtime) : t.offline(runtimeName(runtime)),
});

export function ArgumentsSection() {
  const runtime = useRuntime(useAgent().runtime_id);
  const edits = useSettings('custom_args');
  return (
    <Section title={settingNames.custom_args} hint={t.argumentsHint}>
      <SettingsForm edits={edits}>
        <ArgumentsField header={runtime?.launch_header} {...edits.bind('custom_args')} />
      </SettingsForm>
    </Section>
  );
}

export function RuntimeSection() {
  const edits = useSettings(
    'runtime_id',
    'model',
    'thinking_level',
    'service_tier',
    'custom_args',
    'disabled_runtime_skills',
    'inherit_runtime_mcp',
  );
  const { saved, values, set, bind } = edits;
  const runtimes = useData(runtimesQuery).filter((runtime) => can(runtime, 'use') || runtime.id === saved.runtime_id);
  const runtimeOf = (id: string) => runtimes.find((runtime) => runtime.id === id);
  const runtime = runtimeOf(values.runtime_id);
  const choices = runtimes.map(runtimeChoice);
  const move = (runtime_id: string) => {
    const isSameTool = runtimeOf(runtime_id)?.provider === runtimeOf(saved.runtime_id)?.provider;
    const tool = runtimeOf(runtime_id)?.tool_info;
    // What the new tool lacks has no control left to clear it with.
    set({
      ...saved,
      ...(!isSameTool && NO_MODEL),
      ...(!tool?.hides_skills && { disabled_runtime_skills: [] }),
      ...(!tool?.hides_mcp_servers && { inherit_runtime_mcp: true }),
      runtime_id,
    });
  };
  return (
    <Section title={t.runtime} hint={t.runtimeHint}>
      <SettingsForm edits={edits}>
        <Field label={words.runtime} name="runtime_id">
          <Select
            value={values.runtime_id}
            onChange={move}
            choices={saved.runtime_id ? choices : [{ value: '', label: t.chooseRuntime }, ...choices]}
          />
        </Field>
        {runtime && <ModelFields runtime={runtime} values={values} set={set} />}
        <CarriedArguments
          isCarried={saved.custom_args.length > 0 && runtime?.provider !== runtimeOf(saved.runtime_id)?.provider}
          {...bind('custom_args')}
        />
      </SettingsForm>
    </Section>
  );
}

export function ConcurrencySection() {
  const edits = useEdits({ limit: String(useAgent().max_concurrent_tasks) });
  return (
    <Section title={settingNames.max_concurrent_tasks} hint={t.concurrencyHint}>
      <SettingsForm edits={edits} request={{ max_concurrent_tasks: readNumber('whole', edits.values.limit) }}>
        <Field label={t.runsAtOnce} name="max_concurrent_tasks">
          <NumberInput kind="whole" required className="w-28" {...edits.bind('limit')} />
        </Field>
      </SettingsForm>
    </Section>
  );
}
