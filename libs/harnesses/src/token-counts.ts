/** The shapes of usage that several tools share. */
import type { Tokens } from './drivers/turn.js';
import { count, record } from './loose-json.js';

/** As Pi gives it, and the tools that are built on Pi. */
export function piTokens(usage: unknown): Tokens {
  const { input, output, cacheRead, cacheWrite } = record(usage);
  return { input: count(input), output: count(output), cacheRead: count(cacheRead), cacheWrite: count(cacheWrite) };
}

/** As OpenCode gives it for a step, with reasoning apart from output. */
export function openCodeTokens(tokens: unknown): Tokens {
  const { input, output, reasoning, cache } = record(tokens);
  const { read, write } = record(cache);
  return {
    input: count(input),
    output: count(output) + count(reasoning),
    cacheRead: count(read),
    cacheWrite: count(write),
  };
}
