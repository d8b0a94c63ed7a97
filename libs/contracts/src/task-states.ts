import { STALL_REASONS } from './stall-reasons.generated.js';

export const TASK_STATUSES = [
  'deferred',
  'queued',
  'dispatched',
  'running',
  'completed',
  'failed',
  'cancelled',
] as const;
export type TaskStatus = (typeof TASK_STATUSES)[number];

const NEXT: Record<TaskStatus, TaskStatus[]> = {
  deferred: ['queued', 'failed', 'cancelled'],
  queued: ['dispatched', 'failed', 'cancelled'],
  // A run that could not start ends without ever running.
  dispatched: ['running', 'completed', 'failed', 'cancelled'],
  running: ['completed', 'failed', 'cancelled'],
  completed: [],
  failed: [],
  cancelled: [],
};

export const canMove = (from: TaskStatus, to: TaskStatus): boolean => NEXT[from].includes(to);
export const isFinal = (status: TaskStatus): boolean => NEXT[status].length === 0;

/** A tool's descriptor names the failure of its stalled runs in this form. */
export type StallReason = `${string}_inactivity`;

export const FAILURE_REASONS = [
  'queued_expired',
  'access_revoked',
  'runtime_offline',
  'runtime_recovery',
  'skill_download_failed',
  'timeout',
  'idle_watchdog',
  'iteration_limit',
  'agent_blocked',
  'api_invalid_request',
  ...STALL_REASONS,
  'agent_error.provider_auth_or_access',
  'agent_error.provider_quota_limit',
  'agent_error.provider_capacity_or_rate_limit',
  'agent_error.provider_server_error',
  'agent_error.provider_network',
  'agent_error.model_not_found_or_unavailable',
  'agent_error.context_overflow',
  'agent_error.missing_config',
  'agent_error.runtime_missing_executable',
  'agent_error.runtime_version_unsupported',
  'agent_error.process_failure',
  'agent_error.empty_or_unparseable_output',
  'agent_error.agent_timeout',
  'agent_error.unknown',
  'checkout_failed',
  'budget_exceeded',
  'memory_limit',
  'process_limit',
  'disk_limit',
] as const;
export type FailureReason = (typeof FAILURE_REASONS)[number];

export const WAIT_REASONS = {
  runtime_offline: 'its runtime is offline',
  runtime_private: "its runtime is private, and not the agent's owner's",
  sandbox_missing: "its network must be restricted, and its runtime's sandbox cannot do that",
  retry_delay: 'it is a retry, and starts after a short delay',
  conversation_busy: 'an earlier task of its conversation comes first',
  agent_at_capacity: 'the agent is running as many tasks as it may',
  machine_at_capacity: 'the machine is running as many tasks as it may',
  awaiting_pickup: 'it is about to be picked up',
  agent_budget_spent: "the agent's budget for this month is used up",
  workspace_budget_spent: "the workspace's budget for this month is used up",
} as const;
export type WaitReason = keyof typeof WAIT_REASONS;

/** Why work passes one of its agent's runtimes by. */
export const OBSTACLES = ['offline', 'private', 'sandbox_missing', 'out_of_quota', 'rate_limited'] as const;
export type Obstacle = (typeof OBSTACLES)[number];

/** From lowest to highest: a priority's number is its index. */
export const PRIORITIES = ['none', 'low', 'medium', 'high', 'urgent'] as const;
export type Priority = (typeof PRIORITIES)[number];
