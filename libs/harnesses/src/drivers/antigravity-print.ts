import type { Launching } from '../descriptor.js';
import { documentIn, record, string } from '../loose-json.js';
import { oneTurn } from './one-turn.js';

export const antigravityLog = ({ home }: Launching): string => `${home}/run.log`;

const lastIn = (log: string, pattern: RegExp): string => [...log.matchAll(pattern)].at(-1)?.[1]?.trim() ?? '';

/** Some versions succeed and print nothing, and the answer is then only in their own transcript. */
function savedAnswer({ readSaved }: Launching, log: string, sessionId: string): string {
  const directory = lastIn(log, /CLI app data directory: (.+)/g);
  const text = directory && readSaved(`${directory}/brain/${sessionId}/.system_generated/logs/transcript.jsonl`);
  const entries = text.split('\n').map((line) => record(documentIn(line)));
  return entries
    .slice(entries.findLastIndex(({ type }) => type === 'USER_INPUT') + 1)
    .filter(({ type, source, status }) => type === 'PLANNER_RESPONSE' && source === 'MODEL' && status === 'DONE')
    .map(({ content }) => string(content))
    .join('\n\n');
}

/** Plain text, with no tool calls or usage. Most failures exit with 0 and show only in the log. */
export const antigravityPrint = oneTurn('antigravity-print', (turn, channel, run) => {
  channel.end();
  return {
    receiveText: (text) => turn.text(text),
    atExit(code) {
      const log = run.readSaved(antigravityLog(run));
      const sessionId = lastIn(log, /conversation=([\da-f-]{36})/g);
      if (run.sessionId && sessionId && sessionId !== run.sessionId) turn.notice('The tool began a new conversation.');
      turn.session(sessionId);
      const error = lastIn(log, /agent executor error: (.+)/g) || lastIn(log, /Print mode: (timed out after .+)/g);
      if (error) return turn.fail(error);
      if (code !== 0) return;
      if (!turn.answer.trim()) turn.text(savedAnswer(run, log, sessionId));
      if (turn.answer.trim()) turn.complete(turn.answer.trim());
      else if (run.model)
        turn.fail(`The tool printed nothing, as it does for an unknown model such as "${run.model}" may be.`);
    },
  };
});
