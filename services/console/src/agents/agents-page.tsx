import type { Agent, Runtime } from '@retinue/contracts';
import { Link, useNavigate, useSearch } from '@tanstack/react-router';
import { clsx } from 'clsx';
import { BotIcon, PlusIcon, SearchXIcon } from 'lucide-react';
import { memo } from 'react';
import { FilesMenu } from '../agent-files/files-menu';
import { runtimeName, runtimesQuery, useData, usePages } from '../api';
import { Avatar, ButtonLink, choicesOf, Empty, Page, PagedList, SearchBox, Segmented, Toolbar, words } from '../kit';
import { SecretApprovals } from '../secret-approvals/waiting-secrets';
import { accessName, Availability, Workload } from './agent';
import { t } from './text';

const COLUMNS = {
  availability: 'shrink-0 sm:w-24',
  workload: 'w-36 shrink-0 max-sm:hidden',
  runtime: 'w-52 shrink-0 truncate max-lg:hidden',
  access: 'w-32 shrink-0 truncate max-xl:hidden',
};

const AgentRow = memo(({ agent, runtime }: { agent: Agent; runtime?: Runtime }) => (
  <Link to="/agents/$agentId" params={{ agentId: agent.id }} className="row">
    <Avatar name={agent.name} url={agent.avatar_url} />
    <span className="flex-1 truncate text-muted">
      <span className="mr-3 font-medium text-ink">{agent.name}</span>
      <span className="max-sm:hidden">{agent.description}</span>
    </span>
    <span className={clsx(COLUMNS.availability, 'flex')}>
      <Availability agent={agent} />
    </span>
    <span className={COLUMNS.workload}>
      <Workload agent={agent} />
    </span>
    <span className={clsx(COLUMNS.runtime, 'text-muted')}>{runtime && runtimeName(runtime)}</span>
    <span className={clsx(COLUMNS.access, 'text-muted')}>{accessName(agent)}</span>
  </Link>
));

export function AgentsPage() {
  const { q, show } = useSearch({ from: '/agents' });
  const navigate = useNavigate({ from: '/agents' });
  const pages = usePages('listAgents', { search: q, include_archived: show && true });
  const runtimes = new Map(useData(runtimesQuery).map((runtime) => [runtime.id, runtime]));
  const create = (
    <ButtonLink to="/agents/new" variant="primary" icon={PlusIcon}>
      {t.newAgent}
    </ButtonLink>
  );
  return (
    <Page
      title={words.agents}
      actions={
        <>
          <FilesMenu />
          {create}
        </>
      }
    >
      <SecretApprovals />
      <Toolbar>
        <SearchBox
          label={t.searchAgents}
          value={q}
          onChange={(typed) => void navigate({ search: { show, q: typed }, replace: true })}
        />
        <Segmented
          label={t.show}
          value={show ?? 'active'}
          choices={choicesOf({ active: t.active, all: t.withArchived })}
          onChange={(chosen) => void navigate({ search: { q, show: chosen === 'all' ? chosen : undefined } })}
        />
      </Toolbar>
      {Boolean(pages.items?.length) && (
        <div
          aria-hidden
          className="flex h-8 shrink-0 items-center gap-3 border-b bg-subtle px-4 text-xs text-muted max-sm:hidden"
        >
          <span className="flex-1">{words.name}</span>
          <span className={COLUMNS.availability}>{t.availability}</span>
          <span className={COLUMNS.workload}>{t.workload}</span>
          <span className={COLUMNS.runtime}>{words.runtime}</span>
          <span className={COLUMNS.access}>{t.access}</span>
        </div>
      )}
      <PagedList
        label={words.agents}
        pages={pages}
        empty={
          q ? (
            <Empty icon={SearchXIcon} title={words.noMatches} />
          ) : (
            <Empty icon={BotIcon} title={t.noAgents} hint={t.noAgentsHint}>
              {create}
            </Empty>
          )
        }
      >
        {(agent) => <AgentRow agent={agent} runtime={runtimes.get(agent.runtime_id)} />}
      </PagedList>
    </Page>
  );
}
