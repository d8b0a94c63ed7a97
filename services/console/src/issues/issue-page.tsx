import type { Issue, IssueComment } from '@retinue/contracts';
import { useQuery } from '@tanstack/react-query';
import { Link, useNavigate, useParams, useSearch } from '@tanstack/react-router';
import { PencilIcon, RotateCwIcon, Trash2Icon } from 'lucide-react';
import { useMemo, useState } from 'react';
import { api, read, useData, usePages } from '../api';
import { Markdown } from '../content/markdown';
import { historyItem } from '../history/open-history';
import { act, ActionsMenu, Ago, Awaiting, Button, Feed, openDialog, Page, Section, Split, words } from '../kit';
import { RepositoryField } from '../repositories/repository-field';
import { WaitingTexts } from '../waiting-text/waiting-text';
import { CommentBox } from './comment-box';
import { CommentView, inThreads } from './comments';
import { LiveRun, RunLog } from './issue-runs';
import { liveRunsOf } from './live-runs';
import { EditIssueDialog } from './new-issue';
import {
  AssigneeField,
  assigneeOf,
  assigning,
  changeIssue,
  PriorityField,
  StatusField,
  StatusMark,
} from './properties';
import { t } from './text';
import { useNews } from './use-news';

/** Each holds a connection, of which a browser has few. The run log lists the rest. */

function IssueLink({ issue: { identifier, status, title } }: { issue: Issue }) {
  return (
    <Link to="/issues/$issueId" params={{ issueId: identifier }} className="flex items-center gap-2 hover:text-accent">
      <StatusMark status={status} />
      <span className="shrink-0 text-muted">{identifier}</span>
      <span className="truncate">{title}</span>
    </Link>
  );
}

function Relatives({ issue: { id, parent_issue_id } }: { issue: Issue }) {
  const parent = useQuery({
    ...read('getIssue', { issue_id: parent_issue_id ?? '' }),
    enabled: parent_issue_id !== null,
  }).data;
  const children = usePages('listIssues', { parent_issue_id: id });
  return (
    <>
      {parent && (
        <Section title={t.parent}>
          <IssueLink issue={parent} />
        </Section>
      )}
      {Boolean(children.items?.length) && (
        <Section title={t.children}>
          {children.items?.map((child) => (
            <IssueLink key={child.id} issue={child} />
          ))}
          {children.more && (
            <Button className="self-start" onClick={children.more}>
              {words.showMore}
            </Button>
          )}
        </Section>
      )}
    </>
  );
}

function IssueActions({ issue }: { issue: Issue }) {
  const navigate = useNavigate();
  const { id: issue_id, identifier, assignee_type } = issue;
  const remove = async () => {
    await api.deleteIssue({ issue_id });
    await navigate({ to: '/issues', ignoreBlocker: true });
  };
  return (
    <>
      <Button
        icon={PencilIcon}
        shrinks
        onClick={() => openDialog((close) => <EditIssueDialog issue={issue} onClose={close} />)}
      >
        {words.edit}
      </Button>
      <ActionsMenu
        name={identifier}
        items={[
          (assignee_type === 'agent' || assignee_type === 'squad') && {
            label: t.rerun,
            icon: RotateCwIcon,
            onSelect: () => act(() => api.rerunIssue({ issue_id })),
          },
          historyItem({ noun: 'Issue', key: { issue_id } }),
          issue.can_delete && {
            label: words.delete,
            icon: Trash2Icon,
            danger: true,
            onSelect: () =>
              act(remove, { title: words.deleteNamed(identifier), body: t.deleteBody, action: words.delete }),
          },
        ]}
      />
    </>
  );
}

type Row = 'issue' | IssueComment | 'runs';
const keyOf = (row: Row): string => (typeof row === 'string' ? row : row.id);

export function IssuePage() {
  const { issueId } = useParams({ from: '/issues/$issueId' });
  const { mention } = useSearch({ from: '/issues/$issueId' });
  const issue = useData(read('getIssue', { issue_id: issueId }));
  const comments = usePages('listComments', { issue_id: issueId, newest_first: true });
  const runs = usePages('listIssueRuns', { issue_id: issue.id });
  const [replyTo, setReplyTo] = useState<IssueComment>();
  const [posted, setPosted] = useState<IssueComment>();
  const news = useNews(comments.items, runs.items, posted);
  const rows = useMemo((): Row[] => ['issue', ...inThreads(comments.items ?? []), 'runs'], [comments.items]);
  const live = liveRunsOf(runs.items ?? []);

  const aside = (
    <>
      <div className="flex flex-col gap-3">
        <AssigneeField value={assigneeOf(issue)} onChange={(assignee) => changeIssue(issue, assigning(assignee))} />
        <div className="grid grid-cols-2 gap-3">
          <StatusField value={issue.status} onChange={(status) => changeIssue(issue, { status })} />
          <PriorityField value={issue.priority} onChange={(priority) => changeIssue(issue, { priority })} />
        </div>
        <RepositoryField
          value={issue.repository_url ?? ''}
          onChange={(repository_url) => changeIssue(issue, { repository_url })}
        />
      </div>
      <Relatives issue={issue} />
      <RunLog issue_id={issue.id} runs={runs} />
    </>
  );
  const heading = (
    <div className="flex flex-col gap-3 py-2">
      <div>
        <h2 className="text-xl font-semibold wrap-anywhere">{issue.title}</h2>
        <p className="mt-1 text-muted">
          {t.openedBy(issue.creator_name)} · <Ago time={issue.created_at} />
        </p>
      </div>
      <Markdown text={issue.description} />
      <WaitingTexts issue_id={issue.id} />
      {!comments.items && <Awaiting query={comments} rows={2} />}
      {comments.more && (
        <Button className="self-start" onClick={comments.more}>
          {t.earlier}
        </Button>
      )}
    </div>
  );
  return (
    <Page
      title={issue.identifier}
      parent={{ label: words.issues, to: '/issues' }}
      actions={<IssueActions issue={issue} />}
    >
      <Split labels={{ main: t.activity, aside: t.details }} aside={aside}>
        <Feed label={t.activity} items={rows} keyOf={keyOf} news={news}>
          {(row) =>
            row === 'issue' ? (
              heading
            ) : row === 'runs' ? (
              live.map((run) => <LiveRun key={run.id} run={run} />)
            ) : (
              <CommentView comment={row} onReply={setReplyTo} />
            )
          }
        </Feed>
        <CommentBox
          issue_id={issue.id}
          replyTo={replyTo}
          onEndReply={() => setReplyTo(undefined)}
          onPosted={setPosted}
          mention={mention}
        />
      </Split>
    </Page>
  );
}
