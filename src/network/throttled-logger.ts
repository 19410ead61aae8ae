import type { Clock } from '../host/clock.ts';
import type { Logger } from '../host/logger.ts';

const WINDOW_MS = 60_000;
const LINES_PER_WINDOW = 10;

/**
 * Limits the warnings that a client can cause at will. Each message is logged as a warning ten times a minute at most,
 * and at debug level after that. The first warning of the next minute counts the demoted lines in `leftOut`. Messages
 * are constant strings, so the map stays small. With `level`, the same limit applies to info lines instead.
 */
export function throttledLogger(logger: Logger, clock: Clock, level: 'warn' | 'info' = 'warn'): Logger {
  const windows = new Map<string, { endMs: number; count: number }>();
  return {
    debug: (fields, message) => logger.debug(fields, message),
    info: (fields, message) => logger.info(fields, message),
    warn: (fields, message) => logger.warn(fields, message),
    error: (fields, message) => logger.error(fields, message),
    [level](fields: object, message: string) {
      const nowMs = clock.monotonicMs();
      const window = windows.get(message);
      if (window && nowMs < window.endMs) {
        if (++window.count <= LINES_PER_WINDOW) logger[level](fields, message);
        else logger.debug(fields, message);
        return;
      }
      windows.set(message, { endMs: nowMs + WINDOW_MS, count: 1 });
      const leftOut = (window?.count ?? 0) - LINES_PER_WINDOW;
      logger[level](leftOut > 0 ? { ...fields, leftOut } : fields, message);
    },
  };
}
