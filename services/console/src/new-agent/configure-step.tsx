import type { ConversationStarter, DraftFields, Runtime } from '@retinue/contracts';
import { TerminalIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { AccessChoice } from '../agent-fields/access';
import { ArgumentsField } from '../agent-fields/arguments';
import { IdentityFields, InstructionsField } from '../agent-fields/identity';
import { ModelFields } from '../agent-fields/model';
import { settingNames } from '../agent-fields/names';
import { runtimeName, skillsQuery, useData, useMe } from '../api';
import {
  Button,
  Card,
  ChangedMeanwhile,
  Column,
  Field,
  Form,
  FormError,
  OptionRow,
  Section,
  Textarea,
  Titled,
  toggled,
  words,
  type Bound,
  type Edits,
  type Submission,
} from '../kit';
import { t } from './text';
import type { Autosave } from './use-draft';

function SkillsField({ value: chosen, onChange }: Bound<string[]>) {
  const skills = useData(skillsQuery);
  return (
    <Field
      group
      label={words.skills}
      name="skill_ids"
      hint={skills.length === 0 ? t.noSkills : undefined}
      aside={words.optional}
    >
      <Card className="max-h-64 overflow-y-auto empty:hidden">
        {skills.map(({ id, name, description }) => (
          <OptionRow
            key={id}
            type="checkbox"
            checked={chosen.includes(id)}
            onChange={() => onChange(toggled(chosen, id))}
          >
            <Titled title={name} detail={description} />
          </OptionRow>
        ))}
      </Card>
    </Field>
  );
}

interface ConfigureProps {
  runtime: Runtime;
  edits: Edits<DraftFields>;
  starters: Bound<ConversationStarter[]>;
  autosave: Autosave;
  mcp: Bound<string>;
  /** Only a copy of an agent with arguments has these. */
  args?: Bound<string[]>;
  create: Submission & { mutate: () => void };
  onChangeRuntime: () => void;
  /** Beside the runtime. */
  offer: ReactNode;
  notice?: ReactNode;
}

export function ConfigureStep({
  runtime,
  edits: { values, set, bind },
  starters,
  autosave,
  mcp,
  args,
  create,
  onChangeRuntime,
  offer,
  notice,
}: ConfigureProps) {
  const { id: ownerId } = useMe();
  return (
    <Column>
      <Form action={create} onSubmit={create.mutate} className="gap-8">
        <div className="flex flex-wrap items-center gap-2 rounded-lg border bg-subtle p-2 pl-3">
          <TerminalIcon className="text-muted" />
          <span className="truncate font-medium">{runtimeName(runtime)}</span>
          <Button variant="ghost" className="mr-auto" onClick={onChangeRuntime}>
            {t.change}
          </Button>
          {offer}
        </div>
        {notice}
        <Section title={t.identity}>
          <IdentityFields bind={bind} starters={starters} />
        </Section>
        <Section title={t.behaviour}>
          <InstructionsField rows={8} {...bind('instructions')} />
          <SkillsField {...bind('skill_ids')} />
        </Section>
        <Section title={t.execution}>
          <ModelFields runtime={runtime} values={values} set={set} />
          {args && <ArgumentsField header={runtime.launch_header} {...args} />}
          {runtime.tool_info.takes_mcp_servers && (
            <Field label={settingNames.mcp_config} name="mcp_config" hint={t.mcpHint} aside={words.optional}>
              <Textarea mono rows={2} placeholder='{ "mcpServers": { … } }' {...mcp} />
            </Field>
          )}
        </Section>
        <Section title={settingNames.access}>
          <AccessChoice values={values} set={set} ownerId={ownerId} holdsSecrets={mcp.value.trim() !== ''} />
        </Section>
        <div className="sticky bottom-0 flex flex-col gap-3 border-t bg-surface py-3">
          <ChangedMeanwhile texts={autosave.theirs}>
            <div className="mt-2 flex gap-2">
              <Button onClick={autosave.keepMine}>{t.keepMine}</Button>
              <Button onClick={autosave.takeTheirs}>{t.takeTheirs}</Button>
            </div>
          </ChangedMeanwhile>
          <FormError />
          <Button type="submit" variant="primary" className="self-end" busy={create.isPending}>
            {t.createAgent}
          </Button>
        </div>
      </Form>
    </Column>
  );
}
