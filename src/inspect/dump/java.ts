/**
 * Formats values as Java does where Java differs from JavaScript, so that the output matches
 * kafka-dump-log.sh.
 */
import { isUtf8 } from 'node:buffer';

const SURROGATE_LEAD = 0xed;

function isBetween(byte: number | undefined, lowest: number, highest: number): boolean {
  return byte !== undefined && byte >= lowest && byte <= highest;
}

/**
 * Decodes UTF-8 as Java does. Both Java and Node replace invalid bytes with U+FFFD. But for an encoded
 * surrogate, Java emits one U+FFFD, and Node emits one for each byte.
 */
export function javaText(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  let text = '';
  let start = 0;
  for (let at = bytes.indexOf(SURROGATE_LEAD); at >= 0; at = bytes.indexOf(SURROGATE_LEAD, at + 1)) {
    if (!isBetween(bytes[at + 1], 0xa0, 0xbf)) continue;
    text += `${bytes.toString('utf8', start, at)}\ufffd`;
    start = at + (isBetween(bytes[at + 2], 0x80, 0xbf) ? 3 : 2);
  }
  return text + bytes.toString('utf8', start);
}

/** Quotes a JSON string as Java's Jackson library does, with upper-case hex digits in escapes. */
export function jacksonString(text: string): string {
  return JSON.stringify(text).replace(/\\(?:u(00..)|.)/g, (escape, hex?: string) =>
    hex === undefined ? escape : `\\u${hex.toUpperCase()}`,
  );
}

export function optionalLong(value: bigint | number | undefined): string {
  return value === undefined ? 'OptionalLong.empty' : `OptionalLong[${value}]`;
}
