import type { Issue, IssueStatus, Priority } from '@retinue/contracts';
import { useQuery } from '@tanstack/react-query';
import { useNavigate } from '@tanstack/react-router';
import { api, read } from '../api';
import {
  EditDialog,
  Field,
  FormDialog,
  Input,
  Textarea,
  useEdits,
  useSubmit,
  words,
  type Bound,
  type Edits,
} from '../kit';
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

export function EditIssueDialog({ issue: opened, onClose }: { issue: Issue; onClose: () => void }) {
  const issue = useQuery(read('getIssue', { issue_id: opened.id })).data ?? opened;
  const { id: issue_id, title, description, repository_ref, revision } = issue;
  const edits = useEdits({ title, description, repository_ref: repository_ref ?? '' });
  return (
    <EditDialog
      title={t.editIssue}
      onClose={onClose}
      edits={edits}
      save={(changes) => api.updateIssue({ ...changes, issue_id, base_revision: revision })}
    >
      <TextFields bind={edits.bind} />
      {issue.repository_url && <RefField {...edits.bind('repository_ref')} />}
    </EditDialog>
  );
}
