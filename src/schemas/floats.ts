/** The digits of floating-point numbers. */

/** Formats a double as Java's `Double.toString` does. */
export function javaDouble(value: number): string {
  if (!Number.isFinite(value)) return String(value);
  if (value === 0) return Object.is(value, -0) ? '-0.0' : '0.0';
  const isPlain = Math.abs(value) >= 1e-3 && Math.abs(value) < 1e7;
  // Where one digit would do, Java still chooses the closest two. That shows only in the tiniest numbers, such as 4.9E-324.
  const shortest = value.toExponential();
  const scientific = shortest.includes('.') ? shortest : value.toExponential(1);
  const [digits = '', exponent] = (isPlain ? String(value) : scientific).split('e');
  return `${digits}${digits.includes('.') ? '' : '.0'}${exponent ? `E${Number(exponent)}` : ''}`;
}

/** Drops the digits that a 32-bit float gained as a double, so 0.10000000149011612 is 0.1 again. It is the same float. */
export function shortestFloat(float: number): number {
  if (float === 0 || !Number.isFinite(float)) return float;
  // Any six digits survive in a float, unless it is subnormal, and nine tell all floats apart.
  for (let digits = Math.abs(float) < 2 ** -126 ? 2 : 6; digits < 9; digits++) {
    const shorter = Number(float.toPrecision(digits));
    if (Math.fround(shorter) === float) return shorter;
  }
  return Number(float.toPrecision(9));
}
