import type { Issue } from '@retinue/contracts';
import { useQuery } from '@tanstack/react-query';
import { Link, useNavigate, useSearch } from '@tanstack/react-router';
import { CircleDotIcon, PlusIcon, SearchXIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { usePages } from '../api';
import {
  Ago,
  Button,
  choicesOf,
  Empty,
  Named,
  Notice,
  Page,
  PagedList,
  Picker,
  PickerButton,
  SearchBox,
  Segmented,
  Select,
  Toolbar,
  words,
} from '../kit';
import { assigneeChoices, assigneesQuery } from '../people/choices';
import { AgentName } from '../people/names';
import { AssigneeMark, Board, type IssueFilter } from './board';
import { openNewIssue } from './open-new-issue';
import { PriorityMark, StatusMark } from './properties';
import { issueStatusNames, priorityNames, t } from './text';

export function IssueRow({ issue, mention }: { issue: Issue; mention?: string }) {
  return (
    <Link to="/issues/$issueId" params={{ issueId: issue.identifier }} search={{ mention }} className="row">
      <span className="max-sm:hidden">
        <PriorityMark priority={issue.priority} />
      </span>
      <span className="min-w-14 shrink-0 text-muted tabular-nums max-sm:hidden">{issue.identifier}</span>
      <StatusMark status={issue.status} />
      <span className="flex-1 truncate font-medium">{issue.title}</span>
      <span className="w-44 shrink-0 text-muted max-sm:hidden">
        <AssigneeMark issue={issue} />
      </span>
      <Ago time={issue.updated_at} className="text-right text-xs sm:w-24" />
    </Link>
  );
}

function IssueList({ filter, mention, empty }: { filter: IssueFilter; mention?: string; empty: ReactNode }) {
  return (
    <PagedList label={words.issues} pages={usePages('listIssues', filter)} empty={empty}>
      {(issue) => <IssueRow issue={issue} mention={mention} />}
    </PagedList>
  );
}

function AssigneeFilter({ value, onChange }: { value?: string; onChange: (id: string | undefined) => void }) {
  const chosen = useQuery({ ...assigneesQuery, enabled: value !== undefined }).data?.items.find(
    ({ id }) => id === value,
  );
  return (
    <Picker
      label={t.findAssignee}
      useChoices={assigneeChoices(({ id }) => onChange(id), {
        first: [{ id: 'any', label: t.anyAssignee, pick: () => onChange(undefined) }],
      })}
    >
      <PickerButton title={t.assignee} className="w-40">
        {chosen ? <Named name={chosen.name} url={chosen.avatar_url} /> : value ? t.assignee : t.anyAssignee}
      </PickerButton>
    </Picker>
  );
}

export function IssuesPage() {
  const search = useSearch({ from: '/issues' });
  const navigate = useNavigate({ from: '/issues' });
  const { view, q, status, priority, assignee, mention } = search;
  const show = (change: typeof search) => void navigate({ search: { ...search, ...change }, replace: true });
  const filter = { search: q, priority, assignee_id: assignee };
  // What a person looks for by name or key may well be done.
  const shown = status ?? (q ? 'all' : 'open');
  const byStatus = shown === 'all' ? {} : shown === 'open' ? { open: true } : { status: shown };
  const create = (
    <Button variant="primary" icon={PlusIcon} onClick={() => openNewIssue()}>
      {t.newIssue}
    </Button>
  );
  const empty =
    (q ?? status ?? priority ?? assignee) ? (
      <Empty icon={SearchXIcon} title={words.noMatches} />
    ) : (
      <Empty icon={CircleDotIcon} title={t.noIssues} hint={t.noIssuesHint}>
        {create}
      </Empty>
    );
  return (
    <Page title={words.issues} actions={create}>
      <Toolbar>
        <Segmented
          label={t.view}
          value={view ?? 'list'}
          choices={choicesOf({ list: t.list, board: t.board })}
          onChange={(chosen) => show({ view: chosen === 'board' ? chosen : undefined })}
        />
        <SearchBox label={t.searchIssues} value={q} onChange={(typed) => show({ q: typed })} />
        {!view && (
          <Select
            aria-label={words.status}
            className="w-32"
            value={shown}
            choices={choicesOf({ open: t.open, all: t.anyStatus, ...issueStatusNames })}
            onChange={(chosen) => show({ status: chosen })}
          />
        )}
        <Select
          aria-label={t.priority}
          className="w-32"
          value={priority ?? ''}
          choices={choicesOf({ '': t.anyPriority, ...priorityNames })}
          onChange={(chosen) => show({ priority: chosen || undefined })}
        />
        <AssigneeFilter value={assignee} onChange={(id) => show({ assignee: id })} />
      </Toolbar>
      {mention && (
        <div className="border-b p-3">
          <Notice>
            {t.pickToMention} <AgentName id={mention} />
          </Notice>
        </div>
      )}
      {view ? (
        <Board filter={filter} mention={mention} />
      ) : (
        <IssueList filter={{ ...filter, ...byStatus }} mention={mention} empty={empty} />
      )}
    </Page>
  );
}
