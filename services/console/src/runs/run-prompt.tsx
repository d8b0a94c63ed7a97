import type { Task } from '@retinue/contracts';
import { useQuery } from '@tanstack/react-query';
import { read } from '../api';
import { messageOf, Notice } from '../kit';

/** A task's summary is cut at this length, so a shorter one is the whole prompt. */
const SUMMARY_LENGTH = 200;

export function RunPrompt({ task: { id: task_id, issue_id, is_builder, trigger_summary } }: { task: Task }) {
  const isCut = trigger_summary.length >= SUMMARY_LENGTH && !issue_id && !is_builder;
  const { data, error } = useQuery({ ...read('getTaskPrompt', { task_id }), enabled: isCut });
  return (
    <>
      <p className="mb-3 rounded-lg bg-hover/60 px-3 py-2 whitespace-pre-wrap wrap-anywhere">
        {data?.prompt ?? trigger_summary}
      </p>
      {error && <Notice tone="danger">{messageOf(error)}</Notice>}
    </>
  );
}
