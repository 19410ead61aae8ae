import { escapeControls } from '../host/wording.ts';

/** The name and the ANSI colour code of each pino log level. */
const LEVELS: Readonly<Record<number, readonly [string, number]>> = {
  20: ['DEBUG', 90],
  30: ['INFO ', 32],
  40: ['WARN ', 33],
  50: ['ERROR', 31],
};
const GREY = 90;

interface Entry {
  level: number;
  time: number;
  msg?: string;
  [field: string]: unknown;
}

function stackTrace(value: unknown): string | undefined {
  const { stack } = (value ?? {}) as { stack?: unknown };
  return typeof stack === 'string' ? stack : undefined;
}

function formatField(name: string, value: unknown): string {
  const isPlain = typeof value === 'string' && /^[\w.:/\\@[\]-]+$/.test(value);
  return escapeControls(`${name}=${isPlain ? value : JSON.stringify(value)}`);
}

/** Formats one of pino's JSON lines for a terminal. Only a stack trace takes more lines, and those are indented. */
export function prettyLine(jsonLine: string, inColour: boolean): string {
  const { level, time, msg = '', pid: _pid, ...fields } = JSON.parse(jsonLine) as Entry;
  const paint = (colour: number, text: string): string => (inColour ? `\x1b[${colour}m${text}\x1b[0m` : text);
  const [levelName, colour] = LEVELS[level] ?? [String(level), GREY];

  const words = [
    paint(GREY, new Date(time).toTimeString().slice(0, 8)),
    paint(colour, levelName),
    escapeControls(msg),
  ];
  const stackLines: string[] = [];
  for (const [name, value] of Object.entries(fields)) {
    const stack = stackTrace(value);
    if (stack === undefined) words.push(paint(GREY, formatField(name, value)));
    else stackLines.push(...stack.split('\n').map((line) => `    ${escapeControls(line)}`));
  }
  return [words.join(' '), ...stackLines].join('\n');
}
