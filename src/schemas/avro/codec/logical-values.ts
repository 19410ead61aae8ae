/** Converts between what a logical type stores and the exact text that shows it. A `uuid` on a string is text already. */
import { types } from 'node:util';
import { count } from '../../../host/wording.ts';
import {
  type Decimal,
  formatDecimal,
  parseDecimal,
  unscaledAt,
  unscaledFromBytes,
  unscaledToBytes,
} from '../../decimals.ts';
import { ValueError } from '../../format.ts';
import { describeValue, DIGITS, exactDigits, isNumeric, mismatch } from '../../input.ts';
import {
  type FractionDigits,
  formatDate,
  formatLocalTimestamp,
  formatTime,
  formatTimestamp,
  parseDate,
  parseLocalTimestamp,
  parseTime,
  parseTimestamp,
  textOfDate,
} from '../../times.ts';
import { type LogicalType, logicalTypeOf } from '../logical-types.ts';
import type { FixedType, PrimitiveType } from '../types.ts';
import { BinaryReader, BinaryWriter, type Integer } from './binary.ts';

type BaseType = PrimitiveType | FixedType;

/** `Stored` is what the underlying type holds. */
interface Conversion<Stored> {
  /** Whether the value has this type's form, by which a union chooses its branch. The value may still be invalid. */
  resembles(value: unknown): boolean;
  show(stored: Stored): string | Stored;
  /** Returns what the underlying type should encode. A value that is in that form already is returned as it is. */
  store(value: unknown): unknown;
}

function matches(pattern: RegExp, value: unknown): boolean {
  return typeof value === 'string' && pattern.test(value);
}

/** A string of digits is a raw count, as it is for any long. */
function isTimeText(value: unknown): value is string {
  return typeof value === 'string' && !DIGITS.test(value);
}

const DATE: Conversion<Integer> = {
  resembles: (value) =>
    matches(/^[+-]?\d+-\d\d-\d\d$/, value) || (types.isDate(value) && +value % 86_400_000 === 0),
  show: (days) => formatDate(Number(days)),
  store(value) {
    if (!types.isDate(value)) return typeof value === 'string' ? parseDate(value) : value;
    const text = textOfDate(value);
    if (DATE.resembles(value)) return +value / 86_400_000;
    throw new ValueError(`a date has no time of day, but ${text} has one; give a string such as 2024-05-17`);
  },
};

function timeOfDay(digits: FractionDigits): Conversion<Integer> {
  return {
    resembles: (value) => matches(/^\d\d:\d\d/, value),
    // A count outside the day has no such text, so it stays a count.
    show: (stored) =>
      stored >= 0 && stored < 86_400 * 10 ** digits ? formatTime(Number(stored), digits) : stored,
    store(value) {
      if (types.isDate(value)) throw mismatch('a time of day such as 09:30:00.250', value);
      return isTimeText(value) ? parseTime(value, digits) : value;
    },
  };
}

function timestamp(digits: FractionDigits, isLocal: boolean): Conversion<Integer> {
  const [format, parse] = isLocal
    ? [formatLocalTimestamp, parseLocalTimestamp]
    : [formatTimestamp, parseTimestamp];
  return {
    resembles: (value) => types.isDate(value) || matches(/^[+-]?\d+-\d\d-\d\d[Tt ]\d/, value),
    show: (stored) => format(BigInt(stored), digits),
    store(value) {
      // A local timestamp takes a Date's reading in UTC, so that the bytes do not depend on the machine's time zone.
      if (types.isDate(value)) return parseTimestamp(textOfDate(value), digits);
      return isTimeText(value) ? parse(value, digits) : value;
    },
  };
}

const TIMES: Partial<Record<LogicalType, Conversion<Integer>>> = {
  date: DATE,
  'time-millis': timeOfDay(3),
  'time-micros': timeOfDay(6),
  'timestamp-millis': timestamp(3, false),
  'timestamp-micros': timestamp(6, false),
  'timestamp-nanos': timestamp(9, false),
  'local-timestamp-millis': timestamp(3, true),
  'local-timestamp-micros': timestamp(6, true),
  'local-timestamp-nanos': timestamp(9, true),
};

function resemblesDecimal(value: unknown): boolean {
  return isNumeric(value) || matches(/^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?$/, value);
}

