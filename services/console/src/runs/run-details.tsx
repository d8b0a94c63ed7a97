import type { Task } from '@retinue/contracts';
import { useQuery } from '@tanstack/react-query';
import { Link } from '@tanstack/react-router';
import { clsx } from 'clsx';
import { runtimeName, runtimesQuery } from '../api';
import { formatAmount } from '../budgets/amounts';
import { Facts, formatDuration, formatMoment, locale, Section, useNow, words } from '../kit';
import { PersonName, TaskAgentName } from '../people/names';
import { RunPolicy } from '../sandbox/run-policy';
import { obstacles, t } from './text';

function Timeline({ task }: { task: Task }) {
  const { created_at, dispatched_at, started_at, completed_at } = task;
  const now = useNow(completed_at ? null : 1_000);
  const phases = [
    { label: t.waited, from: created_at, to: dispatched_at, colour: 'bg-series-rest' },
    { label: t.starting, from: dispatched_at, to: started_at, colour: 'bg-series-3' },
    { label: t.running, from: started_at, to: completed_at, colour: 'bg-series-1' },
  ].flatMap(({ from, to, ...phase }) => {
    const end = to ?? completed_at;
    return from ? [{ ...phase, from, ms: Math.max(1, (end ? Date.parse(end) : now) - Date.parse(from)) }] : [];
  });
  return (
    <Section title={t.timeline}>
      <div className="flex h-1.5 gap-0.5">
        {phases.map(({ label, ms, colour }) => (
          <span key={label} className={clsx('min-w-1 rounded-full', colour)} style={{ flex: ms }} />
        ))}
      </div>
      <ol className="flex flex-col gap-2">
        {phases.map(({ label, from, ms, colour }) => (
          <li key={label} className="flex items-center gap-2 tabular-nums">
            <span className={clsx('size-2 rounded-full', colour)} />
            <span className="flex-1">{label}</span>
            <time dateTime={from} className="text-muted">
              {new Date(from).toLocaleTimeString(locale)}
            </time>
            <span className="min-w-16 text-right whitespace-nowrap">{formatDuration(ms)}</span>
          </li>
        ))}
      </ol>
    </Section>
  );
}

const listed = (names: string[]) => names.join(', ') || words.none;
const mono = (text?: string | null) => text && <span className="font-mono text-xs">{text}</span>;

export function RunDetails({ task }: { task: Task }) {
  const { receipt, usage, issue_id, chat_session_id, parent_task_id } = task;

  const runtime = useQuery(runtimesQuery).data?.find(({ id }) => id === task.runtime_id);
  return (
    <>
      <Facts
        facts={[
          [words.agent, <TaskAgentName task={task} linked />],
          [t.startedBy, <PersonName id={task.originator_id} />],
          [
            t.source,
            issue_id ? (
              <Link to="/issues/$issueId" params={{ issueId: issue_id }} className="link">
                {t.openIssue}
              </Link>
            ) : (
              !task.is_builder &&
              chat_session_id && (
                <Link to="/chat/$chatId" params={{ chatId: chat_session_id }} className="link">
                  {t.openChat}
                </Link>
              )
            ),
          ],
          [words.runtime, runtime ? runtimeName(runtime) : receipt?.runtime_name],
          [
            t.passedOver,
            receipt?.passed_over?.map(({ runtime_name, reason }) => `${runtime_name}: ${obstacles[reason]}`).join('; '),
          ],
          [t.tokens, task.spent && formatAmount('tokens', task.spent.tokens)],
          [t.counted, task.spent && formatAmount('usd', task.spent.usd)],
          [t.created, formatMoment(task.created_at)],
          [
            t.attempt,
            parent_task_id && (
              <>
                {task.attempt} ·{' '}
                <Link to="/runs/$taskId" params={{ taskId: parent_task_id }} className="link">
                  {t.earlierAttempt}
                </Link>
              </>
            ),
          ],
          [t.branch, mono(task.branch_name)],
          [t.directory, mono(task.work_dir)],
        ]}
      />
      <Timeline task={task} />
      {usage?.map((used) => (
        <Section
          key={used.model}
          title={t.usage}
          actions={<span className="max-w-44 truncate text-muted">{used.model}</span>}
        >
          <Facts
            facts={[
              [t.input, used.input_tokens.toLocaleString(locale)],
              [t.output, used.output_tokens.toLocaleString(locale)],
              [t.cacheRead, used.cache_read_tokens.toLocaleString(locale)],
              [t.cacheWrite, used.cache_write_tokens.toLocaleString(locale)],
            ]}
          />
        </Section>
      ))}
      {receipt && (
        <Section title={t.receipt}>
          <Facts
            facts={[
              [t.revision, receipt.agent_revision],
              [t.tool, `${runtime?.tool_info.label ?? receipt.provider} ${receipt.tool_version ?? ''}`],
              [words.model, receipt.model || t.toolDefault],
              [t.isolation, receipt.isolation],
              [words.skills, listed(receipt.skills.map(({ name, hash }) => `${name} (${hash.slice(0, 7)})`))],
              [t.mcpServers, listed(receipt.mcp_servers)],
              [t.inheritedServers, receipt.inherited_mcp_servers?.join(', ')],
              [t.variables, listed(receipt.variables)],
            ]}
          />
        </Section>
      )}
      {receipt && <RunPolicy receipt={receipt} />}
    </>
  );
}
