import { Link, useNavigate, useSearch } from '@tanstack/react-router';
import { settingNames } from '../agent-fields/names';
import { can, runtimeName } from '../api';
import { Avatar, Column, Facts, Notice, words } from '../kit';
import { PersonName } from '../people/names';
import { WaitNotice } from '../people/waits';
import { RunCharts } from '../runs/charts';
import { RecentRuns, RunList } from '../runs/run-list';
import { AgentReach } from '../sandbox/agent-reach';
import { accessName, Availability, useAgent, useRuntime, Workload } from './agent';
import { t } from './text';

export function OverviewTab() {
  const agent = useAgent();
  const runtime = useRuntime(agent.runtime_id);
  const { days } = useSearch({ from: '/agents/$agentId/' });
  const navigate = useNavigate({ from: '/agents/$agentId/' });
  const model = [agent.model || t.toolDefault, agent.thinking_level, agent.service_tier].filter(Boolean).join(' · ');
  return (
    <Column wide>
      <div className="flex items-center gap-4">
        <Avatar name={agent.name} url={agent.avatar_url} size="lg" />
        <div className="min-w-0 wrap-anywhere">
          <p className="text-lg font-semibold">{agent.name}</p>
          <p className="text-muted">{agent.description}</p>
        </div>
      </div>
      {!agent.runtime_bound && <Notice tone="warning">{t.unboundHint}</Notice>}
      {agent.runtime_bound && !agent.archived_at && !can(agent, 'run') && <Notice>{t.notYoursToRun}</Notice>}
      <WaitNotice agent={agent} />
      {runtime?.metadata.problem && <Notice tone="warning">{runtime.metadata.problem}</Notice>}
      <div className="grid items-start gap-x-8 gap-y-2 rounded-lg border p-4 sm:grid-cols-2">
        <Facts
          facts={[
            [t.availability, <Availability agent={agent} />],
            [t.workload, <Workload agent={agent} />],
            [t.access, accessName(agent)],
            [t.owner, <PersonName id={agent.owner_id} />],
          ]}
        />
        <Facts
          facts={[
            [
              words.runtime,
              runtime && (
                <Link to="/runtimes" className="hover:text-accent">
                  {runtimeName(runtime)}
                </Link>
              ),
            ],
            [words.model, runtime?.tool_info.manages_model ? settingNames.managed_model : model],
            [
              words.skills,
              agent.skills
                .filter(({ enabled }) => enabled)
                .map(({ name }) => name)
                .join(', ') || words.none,
            ],
          ]}
        />
      </div>
      {runtime && <AgentReach agent={agent} runtime={runtime} />}
      <RunCharts
        agent_id={agent.id}
        period={days}
        onPeriod={(chosen) => void navigate({ search: { days: chosen }, replace: true })}
      />
      <RecentRuns agent_id={agent.id} />
    </Column>
  );
}

export function RunsTab() {
  return <RunList agent_id={useAgent().id} />;
}
