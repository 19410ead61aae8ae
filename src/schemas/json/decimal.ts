/** Exact arithmetic on the text of JSON numbers. No operation expands an exponent, so `1e999999999` costs nothing. */

/** The number `sign * digits * 10^exponent`. The digits neither begin nor end with 0, so equal numbers have equal members. */
export interface Decimal {
  readonly sign: -1 | 0 | 1;
  readonly digits: string;
  readonly exponent: bigint;
}

/** A double holds any 15 digits, so such a number needs no check that it survives as one. */
export function isShortNumber(text: string): boolean {
  return text.length <= 15 && !text.includes('e') && !text.includes('E');
}

/** `text` is a JSON number, or what `String` makes of a finite number or a bigint. */
export function toDecimal(text: string): Decimal {
  const [mantissa = '', power = '0'] = text.split(/e/i);
  const [whole = '', fraction = ''] = mantissa.split('.');
  const all = whole + fraction;
  const start = all.search(/[1-9]/);
  if (start < 0) return { sign: 0, digits: '', exponent: 0n };
  let end = all.length;
  while (all[end - 1] === '0') end--;
  const exponent = BigInt(power) + BigInt(whole.length - end);
  return { sign: text.startsWith('-') ? -1 : 1, digits: all.slice(start, end), exponent };
}

/** Returns a negative number, zero or a positive number, as `a` is less than, equal to or greater than `b`. */
export function compareDecimals(a: Decimal, b: Decimal): number {
  if (a.sign !== b.sign) return a.sign - b.sign;
  const magnitude = a.exponent + BigInt(a.digits.length) - b.exponent - BigInt(b.digits.length);
  if (magnitude !== 0n) return magnitude > 0n ? a.sign : -a.sign;
  if (a.digits === b.digits) return 0;
  return a.digits > b.digits ? a.sign : -a.sign;
}

/** Zero is a multiple of every number, and nothing else is a multiple of zero. */
export function isMultipleOf(number: Decimal, divisor: Decimal): boolean {
  if (number.sign === 0) return true;
  const shift = number.exponent - divisor.exponent;
  if (divisor.sign === 0 || shift < 0n) return false;
  // A divisor of n digits has fewer than 4n factors of 2 or 5, so more zeros than that change nothing.
  const enough = BigInt(4 * divisor.digits.length);
  return (BigInt(number.digits) * 10n ** (shift < enough ? shift : enough)) % BigInt(divisor.digits) === 0n;
}
