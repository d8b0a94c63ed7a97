import type { Client } from '@retinue/client/client';
import type { ChangeType } from '@retinue/contracts';

/** A role or a name is part of most replies, so these make every live read stale. */
const SWEEPING = ['reset', 'member', 'workspace'] as const;

/**
 * Either the changes that make a read stale, besides the sweeping ones, or why the live stream cannot speak for it:
 * - `fixed`: it cannot change while the page is open, or has to stay as it was shown.
 * - `slow`: a machine or a whole log has to be asked, so it is repeated only when the person says so.
 * - `elsewhere`: it changes outside this workspace, so it is repeated whenever it comes into view.
 */
type Staleness = Exclude<ChangeType, (typeof SWEEPING)[number]>[] | 'fixed' | 'slow' | 'elsewhere';

/** Every read that the console makes. One that is missing here does not compile. */
export const STALE_AFTER = {
  getMe: [],
  getWorkspace: [],
  listWorkspaceRevisions: [],
  diffWorkspaceRevisions: 'fixed',
  listWorkspaces: 'elsewhere',
  getSignInMethods: 'fixed',
  previewInvitation: 'fixed',
  listMembers: [],
  listInvitations: ['invitation'],
  listTokens: ['token'],
  listJoinTokens: ['join_token'],

  listAgents: ['agent', 'task', 'runtime', 'skill'],
  getAgent: ['agent', 'task', 'runtime', 'skill'],
  getAvatar: 'fixed',
  listRevisions: ['agent'],
  diffRevisions: ['agent'],
  previewFile: 'fixed',
  listDrafts: ['draft'],
  getDraft: ['draft'],
  listDraftRevisions: ['draft'],
  diffDraftRevisions: 'fixed',
  listSkills: ['skill'],
  getSkill: ['skill'],
  listSkillRevisions: ['skill'],
  diffSkillRevisions: 'fixed',

  listMcpServers: ['mcp_server', 'agent'],
  listAssignedServers: ['mcp_server', 'agent', 'runtime'],
  getEffectiveServers: ['mcp_server', 'agent', 'runtime'],
  listWaitingAssignments: ['mcp_server', 'agent', 'runtime'],
  listWaitingSecrets: ['agent', 'runtime'],
  listIntegrations: ['mcp_server', 'agent'],
  listIntegrationCatalogue: 'fixed',
  finishConnection: 'fixed',

  listRuntimes: ['runtime'],
  listDeletedRuntimes: ['runtime'],
  listMachines: ['runtime'],
  listProfiles: ['profile'],
  listRuntimeModels: 'slow',
  listRuntimeSkills: 'slow',

  listTasks: ['task', 'runtime'],
  getTask: ['task', 'runtime'],
  getTaskPrompt: 'fixed',
  getRunStatistics: ['task'],
  getWorkspaceBudget: ['task'],
  getAgentSpending: ['task', 'agent'],

  listIssues: ['issue', 'agent', 'squad'],
  getIssue: ['issue', 'agent', 'squad', 'repository'],
  listIssueRevisions: ['issue'],
  diffIssueRevisions: 'fixed',
  listIssueRuns: ['task', 'agent', 'runtime'],
  listComments: ['comment', 'agent'],
  listWaitingText: ['issue', 'comment', 'agent', 'squad'],
  getComment: ['comment'],
  listCommentRevisions: ['comment'],
  diffCommentRevisions: 'fixed',
  previewComment: ['issue', 'task', 'agent', 'squad', 'runtime'],
  listAssignees: ['agent', 'squad', 'task', 'runtime'],
  listSquads: ['squad', 'agent'],
  getSquad: ['squad', 'agent'],
  listSquadRevisions: ['squad'],
  diffSquadRevisions: 'fixed',
  listSquadActivity: ['squad_activity', 'squad'],
  listChats: ['chat', 'agent'],
  getChat: ['chat', 'agent'],
  listChatMessages: ['chat', 'draft', 'agent'],
  listRepositories: ['repository'],

  listWebhooks: ['webhook'],
  listWebhookEvents: 'fixed',
  listWebhookDeliveries: ['webhook'],
  getWebhookDelivery: ['webhook'],
  listAudit: ['audit'],
  verifyAudit: 'slow',
} satisfies { [Name in keyof Client | 'previewFile']?: Staleness };

export type ReadName = keyof typeof STALE_AFTER;

declare module '@tanstack/react-query' {
  interface Register {
    queryKey: readonly [ReadName, ...unknown[]];
  }
}

export function isStaleAfter(name: ReadName, change: ChangeType): boolean {
  const staleness: Staleness = STALE_AFTER[name];
  if (staleness === 'fixed' || staleness === 'slow') return false;
  return [...SWEEPING, ...(staleness === 'elsewhere' ? [] : staleness)].includes(change);
}
