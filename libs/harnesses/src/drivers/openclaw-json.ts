import { count, documentIn, record, records, string, type Loose } from '../loose-json.js';
import type { Protocol } from './driver.js';
import { oneTurn } from './one-turn.js';
import type { Turn } from './turn.js';

const MAX_OUTPUT_LENGTH = 16 * 1024 * 1024;

function conclude(turn: Turn, { ok, error, payloads, meta }: Loose): void {
  if (ok === false) return turn.fail(string(record(error).message) || 'The tool reported an error.');
  const { sessionId, model, usage } = record(record(meta).agentMeta);
  const { input, output, cacheRead, cacheWrite } = record(usage);
  turn.session(string(sessionId));
  turn.spend(string(model), {
    input: count(input),
    output: count(output),
    cacheRead: count(cacheRead),
    cacheWrite: count(cacheWrite),
  });
  const texts = records(payloads).map(({ text }) => string(text));
  turn.text(texts.join('\n\n'));
  turn.complete(texts.at(-1) ?? '');
}

/** One document comes at the end, over many lines. The tool may never exit after it. */
export const openclawJson: Protocol = {
  ...oneTurn('openclaw-json', (turn, channel) => {
    let output = '';
    channel.end();
    return {
      receiveText(text) {
        output = (output + text).slice(-MAX_OUTPUT_LENGTH);
        const document = text.trimEnd().endsWith('}') ? record(documentIn(output)) : {};
        if ('payloads' in document || 'ok' in document) conclude(turn, document);
      },
    };
  }),
  isSilent: true,
  hidesCalls: true,
};
