/**
 * Clients choose names and their lengths, and the activity's memory must not depend on that. So each text is cut to a
 * number of bytes, and each table has a limit for its rows or its bytes. Together, the limits in this folder come to
 * less than 8 MiB.
 */

/** Every valid topic name fits. */
const MAX_NAME_BYTES = 255;
const MAX_SENTENCE_BYTES = 600;
const STRING_HEADER_BYTES = 24;
const CUT_MARK = '...';

/** V8 stores a string with one byte for each character, unless it has a character that matches this. */
const TWO_BYTE_CHARACTER = /[\u0100-\uffff]/;

/** Returns a copy that shares nothing with `text`. In V8, a slice or a join keeps all of its sources in memory. */
function cutAndCopy(text: string, maxBytes: number): string {
  const isTwoByte = TWO_BYTE_CHARACTER.test(text.slice(0, maxBytes));
  const maxLength = isTwoByte ? maxBytes >> 1 : maxBytes;
  const kept = text.length > maxLength ? text.slice(0, maxLength - CUT_MARK.length) + CUT_MARK : text;
  return Buffer.from(kept).toString();
}

/** Cuts a name from a request, such as a client id or a group id, to 255 bytes. A cut name ends in `...`. */
export function clipName(name: string, maxBytes = MAX_NAME_BYTES): string {
  return name.length <= maxBytes >> 1 ? name : cutAndCopy(name, maxBytes);
}

/** Cuts a reason or a message to 600 bytes. */
export function clipSentence(sentence: string): string {
  return cutAndCopy(sentence, MAX_SENTENCE_BYTES);
}

/** Returns an upper bound for the memory of a name that `clipName` has returned. */
export function nameBytes(name: string | null): number {
  return name === null ? 0 : STRING_HEADER_BYTES + Math.min(2 * name.length, MAX_NAME_BYTES);
}

/** Returns an upper bound for the memory of a text that `clipSentence` has returned. */
export function sentenceBytes(sentence: string | null): number {
  return sentence === null ? 0 : STRING_HEADER_BYTES + Math.min(2 * sentence.length, MAX_SENTENCE_BYTES);
}
