import type { IssueRun } from '@retinue/contracts';
import { useQuery } from '@tanstack/react-query';
import { Link } from '@tanstack/react-router';
import { CircleStopIcon, RotateCwIcon } from 'lucide-react';
import { api, readAll, type Pages } from '../api';
import { Markdown } from '../content/markdown';
import { act, Awaiting, Ago, Button, ButtonLink, IconButton, Named, Section, Titled, words } from '../kit';
import { cancelRun } from '../runs/run-actions';
import { RunTime, TaskMark } from '../runs/run-list';
import { RunProgress } from '../runs/run-progress';
import { describeWait } from '../runs/text';
import { useTranscript } from '../runs/use-transcript';
import { squadOutcomeNames, t } from './text';

export function LiveRun({ run }: { run: IssueRun }) {
  const { entries } = useTranscript(run.id);
  const said = entries.findLast(({ type }) => type === 'text');
  return (
    <section
      aria-label={run.agent_name}
      className="mt-4 flex flex-col gap-1 rounded-lg border border-accent/30 bg-accent/4 px-3 py-2"
    >
      <div className="flex h-8 items-center gap-2">
        <span className="flex min-w-0 font-medium">
          <Named name={run.agent_name} url={run.agent_avatar_url} />
        </span>
        <span className="flex-1 text-xs whitespace-nowrap text-muted tabular-nums">
          <RunTime task={run} />
        </span>
        <ButtonLink to="/runs/$taskId" params={{ taskId: run.id }} variant="ghost">
          {t.viewRun}
        </ButtonLink>
        {run.can_cancel && <IconButton icon={CircleStopIcon} label={t.cancelRun} onClick={() => cancelRun(run)} />}
      </div>
      {said?.type === 'text' && <Markdown text={said.text} />}
      <RunProgress task={run} entries={entries} />
    </section>
  );
}

export function RunLog({ issue_id, runs }: { issue_id: string; runs: Pages<IssueRun> }) {
  const decisions = useQuery(readAll('listSquadActivity', { issue_id })).data;
  return (
    <Section title={t.runLog}>
      {!runs.items && <Awaiting query={runs} rows={1} />}
      {runs.items?.length === 0 && <p className="text-muted">{t.noRuns}</p>}
      <ul className="-mx-2">
        {runs.items?.map((run) => {
          const decision = decisions?.find(({ task_id }) => task_id === run.id);
          const note = run.wait_reason
            ? describeWait(run.wait_reason)
            : (run.error ?? (decision && `${squadOutcomeNames[decision.outcome]} ${decision.reason}`));
          return (
            <li key={run.id} className="flex items-start">
              <Link
                to="/runs/$taskId"
                params={{ taskId: run.id }}
                className="flex min-w-0 flex-1 gap-2 rounded-md px-2 py-1.5 hover:bg-subtle"
              >
                <span className="mt-0.5">
                  <TaskMark status={run.status} />
                </span>
                <Titled title={run.agent_name} detail={note} />
                <Ago time={run.created_at} className="text-xs/5" />
              </Link>
              {run.can_cancel && (
                <IconButton icon={CircleStopIcon} label={t.cancelRun} onClick={() => cancelRun(run)} />
              )}
              {run.can_retry && run.status !== 'completed' && (
                <IconButton
                  icon={RotateCwIcon}
                  label={words.retry}
                  onClick={() => act(() => api.retryTask({ task_id: run.id }))}
                />
              )}
            </li>
          );
        })}
      </ul>
      {runs.more && (
        <Button variant="ghost" onClick={runs.more}>
          {words.showMore}
        </Button>
      )}
    </Section>
  );
}
