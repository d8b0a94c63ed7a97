import { useState } from 'react';
import { ModelFields, NO_MODEL } from '../agent-fields/model';
import { settingNames } from '../agent-fields/names';
import { useAgent, useRuntime } from '../agents/agent';
import { can, runtimesQuery, useData } from '../api';
import { Button, Field, Input, ItemsEditor, Section, Select, useEdits, useProblem, words, type Bound } from '../kit';
import { runtimeName } from '../runtimes/machines';
import { SettingsForm, useSettings } from './settings-form';
import { t } from './text';

/** A refusal names the argument, as a flag without its value. */
function ArgumentsField({ header, ...bound }: Bound<string[]> & { header?: string }) {
  const named = useProblem('custom_args')?.split(/[\s,]+/);
  return (
    <Field group label={t.arguments} name="custom_args" aside={header && <code>{header}</code>}>
      <ItemsEditor
        {...bound}
        itemLabel={t.argument}
        addLabel={t.addArgument}
        isInvalid={(item) => named?.includes(item.split('=')[0]!) === true}
      />
    </Field>
  );
}

export function ArgumentsSection() {
  const runtime = useRuntime(useAgent().runtime_id);
  const form = useSettings('custom_args');
  return (
    <Section title={settingNames.custom_args} hint={t.argumentsHint}>
      <SettingsForm {...form}>
        <ArgumentsField header={runtime?.launch_header} {...form.edits.bind('custom_args')} />
      </SettingsForm>
    </Section>
  );
}

/** Arguments that the new runtime refuses can be mended in the same change that moves the agent. */
function ConflictingArguments(bound: Bound<string[]>) {
  const [isShown, setShown] = useState(false);
  if (useProblem('custom_args') && !isShown) setShown(true);
  if (!isShown) return null;
  return (
    <>
      <ArgumentsField {...bound} />
      {bound.value.length > 0 && (
        <Button className="self-start" onClick={() => bound.onChange([])}>
          {t.clearArguments}
        </Button>
      )}
    </>
  );
}

export function RuntimeSection() {
  const form = useSettings(
    'runtime_id',
    'model',
    'thinking_level',
    'service_tier',
    'custom_args',
    'disabled_runtime_skills',
    'inherit_runtime_mcp',
  );
  const { saved } = form;
  const { values, set, bind } = form.edits;
  const runtimes = useData(runtimesQuery).filter((runtime) => can(runtime, 'use') || runtime.id === saved.runtime_id);
  const runtimeOf = (id: string) => runtimes.find((runtime) => runtime.id === id);
  const runtime = runtimeOf(values.runtime_id);
  const choices = runtimes.map((other) => ({
    value: other.id,
    label: other.status === 'online' ? runtimeName(other) : t.offline(runtimeName(other)),
  }));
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
      <SettingsForm {...form}>
        <Field label={words.runtime} name="runtime_id">
          <Select
            value={values.runtime_id}
            onChange={move}
            choices={saved.runtime_id ? choices : [{ value: '', label: t.chooseRuntime }, ...choices]}
          />
        </Field>
        {runtime && <ModelFields runtime={runtime} values={values} set={set} />}
        <ConflictingArguments {...bind('custom_args')} />
      </SettingsForm>
    </Section>
  );
}

export function ConcurrencySection() {
  const saved = { limit: String(useAgent().max_concurrent_tasks) };
  const edits = useEdits(saved);
  return (
    <Section title={settingNames.max_concurrent_tasks} hint={t.concurrencyHint}>
      <SettingsForm edits={edits} saved={saved} request={{ max_concurrent_tasks: Number(edits.values.limit) }}>
        <Field label={t.runsAtOnce} name="max_concurrent_tasks">
          <Input type="number" required className="w-28" {...edits.bind('limit')} />
        </Field>
      </SettingsForm>
    </Section>
  );
}
