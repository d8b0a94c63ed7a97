import type { Agent, WaitReason } from '@retinue/contracts';
import { WAIT_REASONS } from '@retinue/contracts/task-states';
import { catalogue, Notice } from '../kit';

const translated = catalogue({
  runtime_offline: ['its runtime is offline', '运行时已离线'],
  runtime_private: ['its runtime has been made private', '运行时已设为私有'],
  sandbox_missing: [
    'its network must be restricted, and its runtime’s sandbox cannot do that',
    '其网络必须受限，但运行时的沙箱无法做到',
  ],
  retry_delay: ['a retry starts after a short delay', '重试将在片刻后开始'],
  conversation_busy: ['an earlier run of its conversation comes first', '同一对话中更早的运行尚未结束'],
  agent_at_capacity: ['the agent is at its concurrency limit', '智能体已达到并发上限'],
  machine_at_capacity: ['the machine is at its concurrency limit', '机器已达到并发上限'],
  agent_budget_spent: ['the agent’s budget for this month is used up', '智能体本月的预算已用完'],
  workspace_budget_spent: ['the workspace’s budget for this month is used up', '工作区本月的预算已用完'],
  awaiting_pickup: ['it is about to be picked up', '即将开始'],
});

/** Each of these finishes a sentence about a task or an agent that has to wait. Until a reason is translated, it has the API's words. */
export const waitCauses: Record<WaitReason, string> = { ...WAIT_REASONS, ...translated };

const waitLabels: Partial<Record<WaitReason, string>> = catalogue({
  runtime_offline: ['Offline', '离线'],
  runtime_private: ['Runtime is private', '运行时为私有'],
  sandbox_missing: ['No sandbox', '缺少沙箱'],
  agent_at_capacity: ['Busy', '忙碌'],
  machine_at_capacity: ['Machine is busy', '机器忙碌'],
  agent_budget_spent: ['Budget used up', '预算已用完'],
  workspace_budget_spent: ['Budget used up', '预算已用完'],
});

/** Says in a word or two why an agent's new task would wait, if it would. */
export const waitLabelOf = ({ wait_reason }: Pick<Agent, 'wait_reason'>): string | undefined =>
  wait_reason && waitLabels[wait_reason];

const t = catalogue({
  willWait: [(cause: string) => `A new run will wait: ${cause}.`, (cause: string) => `新的运行将等待：${cause}。`],
});

export function WaitNotice({ agent: { wait_reason, archived_at, runtime_bound } }: { agent: Agent }) {
  if (!wait_reason || archived_at || !runtime_bound) return null;
  return <Notice tone="warning">{t.willWait(waitCauses[wait_reason])}</Notice>;
}
