/** Node's conversions to bytes change what they cannot convert, and say nothing. */

/** UTF-8 has no bytes for half of a surrogate pair, so it would be stored as U+FFFD. */
export const hasHalfPair = (text: string): boolean => /\p{Surrogate}/u.test(text);

/** Undefined unless all of it is base64. Padding is optional. */
export function fromBase64(text: string): Buffer | undefined {
  const bytes = Buffer.from(text, 'base64');
  return bytes.toString('base64').replaceAll('=', '') === text.replaceAll('=', '') ? bytes : undefined;
}
