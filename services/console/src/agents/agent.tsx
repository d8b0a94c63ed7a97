import type { Agent, Runtime } from '@retinue/contracts';
import { useParams } from '@tanstack/react-router';
import { accessOf, scopeNames } from '../agent-fields/names';
import { can, read, runtimesQuery, useData } from '../api';
import { StatusDot, words } from '../kit';
import { waitLabelOf } from '../people/waits';
import { t } from './text';

/** The agent whose page this is. */
export function useAgent(): Agent {
  return useData(read('getAgent', { agent_id: useParams({ from: '/agents/$agentId' }).agentId }));
}

export const useRuntime = (id: string | undefined): Runtime | undefined =>
  useData(runtimesQuery).find((runtime) => runtime.id === id);

export function accessName(agent: Agent): string {
  const scope = accessOf(agent).permission_scope;
  return scope === 'private' && !can(agent, 'change_access') ? t.ownerOnly : scopeNames[scope];
}

const STATUS_TONES = { idle: 'success', working: 'accent', offline: 'neutral', blocked: 'warning' } as const;

export function Availability({ agent }: { agent: Agent }) {
  const { status, archived_at, runtime_bound } = agent;
  if (archived_at) return <StatusDot tone="neutral">{words.archived}</StatusDot>;
  if (!runtime_bound) return <StatusDot tone="warning">{t.unbound}</StatusDot>;
  const wait = waitLabelOf(agent);
  return <StatusDot tone={wait && status === 'idle' ? 'warning' : STATUS_TONES[status]}>{wait ?? t[status]}</StatusDot>;
}

export function Workload({ agent: { running_tasks, queued_tasks, max_concurrent_tasks } }: { agent: Agent }) {
  return (
    <span className="inline-flex items-center gap-2 whitespace-nowrap text-muted tabular-nums">
      <span className="h-1 w-8 overflow-hidden rounded-full bg-hover">
        <span
          className="block h-full bg-action"
          style={{ width: `${(100 * running_tasks) / max_concurrent_tasks}%` }}
        />
      </span>
      {running_tasks}/{max_concurrent_tasks}
      {queued_tasks > 0 && <span className="text-xs text-warning">{t.queued(queued_tasks)}</span>}
    </span>
  );
}
