/**
 * The messages whose value is not an object of their fields: times, decimals, wrappers and JSON. They are shown as in
 * Protobuf's JSON mapping, and Confluent's Decimal as a string of its digits.
 */
import { types } from 'node:util';
import {
  formatDecimal,
  parseDecimal,
  unscaledAt,
  unscaledFromBytes,
  unscaledToBytes,
} from '../../decimals.ts';
import { ValueError } from '../../format.ts';
import { exactDigits, isNumeric, isObject, mismatch, toFloatingPoint } from '../../input.ts';
import { formatTimestamp, type FractionDigits, parseTimestamp, textOfDate } from '../../times.ts';
import type { Value } from '../../value.ts';
import { WRAPPERS } from '../built-ins.ts';

type Fields = Record<string, Value>;

export interface WellKnownType {
  /** The fields by number. A user's own message of the same name is converted only if it has these fields. */
  readonly fields: string;
  /** Returns the fields as they are if they hold what the short form cannot say. */
  toValue(fields: Fields): Value;
  toFields(value: unknown): unknown;
}

const NANOS_PER_SECOND = 1_000_000_000n;
/** A Timestamp lies in the years 1 to 9999, and a Duration is at most 10,000 years. */
const [FIRST_SECOND, LAST_SECOND] = [-62_135_596_800n, 253_402_300_799n];
const MAX_DURATION_SECONDS = 315_576_000_000n;

function abs(value: bigint): bigint {
  return value < 0n ? -value : value;
}

function secondsAndNanos({ seconds, nanos }: Fields): [bigint, bigint] {
  return [BigInt(seconds as number | bigint), BigInt(nanos as number)];
}

/** The count in the largest unit that holds it exactly. */
function inLargestUnit(nanos: bigint): [count: bigint, digits: FractionDigits] {
  if (nanos % NANOS_PER_SECOND === 0n) return [nanos / NANOS_PER_SECOND, 0];
  if (nanos % 1_000_000n === 0n) return [nanos / 1_000_000n, 3];
  return nanos % 1000n === 0n ? [nanos / 1000n, 6] : [nanos, 9];
}

const timestamp: WellKnownType = {
  fields: 'int64 seconds=1, int32 nanos=2',
  toValue(fields) {
    const [seconds, nanos] = secondsAndNanos(fields);
    if (seconds < FIRST_SECOND || seconds > LAST_SECOND || nanos < 0n || nanos >= NANOS_PER_SECOND)
      return fields;
    return formatTimestamp(...inLargestUnit(seconds * NANOS_PER_SECOND + nanos));
  },
  toFields(value) {
    if (isObject(value)) return value;
    const text = types.isDate(value) ? textOfDate(value) : value;
    // A bare count is refused, because it could mean seconds or milliseconds.
    if (typeof text !== 'string') throw mismatch('a Date, an ISO 8601 string or { seconds, nanos }', value);
    const count = parseTimestamp(text, 9);
    const nanos = ((count % NANOS_PER_SECOND) + NANOS_PER_SECOND) % NANOS_PER_SECOND;
    const seconds = (count - nanos) / NANOS_PER_SECOND;
    if (seconds < FIRST_SECOND || seconds > LAST_SECOND)
      throw mismatch('a time in the years 1 to 9999', text);
    return { seconds, nanos };
  },
};

const duration: WellKnownType = {
  fields: timestamp.fields,
  toValue(fields) {
    const [seconds, nanos] = secondsAndNanos(fields);
    if (abs(seconds) > MAX_DURATION_SECONDS || abs(nanos) >= NANOS_PER_SECOND || seconds * nanos < 0n)
      return fields;
    const [unscaled, scale] = inLargestUnit(seconds * NANOS_PER_SECOND + nanos);
    return `${formatDecimal({ unscaled, scale })}s`;
  },
  toFields(value) {
    if (isObject(value)) return value;
    if (typeof value !== 'string' || !/^-?\d+(\.\d+)?s$/.test(value)) {
      throw mismatch('seconds such as "1.5s", or { seconds, nanos }', value);
    }
    const count = unscaledAt(parseDecimal(value.slice(0, -1)), 9);
    if (count === undefined)
      throw new ValueError('the duration would have to be rounded to whole nanoseconds');
    const seconds = count / NANOS_PER_SECOND;
    if (abs(seconds) > MAX_DURATION_SECONDS) throw mismatch('a duration of at most 10,000 years', value);
    return { seconds, nanos: count % NANOS_PER_SECOND };
  },
};

const decimal: WellKnownType = {
  fields: 'bytes value=1, uint32 precision=2, int32 scale=3',
  toValue: ({ value, scale }) =>
    formatDecimal({ unscaled: unscaledFromBytes(value as Buffer), scale: scale as number }),
  toFields(value) {
    if (isObject(value)) return value;
    const text = isNumeric(value) ? exactDigits(value) : value;
    if (typeof text !== 'string') throw mismatch('a decimal number such as "12.50"', value);
    const { unscaled, scale } = parseDecimal(text);
    return { value: unscaledToBytes(unscaled), precision: String(abs(unscaled)).length, scale };
  },
};

/** A message that has one field, and stands for that field's value. */
function holder(type: string, name: string): WellKnownType {
  return {
    fields: `${type} ${name}=1`,
    toValue: (fields) => fields[name]!,
    toFields: (value) => ({ [name]: value }),
  };
}

function wrapper(type: string): WellKnownType {
  return { ...holder(type, 'value'), toFields: (value) => (isObject(value) ? value : { value }) };
}

export const JSON_VALUE = 'google.protobuf.Value';

const jsonValue: WellKnownType = {
  fields:
    'google.protobuf.NullValue null_value=1, double number_value=2, string string_value=3, bool bool_value=4, ' +
    'google.protobuf.Struct struct_value=5, google.protobuf.ListValue list_value=6',
  toValue: (fields) => ('null_value' in fields ? null : (Object.values(fields)[0] ?? null)),
  toFields(value) {
    if (value === null) return { null_value: 0 };
    if (typeof value === 'string') return { string_value: value };
    if (typeof value === 'boolean') return { bool_value: value };
    if (Array.isArray(value)) return { list_value: value };
    if (isObject(value)) return { struct_value: value };
    if (!isNumeric(value)) {
      throw mismatch('a value that JSON can hold', value);
    }
    const double = toFloatingPoint(value, 'double');
    if (typeof value === 'bigint' && BigInt(double) !== value && String(double) !== String(value)) {
      throw new ValueError(`${value} would have to be rounded to a double; give it as a string`);
    }
    return { number_value: double };
  },
};

export const WELL_KNOWN_TYPES: ReadonlyMap<string, WellKnownType> = new Map([
  ['google.protobuf.Timestamp', timestamp],
  ['google.protobuf.Duration', duration],
  ['confluent.type.Decimal', decimal],
  ['google.protobuf.Struct', holder(`map<string, ${JSON_VALUE}>`, 'fields')],
  ['google.protobuf.ListValue', holder(`repeated ${JSON_VALUE}`, 'values')],
  [JSON_VALUE, jsonValue],
  ...Object.entries(WRAPPERS).map(([name, type]) => [`google.protobuf.${name}`, wrapper(type)] as const),
]);
