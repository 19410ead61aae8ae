type LogMethod = (fields: object, message: string) => void;

/** The part of a pino logger that the broker uses. Text from clients goes in `fields`, never in `message`. */
export interface Logger {
  debug: LogMethod;
  info: LogMethod;
  warn: LogMethod;
  error: LogMethod;
  /** Lets a hot path skip a line that would not be printed. */
  isLevelEnabled?(level: string): boolean;
}

const discard: LogMethod = () => {};

export const silentLogger: Logger = { debug: discard, info: discard, warn: discard, error: discard };

/** Returns a logger that adds the given fields to every line. */
export function withFields(logger: Logger, added: object): Logger {
  const at =
    (level: 'debug' | 'info' | 'warn' | 'error'): LogMethod =>
    (fields, message) =>
      logger[level]({ ...added, ...fields }, message);
  return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
}
