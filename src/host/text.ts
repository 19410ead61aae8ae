import { isUtf8 } from 'node:buffer';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';

/**
 * The marker for bytes that could not be decoded. It is a lone surrogate, which decoding never yields. U+FFFD cannot be
 * the marker, because valid text can contain it.
 */
const UNDECODED = '\udcff';

/**
 * Turns a file that a user saved into text, as the WHATWG Encoding standard does: it is UTF-8 unless a byte order mark
 * says UTF-16. Bytes that do not decode are marked, so a parser must check each value that it uses with `isUndecoded`.
 */
export function decodeText(bytes: Uint8Array): string {
  const text = legacyHookDecode(bytes, 'utf-8');
  return isUtf8(bytes) ? text : text.replaceAll('\ufffd', UNDECODED);
}

/** Whether the text came from bytes in another encoding. UTF-16 without a byte order mark decodes to NUL characters. */
export function isUndecoded(text: string): boolean {
  return !text.isWellFormed() || text.includes('\0');
}

/** The cause and the fix for undecoded text. A message puts the place before it, as in "Line 3 ...". */
export const NOT_UTF8 = 'is not UTF-8 text; save the file as UTF-8';
