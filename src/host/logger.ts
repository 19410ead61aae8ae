type LogMethod = (fields: object, message: string) => void;

/** The part of a pino logger that the broker uses. Text from clients goes in `fields`, never in `message`. */
export interface Logger {
  debug: LogMethod;
  info: LogMethod;
  warn: LogMethod;
  error: LogMethod;
}

const discard: LogMethod = () => {};

export const silentLogger: Logger = { debug: discard, info: discard, warn: discard, error: discard };
