/** Reads durations and sizes as people type them, such as `90 s`, `1.5h` or `64 MiB`. */
const MILLISECONDS = { ms: 1, s: 1000, sec: 1000, m: 60_000, min: 60_000, h: 3_600_000, d: 86_400_000 };
const DURATION_WORDS = { second: 1000, minute: 60_000, hour: 3_600_000, day: 86_400_000, week: 604_800_000 };

const DURATIONS = new Map([
  ...Object.entries(MILLISECONDS),
  ...Object.entries(DURATION_WORDS).flatMap(([word, ms]) => [[word, ms] as const, [`${word}s`, ms] as const]),
]);

const SIZES = new Map([
  ['b', 1],
  ...['k', 'm', 'g', 't'].flatMap((prefix, index) => [
    [`${prefix}b`, 1000 ** (index + 1)] as const,
    [`${prefix}ib`, 1024 ** (index + 1)] as const,
  ]),
]);

function parse(text: string, units: ReadonlyMap<string, number>): number | undefined {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?)\s*([a-z]+)$/.exec(text.trim().toLowerCase()) ?? [];
  const total = Math.round(Number(amount) * (units.get(unit) ?? NaN));
  return Number.isSafeInteger(total) ? total : undefined;
}

/** Both return undefined unless the text is a number with a unit. */
export const parseDuration = (text: string): number | undefined => parse(text, DURATIONS);
export const parseSize = (text: string): number | undefined => parse(text, SIZES);

/** Throws an error for a dialog to show. */
export function readDuration(text: string): number {
  const ms = parseDuration(text);
  if (ms !== undefined) return ms;
  throw new Error(
    `"${text.trim()}" is not a duration; give a number and one of the units ms, s, min, h and d.`,
  );
}
