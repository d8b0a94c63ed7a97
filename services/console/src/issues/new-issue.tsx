import type { Issue, IssueStatus, Priority } from '@retinue/contracts';
import { useNavigate } from '@tanstack/react-router';
import { api } from '../api';
import { Field, FormDialog, Input, Textarea, useEdits, useSubmit, words, type Bound, type Edits } from '../kit';
import { RepositoryField } from '../repositories/repository-field';
import {
  AssigneeField,
  assigning,
  PriorityField,
  reportRefusals,
  StatusField,
  type ChosenAssignee,
} from './properties';
import { t } from './text';

const BLANK = {
  title: '',
  description: '',
  status: 'todo' as IssueStatus,
  priority: 'none' as Priority,
  assignee: null as ChosenAssignee,
  repository_url: '',
  repository_ref: '',
};
export type NewIssueFields = typeof BLANK;

function TextFields({ bind }: Pick<Edits<Pick<NewIssueFields, 'title' | 'description'>>, 'bind'>) {
  return (
    <>
      <Field label={t.title} name="title">
        <Input required {...bind('title')} />
      </Field>
      <Field label={words.description} name="description" aside={t.markdown}>
        <Textarea rows={6} {...bind('description')} />
      </Field>
    </>
  );
}

function RefField(bound: Bound<string>) {
  return (
    <Field label={t.ref} name="repository_ref">
      <Input mono placeholder={t.defaultBranch} {...bound} />
    </Field>
  );
}

export function NewIssueDialog({ initial, onClose }: { initial?: Partial<NewIssueFields>; onClose: () => void }) {
  const navigate = useNavigate();
  const {
    values: { assignee, ...fields },
    bind,
  } = useEdits({ ...BLANK, ...initial });
  const create = useSubmit(
    () => api.createIssue({ ...fields, ...assigning(assignee) }),
    (issue) => {
      onClose();
      reportRefusals(issue);
      return navigate({ to: '/issues/$issueId', params: { issueId: issue.identifier } });
    },
  );
  return (
    <FormDialog
      wide
      title={t.newIssue}
      onClose={onClose}
      action={create}
      onSubmit={create.mutate}
      submitLabel={t.createIssue}
    >
      <TextFields bind={bind} />
      <div className="grid gap-4 sm:grid-cols-3">
        <AssigneeField {...bind('assignee')} />
        <StatusField {...bind('status')} />
        <PriorityField {...bind('priority')} />
      </div>
      <RepositoryField {...bind('repository_url')} />
      {fields.repository_url && <RefField {...bind('repository_ref')} />}
    </FormDialog>
  );
}

export function EditIssueDialog({ issue, onClose }: { issue: Issue; onClose: () => void }) {
  const { changes, bind } = useEdits({
    title: issue.title,
    description: issue.description,
    repository_ref: issue.repository_ref ?? '',
  });
  const save = useSubmit(() => api.updateIssue({ ...changes, issue_id: issue.id }), onClose);
  return (
    <FormDialog
      wide
      title={t.editIssue}
      onClose={onClose}
      action={save}
      onSubmit={save.mutate}
      submitLabel={words.save}
    >
      <TextFields bind={bind} />
      {issue.repository_url && <RefField {...bind('repository_ref')} />}
    </FormDialog>
  );
}