function toDecimal(value: unknown): Decimal {
  if (!resemblesDecimal(value)) throw mismatch('a decimal number such as "12.50"', value);
  return parseDecimal(isNumeric(value) ? exactDigits(value) : String(value));
}

function decimal(type: BaseType): Conversion<Buffer> {
  const { precision, scale } = type.decimal!;
  const size = type.kind === 'fixed' ? type.size : undefined;
  return {
    resembles: resemblesDecimal,
    show: (bytes) => formatDecimal({ unscaled: unscaledFromBytes(bytes), scale }),
    store(value) {
      if (types.isUint8Array(value)) return value;
      const unscaled = unscaledAt(toDecimal(value), scale);
      if (unscaled === undefined) {
        throw new ValueError(
          `${describeValue(value)} would have to be rounded to ${count(scale, 'decimal place')}`,
        );
      }
      if (String(unscaled).replace('-', '').length > precision) {
        throw new ValueError(
          `${describeValue(value)} is too large for a decimal of precision ${precision} and scale ${scale}`,
        );
      }
      return unscaledToBytes(unscaled, size);
    },
  };
}

/** Each value has its own scale. The bytes hold the unscaled value as Avro bytes, and then the scale as an Avro int. */
const BIG_DECIMAL: Conversion<Buffer> = {
  resembles: resemblesDecimal,
  show(bytes) {
    const reader = new BinaryReader(bytes);
    return formatDecimal({ unscaled: unscaledFromBytes(reader.bytes()), scale: reader.int() });
  },
  store(value) {
    if (types.isUint8Array(value)) return value;
    const { unscaled, scale } = toDecimal(value);
    const writer = new BinaryWriter();
    writer.bytes(unscaledToBytes(unscaled));
    writer.long(scale);
    return writer.finish();
  },
};

const UUID: Conversion<Buffer> = {
  resembles: (value) => matches(/^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i, value),
  show: (bytes) => bytes.toString('hex').replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-'),
  store(value) {
    if (types.isUint8Array(value)) return value;
    if (!UUID.resembles(value)) throw mismatch('a UUID', value);
    return Buffer.from(String(value).replaceAll('-', ''), 'hex');
  },
};

const DURATION_TEXT =
  /^P(?!$)(?:(\d+)Y)?(?:(\d+)M)?(?:(\d+)D)?(?:T(?!$)(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)(?:\.(\d{1,3}))?S)?)?$/;

/** The twelve bytes are months, days and milliseconds, each as an unsigned little-endian integer. */
const DURATION: Conversion<Buffer> = {
  resembles: (value) => matches(DURATION_TEXT, value),
  show: (bytes) =>
    `P${bytes.readUInt32LE(0)}M${bytes.readUInt32LE(4)}DT${(bytes.readUInt32LE(8) / 1000).toFixed(3)}S`,
  store(value) {
    if (types.isUint8Array(value)) return value;
    const match = typeof value === 'string' && DURATION_TEXT.exec(value);
    if (!match) throw mismatch('a duration such as "P1M2DT3.500S"', value);
    const [, years = 0, months = 0, days = 0, hours = 0, minutes = 0, seconds = 0, fraction = ''] = match;
    const milliseconds = ((+hours * 60 + +minutes) * 60 + +seconds) * 1000 + +fraction.padEnd(3, '0');
    const bytes = Buffer.alloc(12);
    for (const [index, part] of [+years * 12 + +months, +days, milliseconds].entries()) {
      if (part >= 2 ** 32)
        throw new ValueError(`${describeValue(value)} has a part that does not fit 32 bits`);
      bytes.writeUInt32LE(part, index * 4);
    }
    return bytes;
  },
};

export function integerConversion(type: PrimitiveType): Conversion<Integer> | undefined {
  const logicalType = logicalTypeOf(type);
  return logicalType && TIMES[logicalType];
}

export function bytesConversion(type: BaseType): Conversion<Buffer> | undefined {
  const logicalType = logicalTypeOf(type);
  if (logicalType === 'decimal') return decimal(type);
  if (logicalType === 'big-decimal') return BIG_DECIMAL;
  if (logicalType === 'uuid') return UUID;
  return logicalType === 'duration' ? DURATION : undefined;
}
