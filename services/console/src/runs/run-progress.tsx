import type { Task } from '@retinue/contracts';
import { Working } from '../kit';
import { describeWait } from './text';
import { subjectOf } from './tool-inputs';
import type { TranscriptEntry } from './transcript-entries';

/** What a run is doing now, or why it has not begun. */
export function RunProgress({ task, entries }: { task?: Task; entries: TranscriptEntry[] }) {
  const last = entries.at(-1);
  if (task?.wait_reason) return <Working>{describeWait(task.wait_reason)}</Working>;
  return <Working>{last?.type === 'tool' ? `${last.call.tool} ${subjectOf(last.call)}` : undefined}</Working>;
}
