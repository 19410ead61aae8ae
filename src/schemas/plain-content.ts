/** Reads a key or a value that names no schema: as JSON, else as text, else as bytes. */
import { isUtf8 } from 'node:buffer';
import type { ContentFormat } from './content-format.ts';
import { ValueError } from './format.ts';
import { JsonSyntaxError } from './json/parse.ts';
import { decodeJson } from './json/values.ts';
import type { Value } from './value.ts';

/** A number in binary is often valid UTF-8, but it has control characters that text does not have. */
// oxlint-disable-next-line no-control-regex
const BINARY_CHARACTER = /[\0-\x08\x0e-\x1a]/;

/**
 * Most text is turned away by this, because an exception costs as much as parsing many records. Two JSON texts are left
 * out on purpose: `null` would look like a tombstone, and `12e45` is more likely an id in hexadecimal than a number.
 */
const MAY_BE_JSON = /^\ufeff?\s*(?:[[{"]|(?:true|false|-?\d+(?:\.\d+(?:[eE]\d+)?)?(?:[eE][+-]\d+)?)\s*$)/;

/** The value shares no memory with `bytes`. JSON that is past a limit stays text. */
export function decodePlain(bytes: Buffer): { value: Value; format: ContentFormat } {
  const text = isUtf8(bytes) ? bytes.toString() : undefined;
  if (text === undefined || BINARY_CHARACTER.test(text))
    return { value: Buffer.from(bytes), format: { type: 'bytes' } };
  try {
    if (MAY_BE_JSON.test(text)) return { value: decodeJson(bytes), format: { type: 'json' } };
  } catch (error) {
    if (!(error instanceof JsonSyntaxError || error instanceof ValueError)) throw error;
  }
  return { value: text, format: { type: 'text' } };
}
