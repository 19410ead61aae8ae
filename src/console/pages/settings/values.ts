/** Settings' values in human units. Kafka names a setting's unit in its name, as in `retention.ms`. */
import { formatBytes, formatDuration } from '../../ui/format.ts';
import { parseDuration, parseSize } from '../../ui/units.ts';

const MAX_INT64 = '9223372036854775807';
const UNIT_MS: Record<string, number> = { ms: 1, seconds: 1000, minutes: 60_000, hours: 3_600_000 };

/** -1 has other meanings too, such as "the system's default" for a socket's buffer. */
const UNLIMITED_BY_MINUS_ONE = /retention\.(ms|bytes|minutes|hours)$/;

export const unitOf = (name: string): string | undefined =>
  /\.(ms|seconds|minutes|hours|bytes)$/.exec(name)?.[1];

/** Returns undefined if the value reads as well as it is. */
export function inHumanUnits(name: string, value: string): string | undefined {
  const unit = unitOf(name);
  if (value === MAX_INT64 || (value === '-1' && UNLIMITED_BY_MINUS_ONE.test(name))) return 'no limit';
  if (unit === undefined || !/^\d+$/.test(value)) return undefined;
  if (unit === 'bytes') return Number(value) < 1024 ? undefined : formatBytes(Number(value));
  const ms = Number(value) * UNIT_MS[unit]!;
  return ms < 1000 ? undefined : formatDuration(ms);
}

/** Turns `7 d` or `1 GiB` into the number that the setting takes. Any other text is left for the broker to judge. */
export function toSettingValue(name: string, text: string): string {
  const unit = unitOf(name);
  return String(
    (unit === 'ms' ? parseDuration(text) : unit === 'bytes' ? parseSize(text) : undefined) ?? text.trim(),
  );
}

/** Reads one `name=value` from each line, as in a properties file. Throws an error for a dialog to show. */
export function readSettingLines(text: string): Record<string, string> {
  const settings = new Map<string, string>();
  for (const line of text.split('\n').map((each) => each.trim())) {
    if (line === '' || line.startsWith('#')) continue;
    const [, name, value] = /^([^\s=:]+)\s*[=:](.*)$/.exec(line) ?? [];
    if (name === undefined) throw new Error(`"${line}" is not a setting; write it as name=value.`);
    if (settings.has(name)) throw new Error(`${name} is set twice; remove one of its lines.`);
    settings.set(name, toSettingValue(name, value!));
  }
  return Object.fromEntries(settings);
}
