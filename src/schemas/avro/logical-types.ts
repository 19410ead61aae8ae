/** Which logical type a type has. As the specification says, one that is unknown or invalid is ignored. */
import { isInteger } from './defaults.ts';
import type { AvroType, FixedType, PrimitiveType } from './types.ts';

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

/** Either is NaN if its attribute is not an integer. */
export function precisionAndScale({ attributes }: PrimitiveType | FixedType): {
  precision: number;
  scale: number;
} {
  const integer = (name: string): number => {
    const json = attributes.get(name);
    return isInteger(json, 32) ? Number(json.text) : NaN;
  };
  return { precision: integer('precision'), scale: attributes.has('scale') ? integer('scale') : 0 };
}

function isValidDecimal(type: AvroType): boolean {
  if (type.kind !== 'bytes' && type.kind !== 'fixed') return false;
  const { precision, scale } = precisionAndScale(type);
  const maxPrecision = type.kind === 'fixed' ? Math.floor((8 * type.size - 1) * Math.log10(2)) : Infinity;
  return precision >= 1 && precision <= maxPrecision && scale >= 0 && scale <= precision;
}

export function logicalTypeOf(type: AvroType): LogicalType | undefined {
  const name = type.kind === 'union' ? undefined : type.attributes.get('logicalType');
  if (name === 'decimal') return isValidDecimal(type) ? name : undefined;
  if (typeof name !== 'string' || !Object.hasOwn(BASES, name)) return undefined;
  const bases: (string | number)[] = BASES[name as keyof typeof BASES];
  return bases.includes(type.kind === 'fixed' ? type.size : type.kind) ? (name as LogicalType) : undefined;
}
