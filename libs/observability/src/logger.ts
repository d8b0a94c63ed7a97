import { destination, pino, stdTimeFunctions, type Logger } from 'pino';
import { RotatingFile } from './rotation.js';
import { currentTraceparent } from './trace.js';

export type { Logger };

export const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'] as const;

export const LOG_MAX_MB = 10;

/** Database errors carry the statement's parameters and the failing row, so only these parts are logged. */
function describeError(error: unknown): unknown {
  if (!(error instanceof Error)) return { message: String(error) };
  const { name, message, stack, code } = error as NodeJS.ErrnoException;
  return { name, message, code, stack };
}

/** One JSON object a line, on standard output or in `file`, which is rotated. */
export function createLogger(
  { log_level, log_max_mb = LOG_MAX_MB }: { log_level: string; log_max_mb?: number },
  file?: string,
): Logger {
  return pino(
    {
      level: log_level,
      base: { pid: process.pid },
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      serializers: { err: describeError },
      mixin: () => ({ trace_id: currentTraceparent()?.slice(3, 35) }),
    },
    file ? new RotatingFile(file, log_max_mb * 2 ** 20) : destination({ dest: 1, sync: true }),
  );
}
