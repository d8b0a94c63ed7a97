import type { Task } from '@retinue/contracts';
import { isFinal } from '@retinue/contracts/task-states';
import { Link } from '@tanstack/react-router';
import { clsx } from 'clsx';
import { ChevronRightIcon, LoaderCircleIcon } from 'lucide-react';
import { memo, useCallback, useMemo, useState } from 'react';
import { Markdown } from '../content/markdown';
import { Badge, Feed, formatDuration, Loading, messageOf, Notice, toggled, Working } from '../kit';
import { limitsPassed } from '../sandbox/run-text';
import { TASK_LOOKS } from './run-list';
import { RunPrompt } from './run-prompt';
import { t, taskStatusNames, describeWait } from './text';
import { CallDetails } from './tool-call';
import { subjectOf } from './tool-inputs';
import type { TranscriptEntry } from './transcript-entries';
import { useTranscript } from './use-transcript';

interface EntryProps {
  entry: TranscriptEntry;
  isOpen: boolean;
  isLive: boolean;
  onToggle: (seq: number) => void;
}

const EntryView = memo(({ entry, isOpen, isLive, onToggle }: EntryProps) => {
  if (entry.type === 'text')
    return (
      <div className="py-2">
        <Markdown text={entry.text} />
      </div>
    );
  if (entry.type === 'error')
    return (
      <div className="py-1.5">
        <Notice tone="warning">{entry.text}</Notice>
      </div>
    );
  const { call, result } = entry.type === 'tool' ? entry : {};
  const thought = entry.type === 'tool' ? '' : entry.text;
  return (
    <>
      <button
        type="button"
        aria-expanded={isOpen}
        onClick={() => onToggle(entry.seq)}
        className="flex h-7 w-full items-center gap-2 rounded-md text-left text-muted hover:text-ink"
      >
        <ChevronRightIcon className={clsx(isOpen && 'rotate-90')} />
        <span className="max-w-1/2 shrink-0 truncate font-medium text-ink">
          {call ? (call.tool ?? t.tool) : t.thinking}
        </span>
        <span className={clsx('flex-1 truncate', call ? 'font-mono text-xs' : 'italic')}>
          {call ? subjectOf(call) : thought.slice(0, 200)}
        </span>
        {result?.is_error && <Badge tone="danger">{t.failed}</Badge>}
        {call && result && (
          <span className="text-xs tabular-nums">
            {formatDuration(Date.parse(result.created_at) - Date.parse(call.created_at))}
          </span>
        )}
        {call && !result && isLive && <LoaderCircleIcon className="animate-spin" />}
      </button>
      {isOpen &&
        (call ? (
          <CallDetails call={call} result={result} />
        ) : (
          <p className="mb-2 ml-6 whitespace-pre-wrap wrap-anywhere text-muted">{thought}</p>
        ))}
    </>
  );
});

function Outcome({ task, lastText }: { task: Task; lastText: string }) {
  const { status, wait_reason, error, failure_reason, result, retry_task_id } = task;
  if (wait_reason) return <Notice tone="accent">{describeWait(wait_reason)}</Notice>;
  if (!isFinal(status)) return <Working />;
  const limit = failure_reason && limitsPassed[failure_reason];
  return (
    <div className="flex flex-col gap-3">
      {task.transcript_expired_at && <Notice tone="accent">{t.transcriptExpired}</Notice>}
      {result?.trim() && !result.trim().endsWith(lastText.trim() || '\0') && <Markdown text={result} />}
      <Notice tone={TASK_LOOKS[status].tone}>
        <span className="font-medium">{taskStatusNames[status]}</span>
        {failure_reason && <code className="ml-2 font-mono text-xs">{failure_reason}</code>}
        {limit && <p className="mt-1">{limit}</p>}
        {error && <p className="mt-1 whitespace-pre-wrap">{error}</p>}
        {retry_task_id && (
          <Link to="/runs/$taskId" params={{ taskId: retry_task_id }} className="link mt-1 block">
            {t.retriedAs}
          </Link>
        )}
      </Notice>
    </div>
  );
}

const keyOf = (row: TranscriptEntry | 'prompt' | 'outcome'): string =>
  typeof row === 'string' ? row : String(row.seq);

export function Transcript({ task }: { task: Task }) {
  const { entries, isComplete, error } = useTranscript(task.id);
  const [follows] = useState(!isFinal(task.status));
  const [open, setOpen] = useState<number[]>([]);
  const toggle = useCallback((seq: number) => setOpen((earlier) => toggled(earlier, seq)), []);
  const rows = useMemo(() => ['prompt' as const, ...entries, 'outcome' as const], [entries]);
  const last = entries.at(-1);
  return (
    <Feed label={t.transcript} items={rows} keyOf={keyOf} follows={follows}>
      {(row) => {
        if (row === 'prompt') return <RunPrompt task={task} />;
        if (row !== 'outcome')
          return <EntryView entry={row} isOpen={open.includes(row.seq)} isLive={!isComplete} onToggle={toggle} />;
        if (error) return <Notice tone="danger">{messageOf(error)}</Notice>;
        if (isFinal(task.status) && !isComplete) return <Loading rows={2} />;
        return (
          <div className="pt-2">
            <Outcome task={task} lastText={last?.type === 'text' ? last.text : ''} />
          </div>
        );
      }}
    </Feed>
  );
}
