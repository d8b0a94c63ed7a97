import {
  ActivityIcon,
  BookOpenIcon,
  BotIcon,
  CircleDotIcon,
  LayoutDashboardIcon,
  MessageSquareIcon,
  MonitorIcon,
  SettingsIcon,
  UsersIcon,
} from 'lucide-react';
import { useIsAdmin } from '../api';
import { catalogue, words } from '../kit';

/** The sidebar, the palette and the shortcuts all read this. "G", then the key, goes there. */
export const DESTINATIONS = [
  { to: '/', label: words.overview, icon: LayoutDashboardIcon, key: 'o' },
  { to: '/issues', label: words.issues, icon: CircleDotIcon, key: 'i' },
  { to: '/chat', label: words.chat, icon: MessageSquareIcon, key: 'c' },
  { to: '/runs', label: words.runs, icon: ActivityIcon, key: 'r' },
  { to: '/agents', label: words.agents, icon: BotIcon, key: 'a' },
  { to: '/squads', label: words.squads, icon: UsersIcon, key: 'q' },
  { to: '/skills', label: words.skills, icon: BookOpenIcon, key: 'k' },
  { to: '/runtimes', label: words.runtimes, icon: MonitorIcon, key: 'm' },
  { to: '/settings', label: words.settings, icon: SettingsIcon, key: 's' },
] as const;

export const settingsNames = catalogue({
  general: ['General', '常规'],
  members: ['Members', '成员'],
  mcp: ['MCP servers', 'MCP 服务器'],
  repositories: ['Repositories', '代码仓库'],
  webhooks: ['Webhooks', 'Webhook'],
  budget: ['Budget', '预算'],
  audit: ['Audit log', '审计日志'],
  account: ['Account', '账户'],
  tokens: ['Tokens', '令牌'],
});

const SETTINGS_PAGES = [
  { to: '/settings', label: settingsNames.general },
  { to: '/settings/members', label: settingsNames.members },
  { to: '/settings/mcp', label: settingsNames.mcp },
  { to: '/settings/repositories', label: settingsNames.repositories },
  { to: '/settings/webhooks', label: settingsNames.webhooks, adminsOnly: true },
  { to: '/settings/budget', label: settingsNames.budget },
  { to: '/settings/audit', label: settingsNames.audit, adminsOnly: true },
  { to: '/settings/account', label: settingsNames.account },
  { to: '/settings/tokens', label: settingsNames.tokens },
] as const;

export function useSettingsPages() {
  const isAdmin = useIsAdmin();
  return SETTINGS_PAGES.filter((page) => isAdmin || !('adminsOnly' in page));
}
