/**
 * Converts between ISO 8601 text and counts since 1970 or since midnight, exactly. A `Date` cannot do that alone, because it
 * has no microseconds, and reaches only a thousandth of the years that a 64-bit count of milliseconds does.
 */
import { ValueError } from './format.ts';

/** A unit of time, as the number of digits in its fraction of a second: seconds, milliseconds, microseconds or nanoseconds. */
export type FractionDigits = 0 | 3 | 6 | 9;

const UNIT_NAMES = { 0: 'seconds', 3: 'milliseconds', 6: 'microseconds', 9: 'nanoseconds' } as const;
const UNITS_PER_SECOND = { 0: 1n, 3: 1000n, 6: 1_000_000n, 9: 1_000_000_000n } as const;
const MS_PER_DAY = 86_400_000;
const SECONDS_PER_DAY = 86_400n;
/** The Gregorian calendar repeats every 400 years, so `Date` only has to know one such cycle. */
const DAYS_PER_CYCLE = 146_097;

const DATE = /^(\d{4}|[+-]\d{4,12})-(\d\d)-(\d\d)$/;
const TIME = /^(\d\d):(\d\d)(?::(\d\d)(?:[.,](\d{1,30}))?)?$/;
const TIMESTAMP = /^([+-]?[\d-]{10,18})[Tt ]([\d:.,]{5,39})([Zz]|[+-]\d\d(?::?\d\d)?)?$/;

function pad(value: number, width: number): string {
  return String(value).padStart(width, '0');
}

/** A year outside 0000 to 9999 has a sign and at least six digits, as in `Date.toISOString`. */
export function formatDate(days: number): string {
  const cycles = Math.floor(days / DAYS_PER_CYCLE);
  const date = new Date((days - cycles * DAYS_PER_CYCLE) * MS_PER_DAY);
  const year = date.getUTCFullYear() + cycles * 400;
  const yearText = year >= 0 && year <= 9999 ? pad(year, 4) : (year < 0 ? '-' : '+') + pad(Math.abs(year), 6);
  return `${yearText}-${pad(date.getUTCMonth() + 1, 2)}-${pad(date.getUTCDate(), 2)}`;
}

/** Returns the days since 1970-01-01. Throws ValueError. */
export function parseDate(text: string): number {
  const match = DATE.exec(text);
  if (!match) throw new ValueError('expected a date such as 2024-05-17');
  const [year, month, day] = match.slice(1).map(Number) as [number, number, number];
  const cycles = Math.floor((year - 2000) / 400);
  const date = new Date(Date.UTC(year - cycles * 400, month - 1, day));
  if (date.getUTCMonth() !== month - 1) throw new ValueError(`the calendar has no day ${text}`);
  return date.getTime() / MS_PER_DAY + cycles * DAYS_PER_CYCLE;
}

/** `count` is the time since midnight, and must be less than a day. The fraction has all of the unit's digits. */
export function formatTime(count: number, digits: FractionDigits): string {
  const perSecond = 10 ** digits;
  const seconds = Math.floor(count / perSecond);
  const fraction = digits === 0 ? '' : `.${pad(count % perSecond, digits)}`;
  return `${pad(Math.floor(seconds / 3600), 2)}:${pad(Math.floor(seconds / 60) % 60, 2)}:${pad(seconds % 60, 2)}${fraction}`;
}

/** Returns the time since midnight. Throws ValueError, also for a fraction that the unit cannot hold. */
export function parseTime(text: string, digits: FractionDigits): bigint {
  const match = TIME.exec(text);
  if (!match) throw new ValueError('expected a time of day such as 09:30:00.250');
  const [, hours = '', minutes = '', seconds = '0', fraction = ''] = match;
  if (+hours > 23 || +minutes > 59 || +seconds > 59) throw new ValueError(`a day has no time ${text}`);
  if (/[1-9]/.test(fraction.slice(digits))) {
    throw new ValueError(`the time ${text} would have to be rounded to whole ${UNIT_NAMES[digits]}`);
  }
  const wholeSeconds = BigInt(+hours * 3600 + +minutes * 60 + +seconds);
  return wholeSeconds * UNITS_PER_SECOND[digits] + BigInt(fraction.slice(0, digits).padEnd(digits, '0'));
}

/** Formats a date and time that has no time zone. */
export function formatLocalTimestamp(count: bigint, digits: FractionDigits): string {
  const perDay = SECONDS_PER_DAY * UNITS_PER_SECOND[digits];
  const days = Number(count / perDay);
  const rest = Number(count % perDay);
  // Division rounds towards zero, so a time before 1970 belongs to the day before.
  return rest < 0
    ? `${formatDate(days - 1)}T${formatTime(rest + Number(perDay), digits)}`
    : `${formatDate(days)}T${formatTime(rest, digits)}`;
}

/** Formats an instant, in UTC. */
export function formatTimestamp(count: bigint, digits: FractionDigits): string {
  return `${formatLocalTimestamp(count, digits)}Z`;
}

/** The count is that of the date and time as they are written, before the zone is applied. */
function splitTimestamp(
  text: string,
  digits: FractionDigits,
  example: string,
): { count: bigint; zone?: string } {
  const match = TIMESTAMP.exec(text);
  if (!match) throw new ValueError(`expected a date and time such as ${example}`);
  const midnight = BigInt(parseDate(match[1]!)) * SECONDS_PER_DAY * UNITS_PER_SECOND[digits];
  return { count: midnight + parseTime(match[2]!, digits), zone: match[3] };
}

/** Throws ValueError, also for text with a time zone, which the count could not keep. */
export function parseLocalTimestamp(text: string, digits: FractionDigits): bigint {
  const { count, zone } = splitTimestamp(text, digits, '2024-05-17T09:30:00');
  if (zone !== undefined)
    throw new ValueError(`a local timestamp has no time zone, so remove the ${zone} from ${text}`);
  return count;
}

/** Throws ValueError, also for text without a time zone, which names no instant. */
export function parseTimestamp(text: string, digits: FractionDigits): bigint {
  const { count, zone } = splitTimestamp(text, digits, '2024-05-17T09:30:00Z');
  if (zone === undefined)
    throw new ValueError(`${text} needs a time zone: add Z for UTC, or an offset such as +02:00`);
  const hours = Number(zone.slice(1, 3));
  const minutes = zone.length > 3 ? Number(zone.slice(-2)) : 0;
  if (hours > 23 || minutes > 59) throw new ValueError(`${zone} is not the offset of a time zone`);
  const offset = BigInt(hours * 3600 + minutes * 60) * UNITS_PER_SECOND[digits];
  return zone.startsWith('-') ? count + offset : count - offset;
}

/** The ISO 8601 text of a `Date`, in UTC. Throws ValueError for an invalid one. */
export function textOfDate(date: Date): string {
  if (Number.isNaN(date.getTime())) throw new ValueError('the Date is invalid');
  return date.toISOString();
}
