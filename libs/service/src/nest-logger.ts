import type { LoggerService } from '@nestjs/common';
import type { Logger } from '@retinue/observability';

/** Nest's notes about its own start-up are only of use when debugging. */
export const nestLogger = (log: Logger): LoggerService => ({
  log: (message: string) => log.debug(message),
  warn: (message: string) => log.warn(message),
  error: (err: unknown) => log.error({ err }, 'Nest reported an error'),
});
