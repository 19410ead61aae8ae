/** For dates from 1973 on, a count between these two is in seconds. */
const MIN_MILLISECONDS = 1e11;
const MIN_SECONDS = 1e8;

/**
 * Reads a time as people paste it from a log: seconds or milliseconds since 1970, ISO 8601, or only the time of `today`.
 * A time without a zone is in the browser's. Returns NaN for anything else.
 */
export function parseTime(typed: string, today: string): number {
  const text = typed.trim();
  if (/^\d{1,15}$/.test(text)) {
    const count = Number(text);
    return count >= MIN_SECONDS && count < MIN_MILLISECONDS ? count * 1000 : count;
  }
  const parts = /^(\d{4}-\d\d-\d\d)?[ T]*(\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?)? *(Z|UTC|[+-]\d\d:?\d\d)?$/i.exec(
    text,
  );
  const [, date, time, zone = ''] = parts ?? [];
  if (!date && !time) return NaN;
  const clock = (time ?? '00:00').replace(/^\d:/, '0$&').replace(',', '.');
  const offset = zone.replace(/^(Z|UTC)$/i, 'Z').replace(/(\d\d)(\d\d)/, '$1:$2');
  return Math.max(0, Date.parse(`${date ?? today}T${clock}${offset}`));
}
