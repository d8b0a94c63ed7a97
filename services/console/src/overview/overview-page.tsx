import { Link, useNavigate, useSearch } from '@tanstack/react-router';
import { PlusIcon } from 'lucide-react';
import { can, isUsableNow, read, runtimeName, runtimesQuery, useData, useWorkspace } from '../api';
import { openNewIssue } from '../issues/open-new-issue';
import { Button, ButtonLink, Column, Page, StatusDot, StepMark, words } from '../kit';
import { RunCharts } from '../runs/charts';
import { GiveTaskButton } from '../runs/run-actions';
import { RecentRuns } from '../runs/run-list';
import { ConnectCommand } from '../runtimes/connect';
import { t } from './text';

function FirstSteps() {
  const { name } = useWorkspace();
  const [agent] = useData(read('listAgents', { limit: 1 })).items;
  const usable = useData(runtimesQuery).filter(isUsableNow);
  const steps = [
    {
      title: t.connect,
      hint: usable.map(runtimeName).join(', ') || t.connectHint,
      isDone: usable.length > 0 || agent !== undefined,
      action: <ConnectCommand />,
    },
    {
      title: t.create,
      hint: agent?.name ?? t.createHint,
      isDone: agent !== undefined,
      action: (
        <ButtonLink to="/agents/new" variant="primary" icon={PlusIcon}>
          {t.newAgent}
        </ButtonLink>
      ),
    },
    {
      title: t.run,
      hint: t.runHint,
      isDone: false,
      action:
        agent &&
        (can(agent, 'run') ? (
          <GiveTaskButton agent={agent} variant="primary" />
        ) : (
          <ButtonLink to="/agents">{words.agents}</ButtonLink>
        )),
    },
  ];
  const current = steps.findIndex(({ isDone }) => !isDone);
  return (
    <Column>
      <div className="sm:mt-10">
        <h2 className="text-xl font-semibold wrap-anywhere">{t.welcome(name)}</h2>
        <p className="mt-1 text-muted">{t.welcomeHint}</p>
      </div>
      <ol className="divide-y rounded-lg border">
        {steps.map(({ title, hint, isDone, action }, index) => (
          <li key={title} aria-current={index === current && 'step'} className="flex gap-3 p-4">
            <StepMark number={index + 1} isDone={isDone} isCurrent={index === current} />
            <div className="min-w-0 flex-1">
              <h3 className="font-medium">{title}</h3>
              <p className="wrap-anywhere text-muted">{hint}</p>
              {index === current && <div className="mt-3">{action}</div>}
            </div>
          </li>
        ))}
      </ol>
    </Column>
  );
}

export function OverviewPage() {
  const { days } = useSearch({ from: '/' });
  const navigate = useNavigate({ from: '/' });
  const runtimes = useData(runtimesQuery);
  const online = runtimes.filter(({ status }) => status === 'online').length;
  if (useData(read('listTasks', { limit: 8 })).items.length === 0)
    return (
      <Page title={words.overview}>
        <FirstSteps />
      </Page>
    );
  return (
    <Page
      title={words.overview}
      actions={
        <>
          <Link to="/runtimes" className="mr-2">
            <StatusDot tone={online > 0 ? 'success' : 'neutral'}>{t.online(online, runtimes.length)}</StatusDot>
          </Link>
          <Button variant="primary" icon={PlusIcon} shrinks onClick={() => openNewIssue()}>
            {t.newIssue}
          </Button>
        </>
      }
    >
      <Column wide>
        <RunCharts period={days} onPeriod={(chosen) => void navigate({ search: { days: chosen }, replace: true })} />
        <RecentRuns />
      </Column>
    </Page>
  );
}
