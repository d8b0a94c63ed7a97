import type { Assignee, Issue, IssueStatus, Priority, TriggerOutcome, UpdateIssue } from '@retinue/contracts';
import {
  ChevronDownIcon,
  ChevronsUpIcon,
  ChevronUpIcon,
  CircleCheckIcon,
  CircleDashedIcon,
  CircleDotDashedIcon,
  CircleDotIcon,
  CircleIcon,
  CircleMinusIcon,
  CircleXIcon,
  EqualIcon,
  MinusIcon,
  type LucideIcon,
} from 'lucide-react';
import type { ReactNode } from 'react';
import { api } from '../api';
import {
  act,
  choicesOf,
  Field,
  fixedChoices,
  Named,
  Picker,
  PickerButton,
  toast,
  toneClass,
  words,
  type Bound,
  type MenuItem,
  type Tone,
} from '../kit';
import { assigneeChoices } from '../people/choices';
import { waitCauses } from '../people/waits';
import { issueStatusNames, priorityNames, t, triggerPhrases } from './text';

const STATUS_LOOKS: Record<IssueStatus, { icon: LucideIcon; tone: Tone }> = {
  backlog: { icon: CircleDashedIcon, tone: 'neutral' },
  todo: { icon: CircleIcon, tone: 'neutral' },
  in_progress: { icon: CircleDotDashedIcon, tone: 'warning' },
  in_review: { icon: CircleDotIcon, tone: 'success' },
  blocked: { icon: CircleMinusIcon, tone: 'danger' },
  done: { icon: CircleCheckIcon, tone: 'accent' },
  cancelled: { icon: CircleXIcon, tone: 'neutral' },
};

const PRIORITY_ICONS: Record<Priority, LucideIcon> = {
  none: MinusIcon,
  low: ChevronDownIcon,
  medium: EqualIcon,
  high: ChevronUpIcon,
  urgent: ChevronsUpIcon,
};

export function StatusMark({ status }: { status: IssueStatus }) {
  const { icon: Icon, tone } = STATUS_LOOKS[status];
  return <Icon role="img" aria-label={issueStatusNames[status]} className={toneClass(tone)} />;
}

export function PriorityMark({ priority }: { priority: Priority }) {
  const Icon = PRIORITY_ICONS[priority];
  return (
    <Icon
      role="img"
      aria-label={priorityNames[priority]}
      className={toneClass(priority === 'urgent' ? 'danger' : priority === 'high' ? 'warning' : 'neutral')}
    />
  );
}

export const statusItems = (current: IssueStatus, onChange: (status: IssueStatus) => void): MenuItem[] =>
  choicesOf(issueStatusNames).map(({ value, label }) => ({
    label,
    icon: STATUS_LOOKS[value].icon,
    checked: value === current,
    onSelect: () => onChange(value),
  }));

interface PropertyProps<Value extends string> extends Bound<Value> {
  label: string;
  names: Record<Value, string>;
  markOf: (value: Value) => ReactNode;
}

function PropertyField<Value extends string>({ label, names, markOf, value, onChange }: PropertyProps<Value>) {
  const mark = (of: Value) => <span aria-hidden>{markOf(of)}</span>;
  const choices = choicesOf(names).map((choice) => ({
    id: choice.value,
    label: choice.label,
    icon: mark(choice.value),
    checked: choice.value === value,
    pick: () => onChange(choice.value),
  }));
  return (
    <Field label={label}>
      <Picker label={label} useChoices={fixedChoices(choices)}>
        <PickerButton>
          {mark(value)}
          {names[value]}
        </PickerButton>
      </Picker>
    </Field>
  );
}

export function StatusField(bound: Bound<IssueStatus>) {
  return (
    <PropertyField
      {...bound}
      label={words.status}
      names={issueStatusNames}
      markOf={(status) => <StatusMark status={status} />}
    />
  );
}

export function PriorityField(bound: Bound<Priority>) {
  return (
    <PropertyField
      {...bound}
      label={t.priority}
      names={priorityNames}
      markOf={(priority) => <PriorityMark priority={priority} />}
    />
  );
}

export type ChosenAssignee = Omit<Assignee, 'mention'> | null;

export const assigneeOf = ({
  assignee_type: type,
  assignee_id,
  assignee_name,
  assignee_avatar_url,
}: Issue): ChosenAssignee =>
  type && { type, id: assignee_id!, name: assignee_name ?? '', avatar_url: assignee_avatar_url ?? '' };

export const assigning = (assignee: ChosenAssignee) => ({
  assignee_type: assignee?.type ?? ('none' as const),
  assignee_id: assignee?.id,
});

export function AssigneeField({ value, onChange }: Bound<ChosenAssignee>) {
  return (
    <Field label={t.assignee} name="assignee_id">
      <Picker
        label={t.findAssignee}
        useChoices={assigneeChoices(onChange, {
          first: [{ id: 'none', label: t.unassigned, pick: () => onChange(null) }],
        })}
      >
        <PickerButton>
          {value ? (
            <Named name={value.name} url={value.avatar_url} />
          ) : (
            <span className="text-muted">{t.unassigned}</span>
          )}
        </PickerButton>
      </Picker>
    </Field>
  );
}

export const leadsToRun = ({ status }: TriggerOutcome): boolean => ['queued', 'coalesced', 'deferred'].includes(status);

/** Waiting for its own earlier run on the issue is what `deferred` says already. */
export const holdUpOf = ({ wait_reason }: TriggerOutcome) =>
  wait_reason === 'conversation_busy' ? undefined : wait_reason;

export function phraseOf(outcome: TriggerOutcome): string {
  const { target_name = t.someone, status } = outcome;
  const holdUp = holdUpOf(outcome);
  return `${target_name} ${holdUp ? t.willWait(waitCauses[holdUp]) : triggerPhrases[status]}`;
}

/** A run that starts shows itself. One that does not has to be told of. */
export function reportRefusals({ trigger_outcomes }: { trigger_outcomes: TriggerOutcome[] }): void {
  for (const outcome of trigger_outcomes) if (!leadsToRun(outcome)) toast(phraseOf(outcome), 'danger');
}

export const changeIssue = ({ id }: { id: string }, change: Omit<UpdateIssue, 'workspace_id' | 'issue_id'>): void =>
  act(async () => reportRefusals(await api.updateIssue({ ...change, issue_id: id })));
