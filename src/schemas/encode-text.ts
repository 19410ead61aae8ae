/** Encodes a key or a value that a user has typed, in a command's input or in a seed. */
import { UserError } from '../host/errors.ts';
import type { FramedContent } from './framing.ts';
import { JsonSyntaxError } from './json/parse.ts';
import { parseTypedValue } from './json/values.ts';
import type { Encoder } from './serde.ts';
import type { Value } from './value.ts';

/** Parses JSON with exact numbers. `what` begins the message of the UserError, as for an `Encoder`. */
function parseTyped(text: string, what: string): Value {
  try {
    return parseTypedValue(text);
  } catch (error) {
    if (!(error instanceof JsonSyntaxError)) throw error;
    // The caller names the line of its input, and a second "line 1" would contradict it.
    const reason = text.includes('\n') ? error.message : error.message.replace(/^line 1, /, '');
    throw new UserError('OTTLA_BAD_VALUE', `${what} is not valid JSON: ${reason.replace(/\.?$/, '.')}`);
  }
}

/**
 * The text is JSON, in which a string that stands alone needs no quotes. So `o-1` is a string, and `7` is one if the
 * schema takes no number. Returns null for `null`, which is a tombstone. Throws UserError.
 */
export function encodeText(encode: Encoder, text: string, what: string): FramedContent | null {
  if (text.trim() === 'null') return null;
  if (/^\s*[[{"]/.test(text)) return encode(parseTyped(text, what), what);
  try {
    return encode(parseTyped(text, what), what);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return encode(text, what);
  }
}
