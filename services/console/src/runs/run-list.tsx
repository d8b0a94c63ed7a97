import type { ListTasks, Task, TaskStatus } from '@retinue/contracts';
import { useQuery } from '@tanstack/react-query';
import { Link } from '@tanstack/react-router';
import { clsx } from 'clsx';
import {
  ActivityIcon,
  CircleCheckIcon,
  CircleSlashIcon,
  CircleXIcon,
  ClockIcon,
  LoaderCircleIcon,
  type LucideIcon,
} from 'lucide-react';
import { read, usePages } from '../api';
import {
  Ago,
  Awaiting,
  ButtonLink,
  CardList,
  Empty,
  formatDuration,
  PagedList,
  Section,
  toneClass,
  useNow,
  words,
  type Tone,
} from '../kit';
import { TaskAgentName } from '../people/names';
import { t, taskStatusNames, describeWait } from './text';

export const TASK_LOOKS: Record<TaskStatus, { icon: LucideIcon; tone: Tone }> = {
  deferred: { icon: ClockIcon, tone: 'neutral' },
  queued: { icon: ClockIcon, tone: 'neutral' },
  dispatched: { icon: LoaderCircleIcon, tone: 'accent' },
  running: { icon: LoaderCircleIcon, tone: 'accent' },
  completed: { icon: CircleCheckIcon, tone: 'success' },
  failed: { icon: CircleXIcon, tone: 'danger' },
  cancelled: { icon: CircleSlashIcon, tone: 'neutral' },
};

export function TaskMark({ status }: { status: TaskStatus }) {
  const { icon: Icon, tone } = TASK_LOOKS[status];
  return (
    <Icon
      role="img"
      aria-label={taskStatusNames[status]}
      className={clsx(toneClass(tone), tone === 'accent' && 'animate-spin')}
    />
  );
}

export function RunTime({ task: { started_at, completed_at } }: { task: Task }) {
  const now = useNow(started_at && !completed_at ? 1_000 : null);
  return started_at && formatDuration((completed_at ? Date.parse(completed_at) : now) - Date.parse(started_at));
}

function RunRow({ task, showsAgent }: { task: Task; showsAgent: boolean }) {
  return (
    <Link to="/runs/$taskId" params={{ taskId: task.id }} className="row">
      <TaskMark status={task.status} />
      <span className="flex-1 truncate">{task.trigger_summary}</span>
      {task.wait_reason && (
        <span className="truncate text-xs text-muted max-lg:hidden">{describeWait(task.wait_reason)}</span>
      )}
      {showsAgent && (
        <span className="w-44 shrink-0 text-muted max-sm:hidden">
          <TaskAgentName task={task} />
        </span>
      )}
      <span className="w-20 shrink-0 text-right text-xs whitespace-nowrap text-muted tabular-nums max-sm:hidden">
        <RunTime task={task} />
      </span>
      <Ago time={task.created_at} className="shrink-0 text-right text-xs sm:w-24" />
    </Link>
  );
}

export function RunList({ agent_id, status }: Pick<ListTasks, 'agent_id' | 'status'>) {
  return (
    <PagedList
      label={words.runs}
      pages={usePages('listTasks', { agent_id, status })}
      empty={
        <Empty
          icon={ActivityIcon}
          title={status ? words.noMatches : t.noRuns}
          hint={status ? undefined : t.noRunsHint}
        />
      }
    >
      {(task) => <RunRow task={task} showsAgent={!agent_id} />}
    </PagedList>
  );
}

export function RecentRuns({ agent_id }: { agent_id?: string }) {
  const query = useQuery(read('listTasks', { agent_id, limit: 8 }));
  return (
    <Section
      title={t.recent}
      actions={
        <ButtonLink to="/runs" search={{ agent: agent_id }} variant="ghost">
          {t.viewAll}
        </ButtonLink>
      }
    >
      {query.data ? (
        <CardList empty={t.noRunsHint}>
          {query.data.items.map((task) => (
            <li key={task.id} className="*:border-0">
              <RunRow task={task} showsAgent={!agent_id} />
            </li>
          ))}
        </CardList>
      ) : (
        <Awaiting query={query} rows={3} />
      )}
    </Section>
  );
}
