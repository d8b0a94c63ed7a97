import { ISSUE_STATUSES } from '@retinue/contracts/issue-states';
import { PRIORITIES, TASK_STATUSES } from '@retinue/contracts/task-states';
import { createRootRoute, createRoute, lazyRouteComponent } from '@tanstack/react-router';
import { machinesQuery, membersQuery, queryClient, read, readAll, readPages, runtimesQuery, skillsQuery } from '../api';
import { Shell } from './shell';

/** Every page's address, what it keeps in the query string, and what is read before it shows. */
const root = createRootRoute({ component: Shell });
const getParentRoute = () => root;

const page = lazyRouteComponent;
const need = queryClient.ensureQueryData.bind(queryClient);
/** A list shows its own loading and failure. */
const start = queryClient.prefetchInfiniteQuery.bind(queryClient);

/** Takes any text for a name that has `String`, and otherwise one of its list. */
function searchOf<const Shape extends Record<string, StringConstructor | readonly string[]>>(shape: Shape) {
  type Search = { [Name in keyof Shape]?: Shape[Name] extends readonly (infer Value)[] ? Value : string };
  return (search: Record<string, unknown>) =>
    Object.fromEntries(
      Object.entries(shape).map(([name, values]) => [
        name,
        typeof values === 'function' || values.includes(search[name] as string) ? search[name] : undefined,
      ]),
    ) as Search;
}

const PERIOD = { days: ['7', '30', '90'] } as const;

const overview = createRoute({
  getParentRoute,
  path: '/',
  validateSearch: searchOf(PERIOD),
  loader: () =>
    Promise.all([need(runtimesQuery), need(read('listTasks', { limit: 8 })), need(read('listAgents', { limit: 1 }))]),
  component: page(() => import('../overview/overview-page'), 'OverviewPage'),
});

const issues = createRoute({
  getParentRoute,
  path: 'issues',
  validateSearch: searchOf({
    view: ['board'],
    q: String,
    status: [...ISSUE_STATUSES, 'open', 'all'],
    priority: PRIORITIES,
    assignee: String,
    mention: String,
  }),
  loader: () => start(readPages('listIssues', { open: true })),
  component: page(() => import('../issues/issues-page'), 'IssuesPage'),
});
const issue = createRoute({
  getParentRoute,
  path: 'issues/$issueId',
  validateSearch: searchOf({ mention: String }),
  loader: ({ params: { issueId: issue_id } }) =>
    Promise.all([
      need(read('getIssue', { issue_id })),
      start(readPages('listComments', { issue_id, newest_first: true })),
    ]),
  component: page(() => import('../issues/issue-page'), 'IssuePage'),
});

const chats = createRoute({
  getParentRoute,
  path: 'chat',
  component: page(() => import('../chat/chat-layout'), 'ChatLayout'),
  remountDeps: () => null,
});
const withAgent = searchOf({ agent: String });
const newChat = createRoute({
  getParentRoute: () => chats,
  path: '/',
  validateSearch: withAgent,
  loaderDeps: ({ search }) => search,
  loader: ({ deps }) => deps.agent && need(read('getAgent', { agent_id: deps.agent })),
  component: page(() => import('../chat/new-chat'), 'NewChatPage'),
});
const chat = createRoute({
  getParentRoute: () => chats,
  path: '$chatId',
  loader: ({ params: { chatId: chat_id } }) =>
    Promise.all([need(read('getChat', { chat_id })), start(readPages('listChatMessages', { chat_id }))]),
  component: page(() => import('../chat/chat-page'), 'ChatPage'),
});

const runs = createRoute({
  getParentRoute,
  path: 'runs',
  validateSearch: searchOf({ status: TASK_STATUSES, agent: String }),
  loader: () => start(readPages('listTasks', {})),
  component: page(() => import('../runs/runs-page'), 'RunsPage'),
});
const run = createRoute({
  getParentRoute,
  path: 'runs/$taskId',
  loader: ({ params }) => need(read('getTask', { task_id: params.taskId })),
  component: page(() => import('../runs/run-page'), 'RunPage'),
});

