/** Writes numbers, times and users' text for the screen. A figure that the broker cannot know is a dash. */
export const UNKNOWN = '–';

const counts = new Intl.NumberFormat('en');
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

/** The API sends a number above 2^53 as a string. */
export const formatCount = (count: number | string | null | undefined): string =>
  count === null || count === undefined
    ? UNKNOWN
    : counts.format(typeof count === 'string' ? BigInt(count) : count);

export const plural = (count: number, noun: string, nouns = `${noun}s`): string =>
  `${formatCount(count)} ${count === 1 ? noun : nouns}`;

export const formatRate = (perSecond: number): string =>
  `${compact.format(perSecond < 10 ? Math.round(perSecond * 10) / 10 : Math.round(perSecond))}/s`;

export function formatBytes(bytes: number | null | undefined): string {
  if (bytes === null || bytes === undefined) return UNKNOWN;
  const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];
  const power = Math.min(units.length - 1, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  const size = bytes / 1024 ** power;
  return `${size.toFixed(power === 0 || size >= 100 ? 0 : 1)} ${units[power]}`;
}

const DURATION_UNITS = [
  [86_400_000, 'd'],
  [3_600_000, 'h'],
  [60_000, 'min'],
  [1000, 's'],
] as const;

export function formatDuration(ms: number): string {
  const [unitMs, unit] = DURATION_UNITS.find(([length]) => ms >= length) ?? [1, 'ms'];
  const amount = ms / unitMs;
  return `${counts.format(amount < 10 ? Math.round(amount * 10) / 10 : Math.round(amount))} ${unit}`;
}

/** Sweden's locale writes a local time in the order of ISO 8601. */
const dateAndTime = new Intl.DateTimeFormat('sv', {
  year: 'numeric',
  month: '2-digit',
  day: '2-digit',
  hour: '2-digit',
  minute: '2-digit',
  second: '2-digit',
  fractionalSecondDigits: 3,
});

/** Returns `2026-03-01 12:00:00.250` in the browser's zone. A timestamp that is no date, such as -1, stays a number. */
export function formatTime(ms: number | string): string {
  const date = new Date(Number(ms));
  return date.getTime() >= 0 ? dateAndTime.format(date).replace(',', '.') : String(ms);
}

/** A client id or a group id may be empty, and must still be seen. */
export const visibleName = (name: string): string => (name === '' ? '""' : visible(name));

/** Spells out control characters and marks that change the direction of text, which could disguise a name. */
export const visible = (text: string): string =>
  text.replace(
    /[\p{Cc}\p{Bidi_Control}]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
