/** Which logical type a type has. As the specification says, one that is unknown or invalid is ignored. */
import { isInteger } from './defaults.ts';
import type { Attributes, AvroType, DecimalShape } from './types.ts';

/** The type that each logical type may stand on. A number is a fixed of that size. Decimals have rules of their own. */
const BASES = {
  date: ['int'],
  'time-millis': ['int'],
  'time-micros': ['long'],
  'timestamp-millis': ['long'],
  'timestamp-micros': ['long'],
  'timestamp-nanos': ['long'],
  'local-timestamp-millis': ['long'],
  'local-timestamp-micros': ['long'],
  'local-timestamp-nanos': ['long'],
  'big-decimal': ['bytes'],
  uuid: ['string', 16],
  duration: [12],
} satisfies Record<string, (string | number)[]>;

export type LogicalType = keyof typeof BASES | 'decimal';

/** `fixedSize` is Infinity for the type bytes. Returns undefined unless the attributes declare a valid decimal. */
export function decimalShape(attributes: Attributes, fixedSize: number): DecimalShape | undefined {
  if (attributes.get('logicalType') !== 'decimal') return undefined;
  const integer = (name: string): number => {
    const json = attributes.get(name);
    return isInteger(json, 32) ? Number(json.text) : NaN;
  };
  const precision = integer('precision');
  const scale = attributes.has('scale') ? integer('scale') : 0;
  const maxPrecision = Math.floor((8 * fixedSize - 1) * Math.log10(2));
  const isValid = precision >= 1 && precision <= maxPrecision && scale >= 0 && scale <= precision;
  return isValid ? { precision, scale } : undefined;
}

export function logicalTypeOf(type: AvroType): LogicalType | undefined {
  const name = type.kind === 'union' ? undefined : type.attributes.get('logicalType');
  if (name === 'decimal') return 'decimal' in type && type.decimal ? name : undefined;
  if (typeof name !== 'string' || !Object.hasOwn(BASES, name)) return undefined;
  const bases: (string | number)[] = BASES[name as keyof typeof BASES];
  return bases.includes(type.kind === 'fixed' ? type.size : type.kind) ? (name as LogicalType) : undefined;
}
