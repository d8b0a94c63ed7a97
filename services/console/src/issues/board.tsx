import type { Issue, IssueStatus, ListIssues } from '@retinue/contracts';
import { Link } from '@tanstack/react-router';
import { clsx } from 'clsx';
import { PlusIcon } from 'lucide-react';
import { useState } from 'react';
import { usePages } from '../api';
import { choicesOf, IconButton, Menu, Named, PagedList } from '../kit';
import { openNewIssue } from './open-new-issue';
import { changeIssue, PriorityMark, statusItems, StatusMark } from './properties';
import { issueStatusNames, t } from './text';

export type IssueFilter = Omit<ListIssues, 'workspace_id'>;

const DRAGGED = 'application/x-retinue-issue';

export function AssigneeMark({ issue: { assignee_name, assignee_avatar_url } }: { issue: Issue }) {
  return assignee_name && <Named name={assignee_name} url={assignee_avatar_url} />;
}

function IssueCard({ issue, mention }: { issue: Issue; mention?: string }) {
  const { id, identifier, title, status, priority } = issue;
  return (
    <div
      draggable
      onDragStart={({ dataTransfer }) => dataTransfer.setData(DRAGGED, id)}
      className="relative mx-2 mb-2 flex flex-col rounded-lg border bg-raised px-3 py-2 shadow-xs hover:border-outline"
    >
      <Link
        to="/issues/$issueId"
        params={{ issueId: identifier }}
        search={{ mention }}
        draggable={false}
        className="line-clamp-2 font-medium wrap-anywhere after:absolute after:inset-0"
      >
        {title}
      </Link>
      <div className="mt-auto flex items-center gap-2 text-xs text-muted">
        <Menu align="start" items={statusItems(status, (chosen) => changeIssue(issue, { status: chosen }))}>
          <button
            type="button"
            aria-label={t.statusOf(identifier, issueStatusNames[status])}
            className="relative -m-1 rounded p-1 hover:bg-hover"
          >
            <StatusMark status={status} />
          </button>
        </Menu>
        <span className="shrink-0">{identifier}</span>
        {priority !== 'none' && <PriorityMark priority={priority} />}
        <span className="ml-auto flex min-w-0">
          <AssigneeMark issue={issue} />
        </span>
      </div>
    </div>
  );
}

function StatusColumn({ status, filter, mention }: { status: IssueStatus; filter: IssueFilter; mention?: string }) {
  const pages = usePages('listIssues', { ...filter, status, sort: 'priority' });
  const [isOver, setOver] = useState(false);
  const label = issueStatusNames[status];
  return (
    <section
      aria-label={label}
      className={clsx('flex w-64 shrink-0 flex-col rounded-lg', isOver ? 'bg-action/10' : 'bg-canvas')}
      onDragOver={(event) => {
        if (!event.dataTransfer.types.includes(DRAGGED)) return;
        event.preventDefault();
        setOver(true);
      }}
      onDragLeave={() => setOver(false)}
      onDrop={({ dataTransfer }) => {
        setOver(false);
        changeIssue({ id: dataTransfer.getData(DRAGGED) }, { status });
      }}
    >
      <div className="flex h-10 shrink-0 items-center gap-2 pr-1 pl-3">
        <StatusMark status={status} />
        <h2 className="font-medium">{label}</h2>
        <span className="flex-1 text-muted">{pages.total}</span>
        <IconButton icon={PlusIcon} label={`${t.newIssue}: ${label}`} onClick={() => openNewIssue({ status })} />
      </div>
      <PagedList label={label} pages={pages} rowHeight={94} empty={null}>
        {(issue) => <IssueCard issue={issue} mention={mention} />}
      </PagedList>
    </section>
  );
}

export function Board({ filter, mention }: { filter: IssueFilter; mention?: string }) {
  return (
    <div className="relative flex min-h-0 flex-1 gap-3 overflow-x-auto p-4">
      {choicesOf(issueStatusNames).map(({ value }) => (
        <StatusColumn key={value} status={value} filter={filter} mention={mention} />
      ))}
    </div>
  );
}
