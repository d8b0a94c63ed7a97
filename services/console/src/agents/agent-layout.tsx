import { Outlet, useNavigate } from '@tanstack/react-router';
import { ArchiveIcon, ArchiveRestoreIcon, CircleDotIcon, CopyIcon, MessageSquareIcon } from 'lucide-react';
import { api, can, runtimeName, runtimesQuery, useData } from '../api';
import { assignNewIssue } from '../issues/open-new-issue';
import { act, ActionsMenu, ButtonLink, Page, TabLink, Tabs, words } from '../kit';
import { GiveTaskButton } from '../runs/run-actions';
import { SecretApprovals } from '../secret-approvals/waiting-secrets';
import { Availability, useAgent, useRuntime } from './agent';
import { TestConnectionButton } from './check';
import { t } from './text';

export function AgentLayout() {
  const agent = useAgent();
  const runtime = useRuntime(agent.runtime_id);
  const navigate = useNavigate();
  const { id: agent_id, name, archived_at } = agent;
  const params = { agentId: agent_id };
  const runtimeIds = [agent, ...agent.fallback_runtimes].map(({ runtime_id }) => runtime_id);
  const closed = useData(runtimesQuery).find((other) => runtimeIds.includes(other.id) && !can(other, 'use'));
  const archive = () =>
    act(() => api.archiveAgent({ agent_id }), {
      title: t.archiveTitle(name),
      body: closed ? t.archiveOnPrivate(runtimeName(closed)) : t.archiveBody,
      action: words.archive,
    });
  return (
    <Page
      title={name}
      parent={{ label: words.agents, to: '/agents' }}
      badge={
        <span className="ml-1 flex max-sm:hidden">
          <Availability agent={agent} />
        </span>
      }
      actions={
        <>
          {can(agent, 'run') && <TestConnectionButton agent={agent} />}
          {can(agent, 'run') && (
            <ButtonLink to="/chat" search={{ agent: agent_id }} icon={MessageSquareIcon} shrinks>
              {words.chat}
            </ButtonLink>
          )}
          {can(agent, 'run') && <GiveTaskButton agent={agent} variant="primary" />}
          <ActionsMenu
            name={name}
            items={[
              can(agent, 'run') && { label: t.assignIssue, icon: CircleDotIcon, onSelect: () => assignNewIssue(agent) },
              {
                label: t.duplicate,
                icon: CopyIcon,
                onSelect: () => void navigate({ to: '/agents/new', search: { from: agent_id } }),
              },
              can(agent, 'manage') &&
                (archived_at
                  ? {
                      label: words.restore,
                      icon: ArchiveRestoreIcon,
                      onSelect: () => act(() => api.restoreAgent({ agent_id })),
                    }
                  : { label: words.archive, icon: ArchiveIcon, danger: true, onSelect: archive }),
            ]}
          />
        </>
      }
    >
      <Tabs>
        <TabLink to="/agents/$agentId" params={params} activeOptions={{ exact: true, includeSearch: false }}>
          {words.overview}
        </TabLink>
        <TabLink to="/agents/$agentId/runs" params={params}>
          {words.runs}
        </TabLink>
        <TabLink to="/agents/$agentId/instructions" params={params}>
          {words.instructions}
        </TabLink>
        <TabLink to="/agents/$agentId/skills" params={params}>
          {words.skills}
        </TabLink>
        {runtime?.tool_info.takes_mcp_servers !== false && (
          <TabLink to="/agents/$agentId/mcp" params={params}>
            {t.mcp}
          </TabLink>
        )}
        <TabLink to="/agents/$agentId/integrations" params={params}>
          {t.integrations}
        </TabLink>
        {can(agent, 'manage') && (
          <TabLink to="/agents/$agentId/revisions" params={params}>
            {t.revisions}
          </TabLink>
        )}
        <TabLink to="/agents/$agentId/settings" params={params}>
          {words.settings}
        </TabLink>
      </Tabs>
      {can(agent, 'manage') && <SecretApprovals agent_id={agent_id} />}
      <Outlet />
    </Page>
  );
}
