import { type Logger, pino, stdSerializers } from 'pino';
import { escapeControls } from '../host/wording.ts';
import { prettyLine } from './pretty.ts';

export type LogFormat = 'pretty' | 'json';

/** Lines are dropped beyond this, so that a pipe which nobody reads cannot fill the memory. */
const MAX_UNWRITTEN_BYTES = 4 * 1024 * 1024;

/** Writes to standard output from this thread: pino's transports would cost a worker at every start. */
export function createLogger(level: string, format: LogFormat): Logger {
  const { stdout } = process;
  const inColour = stdout.isTTY && stdout.hasColors();
  const write = (jsonLine: string): void => {
    if (!stdout.writable || stdout.writableLength > MAX_UNWRITTEN_BYTES) return;
    // JSON leaves the 8-bit controls raw, and their escapes are JSON too.
    stdout.write(
      `${format === 'pretty' ? prettyLine(jsonLine, inColour) : escapeControls(jsonLine.trimEnd())}\n`,
    );
  };
  const serializers = { err: stdSerializers.err, error: stdSerializers.err };
  return pino({ level, base: { pid: process.pid }, serializers }, { write });
}
