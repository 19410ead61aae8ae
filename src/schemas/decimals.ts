/** Converts between decimal text and the form that Avro and Protobuf store: an integer, and where its point goes. */
import { ValueError } from './format.ts';
import { SCHEMA_LIMITS } from './limits.ts';

/** The number `unscaled / 10 ** scale`. A negative scale stands for trailing zeros. */
export interface Decimal {
  readonly unscaled: bigint;
  readonly scale: number;
}

const DECIMAL = /^([+-]?)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d+))?$/;
const MAX_UNSCALED_BYTES = Math.ceil((SCHEMA_LIMITS.decimalDigits * Math.log2(10) + 1) / 8);

function tooManyDigits(): ValueError {
  return new ValueError(`a decimal may have at most ${SCHEMA_LIMITS.decimalDigits} digits`);
}

function checkScale(scale: number): void {
  if (Math.abs(scale) > SCHEMA_LIMITS.decimalDigits) throw tooManyDigits();
}

/** Keeps the scale as it is written, so `1.50` has a scale of 2. Throws ValueError. */
export function parseDecimal(text: string): Decimal {
  const [, sign = '', whole = '', fraction = '', exponent = '0'] = DECIMAL.exec(text) ?? [];
  if (whole === '' && fraction === '') throw new ValueError('expected a decimal number such as 12.50');
  const digits = (whole + fraction).replace(/^0+/, '');
  if (digits.length > SCHEMA_LIMITS.decimalDigits) throw tooManyDigits();
  const scale = fraction.length - Number(exponent);
  checkScale(scale);
  return { unscaled: BigInt(`${sign}0${digits}`), scale };
}

/** Writes exactly `scale` digits after the point, and no exponent. Throws ValueError past the limit of digits. */
export function formatDecimal({ unscaled, scale }: Decimal): string {
  checkScale(scale);
  if (scale <= 0) return unscaled === 0n ? '0' : String(unscaled) + '0'.repeat(-scale);
  const digits = String(unscaled < 0n ? -unscaled : unscaled).padStart(scale + 1, '0');
  return `${unscaled < 0n ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

/** The unscaled value of the same number at another scale, or undefined if it would have to be rounded. */
export function unscaledAt(decimal: Decimal, scale: number): bigint | undefined {
  checkScale(scale);
  const factor = 10n ** BigInt(Math.abs(scale - decimal.scale));
  if (scale >= decimal.scale) return decimal.unscaled * factor;
  return decimal.unscaled % factor === 0n ? decimal.unscaled / factor : undefined;
}

/** Reads a big-endian integer in two's complement. No bytes are zero. Throws ValueError past the limit of digits. */
export function unscaledFromBytes(bytes: Buffer): bigint {
  if (bytes.length > MAX_UNSCALED_BYTES) throw tooManyDigits();
  if (bytes.length > 0 && bytes.length <= 6) return BigInt(bytes.readIntBE(0, bytes.length));
  return BigInt.asIntN(bytes.length * 8, BigInt(`0x0${bytes.toString('hex')}`));
}

/** Writes a big-endian integer in two's complement, in as few bytes as hold it, but in at least `minBytes`. */
export function unscaledToBytes(unscaled: bigint, minBytes = 1): Buffer {
  const bitsWithSign = (unscaled < 0n ? ~unscaled : unscaled).toString(2).length + 1;
  const length = Math.max(minBytes, Math.ceil(bitsWithSign / 8));
  const hex = BigInt.asUintN(length * 8, unscaled).toString(16);
  return Buffer.from(hex.padStart(length * 2, '0'), 'hex');
}
