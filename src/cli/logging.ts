import { type Logger, pino, stdSerializers } from 'pino';
import { escapeControls } from '../host/wording.ts';
import { prettyLine } from './pretty.ts';

export type LogFormat = 'pretty' | 'json';

/**
 * Log lines are dropped while this much output is pending, so that a pipe which nobody reads cannot fill the memory.
 */
const MAX_UNWRITTEN_BYTES = 4 * 1024 * 1024;

/**
 * Creates a logger that writes to standard output from the main thread. A pino transport would start a worker thread.
 */
export function createLogger(level: string, format: LogFormat): Logger {
  const { stdout } = process;
  const inColour = stdout.isTTY && stdout.hasColors();
  const write = (jsonLine: string): void => {
    if (!stdout.writable || stdout.writableLength > MAX_UNWRITTEN_BYTES) return;
    // JSON.stringify does not escape 8-bit control characters. The escapes that are added here are valid JSON.
    stdout.write(
      `${format === 'pretty' ? prettyLine(jsonLine, inColour) : escapeControls(jsonLine.trimEnd())}\n`,
    );
  };
  const serializers = { err: stdSerializers.err, error: stdSerializers.err };
  return pino({ level, base: { pid: process.pid }, serializers }, { write });
}
