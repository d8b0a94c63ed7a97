import type { AgentActivity, PlacedAgent, RunStart, WaitReason } from '@retinue/contracts';
import type { Sql } from '@retinue/store';
import { findBusyConversations, readPlacedAgents, type AgentWithLoad } from './admission.queries.js';
import { admit } from './admit.js';

/** An agent that runs nothing has this status while a new task would wait for that reason. A queue that moves is no block. */
const STATUS_AT_REST: Record<WaitReason, AgentActivity['status']> = {
  runtime_offline: 'offline',
  runtime_private: 'blocked',
  sandbox_missing: 'blocked',
  agent_budget_spent: 'blocked',
  workspace_budget_spent: 'blocked',
  retry_delay: 'idle',
  conversation_busy: 'idle',
  agent_at_capacity: 'idle',
  machine_at_capacity: 'idle',
  awaiting_pickup: 'idle',
};

function activityOf(agent: AgentWithLoad, is_ready: boolean): AgentActivity & RunStart {
  const { running_tasks, queued_tasks, runtimes } = agent;
  const admission = admit({ status: 'queued', is_ready }, agent);
  const wait_reason = admission.verdict === 'wait' ? admission.reason : undefined;
  const status = running_tasks > 0 ? 'working' : STATUS_AT_REST[wait_reason ?? 'awaiting_pickup'];
  return {
    status,
    wait_reason,
    waits_for_conversation: !is_ready,
    runtime_mode: runtimes[0]?.runtime_mode ?? '',
    running_tasks,
    queued_tasks,
  };
}

/** Asks `admit` what would become of a new task for each agent. All that tells whether an agent can run comes from here. */
export async function readActivity(sql: Sql, agents: PlacedAgent[]): Promise<(AgentActivity & RunStart)[]> {
  const conversationIds = agents.flatMap(({ conversation_id }) => conversation_id ?? []);
  const [states, busy] = await Promise.all([
    readPlacedAgents(sql, agents),
    findBusyConversations(sql, conversationIds),
  ]);
  return agents.map(({ placement, conversation_id = '' }) =>
    activityOf(states.get(placement.agent_id)!, !busy.includes(conversation_id)),
  );
}
