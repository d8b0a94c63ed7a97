import type { Agent, AssignedServer, EffectiveServer, Json, JsonObject } from '@retinue/contracts';
import { RetinueError } from '@retinue/contracts/errors';
import { useQuery } from '@tanstack/react-query';
import { LockOpenIcon, PlusIcon, ReplaceIcon, Trash2Icon, UnplugIcon, XIcon } from 'lucide-react';
import { DisclosureNotice } from '../agent-fields/access';
import { useAgent, useRuntime } from '../agents/agent';
import { api, can, read, readAll, useIsAdmin } from '../api';
import {
  act,
  ActionsMenu,
  Awaiting,
  Badge,
  Button,
  CardList,
  Column,
  Empty,
  IconButton,
  matching,
  Picker,
  Section,
  Switch,
  words,
  type UseChoices,
} from '../kit';
import { openServerDialog, ServerRow, TRANSPORT_NAMES } from './server-dialog';
import { t } from './text';

interface GroupProps {
  agent: Agent;
  servers: EffectiveServer[];
}

function OwnServers({ agent, servers }: GroupProps) {
  const agent_id = agent.id;
  const isManager = can(agent, 'manage');
  const save = (name: string, config: Json) => api.setOwnServer({ agent_id, name, config });
  const add = (name: string, config: Json) =>
    servers.some((server) => server.name === name)
      ? Promise.reject(new RetinueError('mcp_server_name_taken', t.nameTaken))
      : save(name, config);
  const edit = (name: string) =>
    act(async () => {
      const { mcpServers } = (await api.unlockOwnServers({ agent_id })).mcp_config as { mcpServers: JsonObject };
      openServerDialog({ title: words.edit, description: t.unlocked, name, config: mcpServers[name], save });
    });
  return (
    <Section
      title={t.own}
      hint={t.ownHint}
      actions={
        isManager && (
          <Button icon={PlusIcon} onClick={() => openServerDialog({ title: t.addMcp, save: add })}>
            {t.addMcp}
          </Button>
        )
      }
    >
      <CardList empty={t.noOwn}>
        {servers.map(({ name, ...server }) => (
          <ServerRow key={name} server={{ name, ...server }} badges={!server.enabled && <Badge>{t.off}</Badge>}>
            <ActionsMenu
              name={name}
              items={[
                can(agent, 'unlock') && { label: t.unlockAndEdit, icon: LockOpenIcon, onSelect: () => edit(name) },
                isManager && {
                  label: t.replace,
                  icon: ReplaceIcon,
                  onSelect: () => openServerDialog({ title: t.replace, description: t.replaceHint, name, save }),
                },
                isManager && {
                  label: words.remove,
                  icon: Trash2Icon,
                  danger: true,
                  onSelect: () =>
                    act(() => api.unsetOwnServer({ agent_id, name }), {
                      title: words.deleteNamed(name),
                      body: t.removeOwnBody,
                      action: words.remove,
                    }),
                },
              ]}
            />
          </ServerRow>
        ))}
      </CardList>
    </Section>
  );
}

function AssignedServers({ agent, servers, assigned }: GroupProps & { assigned: AssignedServer[] }) {
  const agent_id = agent.id;
  const isManager = can(agent, 'manage');
  const isAdmin = useIsAdmin();
  const useUnassigned: UseChoices = (search) => {
    const query = useQuery(readAll('listMcpServers', {}));
    const library = query.data?.filter(({ id }) => !assigned.some((server) => server.id === id)) ?? [];
    const items = matching(library, search, ({ name }) => name).map(({ id, name, transport }) => ({
      id,
      label: name,
      detail: TRANSPORT_NAMES[transport],
      pick: () => act(() => api.assignServer({ agent_id, server_id: id })),
    }));
    return { items, reads: [query] };
  };
  return (
    <Section
      title={t.library}
      hint={t.libraryHint}
      actions={
        isManager && (
          <Picker label={t.findServer} useChoices={useUnassigned}>
            <Button icon={PlusIcon}>{t.addFromWorkspace}</Button>
          </Picker>
        )
      }
    >
      <CardList empty={t.noAssigned}>
        {assigned.map(({ id: server_id, ...server }) => (
          <ServerRow
            key={server_id}
            server={server}
            badges={
              <>
                {servers.some(({ name, overridden }) => overridden && name === server.name) && (
                  <Badge tone="warning">{t.overridden}</Badge>
                )}
                {server.waits_for_approval && <Badge tone="warning">{t.waiting}</Badge>}
              </>
            }
            note={server.waits_for_approval ? t.waitingHint : t[server.delivery]}
          >
            {isAdmin && server.waits_for_approval && (
              <Button onClick={() => act(() => api.approveAssignment({ agent_id, server_id }))}>{t.approve}</Button>
            )}
            <Switch
              label={t.enable(server.name)}
              checked={server.enabled}
              disabled={!isManager}
              onChange={(enabled) => act(() => api.switchAssignment({ agent_id, server_id, enabled }))}
            />
            {isManager && (
              <IconButton
                icon={XIcon}
                label={words.removeNamed(server.name)}
                onClick={() => act(() => api.unassignServer({ agent_id, server_id }))}
              />
            )}
          </ServerRow>
        ))}
      </CardList>
    </Section>
  );
}

function InheritedServers({ agent, servers, problem }: GroupProps & { problem?: string }) {
  const isSwitchable = useRuntime(agent.runtime_id)?.tool_info.hides_mcp_servers && agent.runtime_mode !== 'cloud';
  const inherit = (inherit_runtime_mcp: boolean) =>
    act(() => api.updateAgent({ agent_id: agent.id, inherit_runtime_mcp }));
  return (
    <Section
      title={t.inherited}
      hint={t.inheritedHint}
      actions={
        isSwitchable && (
          <label className="flex items-center gap-2 text-muted">
            {t.inherit}
            <Switch
              label={t.inherit}
              checked={agent.inherit_runtime_mcp}
              disabled={!can(agent, 'manage')}
              onChange={inherit}
            />
          </label>
        )
      }
    >
      <CardList empty={problem ?? t.noInherited}>
        {servers.map((server) => (
          <ServerRow
            key={server.name}
            server={server}
            badges={
              server.overridden ? (
                <Badge tone="warning">{t.overriddenByRetinue}</Badge>
              ) : (
                !(server.enabled && agent.inherit_runtime_mcp) && <Badge>{t.off}</Badge>
              )
            }
          />
        ))}
      </CardList>
    </Section>
  );
}

export function McpTab() {
  const agent = useAgent();
  const effective = useQuery(read('getEffectiveServers', { agent_id: agent.id }));
  const assigned = useQuery(read('listAssignedServers', { agent_id: agent.id }));
  if (!effective.data || !assigned.data) return <Awaiting query={effective.data ? assigned : effective} />;
  const { supported, items, runtime_problem } = effective.data;
  if (!supported) return <Empty icon={UnplugIcon} title={t.unsupported} />;
  const from = (wanted: EffectiveServer['source']) => items.filter(({ source }) => source === wanted);
  return (
    <Column>
      <OwnServers agent={agent} servers={from('agent')} />
      <AssignedServers agent={agent} servers={from('workspace')} assigned={assigned.data.items} />
      <InheritedServers agent={agent} servers={from('runtime')} problem={runtime_problem} />
      {agent.permission_mode !== 'private' && can(agent, 'manage') && items.length > 0 && <DisclosureNotice />}
    </Column>
  );
}
