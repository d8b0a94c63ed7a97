import { basename } from 'node:path';
import type { FailureReason } from '@retinue/contracts';
import type { Launching } from '../descriptor.js';
import { documentIn, record, records, string, type Loose } from '../loose-json.js';
import { piTokens } from '../token-counts.js';
import type { Protocol } from './driver.js';
import { oneTurn } from './one-turn.js';
import type { Turn } from './turn.js';

const MAX_OUTPUT_LENGTH = 16 * 1024 * 1024;

const SERVER_FAILED = /\[bundle-mcp\] failed to start server "([^"]+)"/g;

const STATE_IS_HELD =
  "Its stored sign-in serves one process at a time, and its gateway or another run has it. Stop the gateway and run one task at a time, or give it a provider's key in place of the stored sign-in.";

const REASONS = new Map<unknown, FailureReason>([
  ['context_overflow', 'agent_error.context_overflow'],
  ['compaction_failure', 'agent_error.context_overflow'],
  ['role_ordering', 'api_invalid_request'],
  ['image_size', 'api_invalid_request'],
  ['hook_block', 'agent_blocked'],
]);

/** The caller names a new session. */
export const openclawSession = ({ sessionId, scratch }: Launching): string =>
  sessionId ?? `retinue-${basename(scratch)}`;

function conclude(turn: Turn, { ok, error, payloads, meta }: Loose): void {
  const message = string(record(error).message) || 'The tool reported an error.';
  if (message.includes('state ownership')) return turn.fail(STATE_IS_HELD, { reason: 'agent_error.process_failure' });
  if (ok === false) return turn.fail(message);
  const { agentMeta, aborted, error: ending } = record(meta);
  const { model, usage } = record(agentMeta);

  turn.spend(string(model), piTokens(usage));
  const texts = records(payloads).map(({ text }) => string(text));
  // When it gives up, its words for that take the answer's place.
  if (ending || aborted === true) {
    const { kind, message: cause } = record(ending);
    const words = [...new Set([texts.at(-1), string(cause)])].filter(Boolean).join(' ');
    return turn.fail(words || 'The tool gave up the turn.', { reason: REASONS.get(kind) });
  }
  turn.text(texts.join('\n\n'));
  turn.complete(texts.at(-1) ?? '');
}

/** One document comes at the end, over many lines. The tool may never exit after it. */
export const openclawJson: Protocol = {
  ...oneTurn('openclaw-json', (turn, channel, run) => {
    let output = '';
    turn.session(openclawSession(run));
    channel.end();
    return {
      receiveStderr(text) {
        const reason = /same-model retry \d.* reason=(\w+)/.exec(text)?.[1];
        if (reason) turn.retrying(reason);
        for (const [, name] of text.matchAll(SERVER_FAILED)) turn.lacksServer(name!, 'It did not start.');
      },
      receiveText(text) {
        output = (output + text).slice(-MAX_OUTPUT_LENGTH);
        const document = text.trimEnd().endsWith('}') ? record(documentIn(output)) : {};
        if ('payloads' in document || 'ok' in document) conclude(turn, document);
      },
    };
  }),
  isSilent: true,
  listsServers: true,
  hidesCalls: true,
};
