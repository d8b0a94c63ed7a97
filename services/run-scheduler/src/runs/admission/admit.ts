/**
 * This file alone decides whether a task may start. The dispatcher asks it whom to serve, pick-up asks it again with
 * Access in hand, and the transaction that commits a dispatch asks it last, under locks. It also gives the
 * `wait_reason` of a task, and that of an agent.
 */
import type { Cap, FailureReason, TaskStatus, WaitReason } from '@retinue/contracts';
import { capsOf } from '../../budgets/caps.js';
import type { AgentState, RuntimeState } from './agent-state.js';
import { barrierOn, chooseRuntime } from './runtime-choice.js';

/** A candidate is a task that is deferred or queued. */
export interface Candidate {
  status: TaskStatus;
  /** No other task of its conversation is running or comes before it, as the view `ready_tasks` says. */
  is_ready: boolean;
  /** Only pick-up asks access whether the originator may still run the agent. */
  has_access?: boolean;
  /** Only the search for expired tasks sets this, to the time that a task may wait and that this one has passed. */
  waited_past_ms?: number;
}

export const REFUSALS = {
  access_revoked: 'The person who started this task may no longer run the agent.',
  queued_expired: "The agent's runtime stayed offline. Start its daemon, then retry the task.",
} satisfies Partial<Record<FailureReason, string>>;

export type Admission =
  | { verdict: 'start'; runtime: RuntimeState }
  | { verdict: 'wait'; reason: WaitReason }
  | { verdict: 'refuse'; reason: keyof typeof REFUSALS };

interface Situation {
  task: Candidate;
  agent: AgentState;
  /** This runtime would get the task. It is undefined if the agent has none. */
  runtime: RuntimeState | undefined;
}

const isSpent = (scope: Cap['scope'], { budget }: AgentState): boolean =>
  budget !== undefined && capsOf(budget).some((cap) => cap.scope === scope && cap.allowance === 0);

/** A task waits for the first of these reasons that holds. Each reason in the contracts needs a rule here. */
const WAIT_RULES: Record<Exclude<WaitReason, 'awaiting_pickup'>, (situation: Situation) => boolean> = {
  agent_budget_spent: ({ agent }) => isSpent('agent', agent),
  workspace_budget_spent: ({ agent }) => isSpent('workspace', agent),
  runtime_offline: ({ runtime, agent }) => barrierOn(runtime, agent) === 'offline',
  retry_delay: ({ task }) => task.status === 'deferred',
  runtime_private: ({ runtime, agent }) => barrierOn(runtime, agent) === 'private',
  sandbox_missing: ({ runtime, agent }) => barrierOn(runtime, agent) === 'sandbox_missing',
  conversation_busy: ({ task }) => !task.is_ready,
  agent_at_capacity: ({ agent }) => agent.free_slots <= 0,
  machine_at_capacity: ({ runtime }) => runtime!.free_slots <= 0,
};
const RULED_REASONS = Object.keys(WAIT_RULES) as (keyof typeof WAIT_RULES)[];

function hasExpired({ task: { status, waited_past_ms }, agent, runtime }: Situation): boolean {
  if (status !== 'queued' || waited_past_ms === undefined || !runtime) return false;
  return agent.runtimes.every(({ offline_for_ms }) => (offline_for_ms ?? 0) > waited_past_ms);
}

export function admit(task: Candidate, agent: AgentState): Admission {
  if (task.has_access === false) return { verdict: 'refuse', reason: 'access_revoked' };
  const situation = { task, agent, runtime: chooseRuntime(agent) };
  const reason = RULED_REASONS.find((candidate) => WAIT_RULES[candidate](situation));
  if (reason === 'runtime_offline' && hasExpired(situation)) return { verdict: 'refuse', reason: 'queued_expired' };
  return reason ? { verdict: 'wait', reason } : { verdict: 'start', runtime: situation.runtime! };
}

export const waitReasonOf = (admission: Admission): WaitReason =>
  admission.verdict === 'wait' ? admission.reason : 'awaiting_pickup';

export const endingFor = (reason: keyof typeof REFUSALS) =>
  ({ status: 'failed', failure_reason: reason, error: REFUSALS[reason] }) as const;
