import { useEffect, useState } from 'react';
import { api, keepFollowing } from '../api';
import { TranscriptEntries, type TranscriptEntry } from './transcript-entries';

const DRAW_EVERY_MS = 30;

/** A task's transcript from its start, growing as it runs. */
export function useTranscript(task_id: string) {
  const [state, setState] = useState<{ entries: TranscriptEntry[]; isComplete: boolean; error?: Error }>({
    entries: [],
    isComplete: false,
  });
  useEffect(() => {
    const folded = new TranscriptEntries();
    let since = 0;
    let timer: ReturnType<typeof setTimeout> | undefined;
    const draw = (isComplete = false) => {
      clearTimeout(timer);
      timer = undefined;
      setState({ entries: [...folded.entries], isComplete });
    };
    const stop = keepFollowing(
      async (signal) => {
        for await (const { message } of api.watchTask({ task_id, since }, signal)) {
          if (!message) continue;
          since = message.seq;
          folded.add(message);
          // Laying out takes longer as the list grows, so a long one is drawn less often.
          timer ??= setTimeout(draw, DRAW_EVERY_MS + folded.entries.length / 100);
        }
        draw(true);
      },
      (error) => setState((earlier) => ({ ...earlier, error })),
    );
    return () => {
      stop();
      clearTimeout(timer);
    };
  }, [task_id]);
  return state;
}
