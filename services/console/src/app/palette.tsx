import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useNavigate } from '@tanstack/react-router';
import {
  ArrowRightLeftIcon,
  CircleDotIcon,
  PlugIcon,
  PlusIcon,
  SettingsIcon,
  SunMoonIcon,
  type LucideIcon,
} from 'lucide-react';
import { read, workspacePath, workspacesQuery } from '../api';
import { openNewIssue } from '../issues/open-new-issue';
import {
  Avatar,
  drawer,
  matching,
  openDialog,
  Overlay,
  PickList,
  setTheme,
  themeNames,
  THEMES,
  words,
  type Choices,
  type Pickable,
} from '../kit';
import { DESTINATIONS, useSettingsPages } from '../navigation/pages';
import { openConnectMachine } from '../runtimes/open-connect';
import { t } from './text';

const FEW = 6;

function useCommands(search: string): Choices {
  const navigate = useNavigate();
  const options = { enabled: search.trim() !== '', placeholderData: keepPreviousData };
  const agents = useQuery({ ...read('listAgents', { search, limit: FEW }), ...options });
  const issues = useQuery({ ...read('listIssues', { search, limit: FEW }), ...options });
  const command = (label: string, Icon: LucideIcon, pick: () => unknown, detail?: string): Pickable => ({
    id: label + detail,
    label,
    icon: <Icon className="text-muted" />,
    detail,
    pick,
  });

  const commands = [
    command(t.newIssue, PlusIcon, () => openNewIssue(), 'C'),
    command(t.newAgent, PlusIcon, () => navigate({ to: '/agents/new' })),
    ...DESTINATIONS.map(({ to, label, icon, key }) =>
      command(label, icon, () => navigate({ to }), `G ${key.toUpperCase()}`),
    ),
    ...useSettingsPages().map(({ to, label }) => command(label, SettingsIcon, () => navigate({ to }), words.settings)),
    command(t.connectMachine, PlugIcon, openConnectMachine),
    ...THEMES.map((theme) => command(themeNames[theme], SunMoonIcon, () => setTheme(theme))),
    ...(useQuery(workspacesQuery).data?.items ?? []).map(({ id, name, slug }) => ({
      ...command(name, ArrowRightLeftIcon, () => location.assign(workspacePath(slug)), t.workspace),
      id,
    })),
  ];
  if (!options.enabled) return { items: commands };
  const items = [
    ...matching(commands, search, ({ label }) => label),
    ...(agents.data?.items ?? []).map(({ id, name, avatar_url }) => ({
      id,
      label: name,
      icon: <Avatar name={name} url={avatar_url} size="sm" />,
      detail: words.agent,
      isStale: agents.isPlaceholderData,
      pick: () => void navigate({ to: '/agents/$agentId', params: { agentId: id } }),
    })),
    ...(issues.data?.items ?? []).map(({ title, identifier }) => ({
      ...command(
        title,
        CircleDotIcon,
        () => navigate({ to: '/issues/$issueId', params: { issueId: identifier } }),
        identifier,
      ),
      isStale: issues.isPlaceholderData,
    })),
  ];
  return { items, reads: [agents, issues] };
}

export function openPalette(): void {
  drawer.set(false);
  openDialog((close) => (
    <Overlay title={t.palette} onClose={close} className="floating inset-x-3 top-[14dvh] mx-auto max-w-xl">
      <PickList label={t.palette} useChoices={useCommands} onPicked={close} className="max-h-[50dvh]" />
    </Overlay>
  ));
}
