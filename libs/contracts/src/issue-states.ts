export const ISSUE_STATUSES = ['backlog', 'todo', 'in_progress', 'in_review', 'done', 'blocked', 'cancelled'] as const;
export type IssueStatus = (typeof ISSUE_STATUSES)[number];

export const CLOSED_STATUSES: readonly IssueStatus[] = ['done', 'cancelled'];

export const ASSIGNEE_TYPES = ['member', 'agent', 'squad'] as const;
export type AssigneeType = (typeof ASSIGNEE_TYPES)[number];

export const ISSUE_SORTS = ['created_at', 'updated_at', 'number', 'priority', 'status', 'title'] as const;
export type IssueSort = (typeof ISSUE_SORTS)[number];

export const SQUAD_OUTCOMES = ['action', 'no_action', 'failed'] as const;
export type SquadOutcome = (typeof SQUAD_OUTCOMES)[number];

/** What came of calling on an agent. Only the first three lead to a run. */
export const TRIGGER_STATUSES = {
  queued: 'has a new task',
  coalesced: 'gets this in the task that is already waiting',
  deferred: 'gets this once its current task on the issue has ended',
  invocation_not_allowed: 'was not started: you may not run it, or it does not exist',
  agent_archived: 'was not started: it is archived',
  agent_unbound: 'was not started: it has no runtime',
  already_running: 'was not started again: it is the agent that asked',
  chain_limit_reached: 'was not started: the chain of agents starting agents has reached its limit',
} as const;
export type TriggerStatus = keyof typeof TRIGGER_STATUSES;

/** The Markdown that mentions someone in a comment. Only the link's target counts. */
export const mentionOf = (type: AssigneeType, id: string, name: string): string =>
  `[@${name.replaceAll(/[[\]\\`]/g, '').replaceAll(/\s+/g, ' ')}](mention://${type}/${id})`;