const agents = createRoute({
  getParentRoute,
  path: 'agents',
  validateSearch: searchOf({ q: String, show: ['all'] }),
  loader: () => Promise.all([need(runtimesQuery), start(readPages('listAgents', {}))]),
  component: page(() => import('../agents/agents-page'), 'AgentsPage'),
});
const newAgent = createRoute({
  getParentRoute,
  path: 'agents/new',
  validateSearch: searchOf({ runtime: String, from: String, draft: String, created: String }),
  loader: () => Promise.all([need(runtimesQuery), need(machinesQuery), need(skillsQuery), need(membersQuery)]),
  component: page(() => import('../new-agent/new-agent-page'), 'NewAgentPage'),
});
const agent = createRoute({
  getParentRoute,
  path: 'agents/$agentId',
  loader: ({ params }) =>
    Promise.all([
      need(read('getAgent', { agent_id: params.agentId })),
      need(runtimesQuery),
      need(membersQuery),
      need(skillsQuery),
    ]),
  component: page(() => import('../agents/agent-layout'), 'AgentLayout'),
});
const inAgent = () => agent;
const agentTabs = [
  createRoute({
    getParentRoute: inAgent,
    path: '/',
    validateSearch: searchOf(PERIOD),
    component: page(() => import('../agents/overview-tab'), 'OverviewTab'),
  }),
  createRoute({
    getParentRoute: inAgent,
    path: 'runs',
    component: page(() => import('../agents/overview-tab'), 'RunsTab'),
  }),
  createRoute({
    getParentRoute: inAgent,
    path: 'instructions',
    component: page(() => import('../agent-settings/instructions'), 'InstructionsTab'),
  }),
  createRoute({
    getParentRoute: inAgent,
    path: 'skills',
    component: page(() => import('../agents/skills-tab'), 'SkillsTab'),
  }),
  createRoute({ getParentRoute: inAgent, path: 'mcp', component: page(() => import('../mcp/agent-tab'), 'McpTab') }),
  createRoute({
    getParentRoute: inAgent,
    path: 'integrations',
    component: page(() => import('../integrations/integrations-tab'), 'IntegrationsTab'),
  }),
  createRoute({
    getParentRoute: inAgent,
    path: 'revisions',
    validateSearch: searchOf({ revision: String, against: ['current'] }),
    component: page(() => import('../agents/revisions-tab'), 'RevisionsTab'),
  }),
  createRoute({
    getParentRoute: inAgent,
    path: 'settings',
    validateSearch: searchOf({
      section: ['runtime', 'fallbacks', 'budget', 'access', 'network', 'concurrency', 'variables', 'arguments'],
      focus: ['starters'],
    }),
    component: page(() => import('../agent-settings/settings-tab'), 'SettingsTab'),
  }),
] as const;

const squads = createRoute({
  getParentRoute,
  path: 'squads',
  validateSearch: searchOf({ add: String }),
  loader: () => need(readAll('listSquads', {})),
  component: page(() => import('../squads/squads-page'), 'SquadsPage'),
});
const squad = createRoute({
  getParentRoute,
  path: 'squads/$squadId',
  loader: ({ params }) => need(read('getSquad', { squad_id: params.squadId })),
  component: page(() => import('../squads/squad-page'), 'SquadPage'),
});

const skills = createRoute({
  getParentRoute,
  path: 'skills',
  validateSearch: searchOf({ q: String }),
  loader: () => need(skillsQuery),
  component: page(() => import('../skills/skills-page'), 'SkillsPage'),
});
const skill = createRoute({
  getParentRoute,
  path: 'skills/$skillId',
  validateSearch: searchOf({ file: String }),
  loader: ({ params }) => need(read('getSkill', { skill_id: params.skillId })),
  component: page(() => import('../skills/skill-page'), 'SkillPage'),
});

const runtimes = createRoute({
  getParentRoute,
  path: 'runtimes',
  loader: () => Promise.all([need(runtimesQuery), need(machinesQuery), need(membersQuery)]),
  component: page(() => import('../runtimes/runtimes-page'), 'RuntimesPage'),
});

const settings = createRoute({
  getParentRoute,
  path: 'settings',
  component: page(() => import('../settings/workspace'), 'SettingsLayout'),
});
const inSettings = () => settings;
const settingsPages = [
  createRoute({
    getParentRoute: inSettings,
    path: '/',
    component: page(() => import('../settings/workspace'), 'WorkspaceSettingsPage'),
  }),
  createRoute({
    getParentRoute: inSettings,
    path: 'members',
    loader: () => need(membersQuery),
    component: page(() => import('../settings/members'), 'MembersPage'),
  }),
  createRoute({
    getParentRoute: inSettings,
    path: 'mcp',
    loader: () => need(readAll('listMcpServers', {})),
    component: page(() => import('../mcp/library-page'), 'LibraryPage'),
  }),
  createRoute({
    getParentRoute: inSettings,
    path: 'repositories',
    loader: () => need(read('listRepositories', {})),
    component: page(() => import('../settings/repositories'), 'RepositoriesPage'),
  }),
  createRoute({
    getParentRoute: inSettings,
    path: 'webhooks',
    validateSearch: searchOf({ webhook: String }),
    component: page(() => import('../webhooks/webhooks-page'), 'WebhooksPage'),
  }),
  createRoute({
    getParentRoute: inSettings,
    path: 'budget',
    component: page(() => import('../budgets/budget-page'), 'BudgetPage'),
  }),
  createRoute({
    getParentRoute: inSettings,
    path: 'audit',
    validateSearch: searchOf({ action: String, actor: String, agent: String, since: String }),
    loader: () => need(membersQuery),
    component: page(() => import('../audit/audit-page'), 'AuditPage'),
  }),
  createRoute({
    getParentRoute: inSettings,
    path: 'account',
    component: page(() => import('../settings/account'), 'AccountPage'),
  }),
  createRoute({
    getParentRoute: inSettings,
    path: 'tokens',
    loader: () => need(read('listTokens', {})),
    component: page(() => import('../settings/tokens'), 'TokensPage'),
  }),
] as const;

export const routeTree = root.addChildren([
  overview,
  issues,
  issue,
  chats.addChildren([newChat, chat]),
  runs,
  run,
  agents,
  newAgent,
  agent.addChildren(agentTabs),
  squads,
  squad,
  skills,
  skill,
  runtimes,
  settings.addChildren(settingsPages),
]);
