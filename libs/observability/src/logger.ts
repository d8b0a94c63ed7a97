import { destination, pino, stdTimeFunctions, type Logger } from 'pino';
import { currentTraceparent } from './trace.js';

export type { Logger };

export const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'] as const;

/** Database errors carry the statement's parameters and the failing row, so only these parts are logged. */
function describeError(error: unknown): unknown {
  if (!(error instanceof Error)) return { message: String(error) };
  const { name, message, stack, code } = error as NodeJS.ErrnoException;
  return { name, message, code, stack };
}

/** One JSON object a line, on standard output or appended to `file`. */
export function createLogger(level: string, file?: string): Logger {
  return pino(
    {
      level,
      base: { pid: process.pid },
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      serializers: { err: describeError },
      mixin: () => ({ trace_id: currentTraceparent()?.slice(3, 35) }),
    },
    destination({ dest: file ?? 1, sync: true, mode: 0o600 }),
  );
}
