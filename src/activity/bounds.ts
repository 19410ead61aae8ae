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

/** A map with a limit for the memory of its values. To make room, it forgets the values that were set longest ago. */
export class BoundedMap<Key, Value> {
  readonly #rows = new Map<Key, { value: Value; bytes: number }>();
  readonly #maxBytes: number;
  #bytes = 0;

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  get(key: Key): Value | undefined {
    return this.#rows.get(key)?.value;
  }

  /** Makes the value the newest one. `bytes` is an upper bound for the memory of the key, the value and their row. */
  set(key: Key, value: Value, bytes: number): void {
    this.delete(key);
    this.#rows.set(key, { value, bytes });
    this.#bytes += bytes;
    if (this.#bytes <= this.#maxBytes) return;
    for (const oldest of this.#rows.keys()) {
      this.delete(oldest);
      if (this.#bytes <= this.#maxBytes) return;
    }
  }

  delete(key: Key): void {
    this.#bytes -= this.#rows.get(key)?.bytes ?? 0;
    this.#rows.delete(key);
  }

  /** Returns the values, oldest first. */
  values(): Value[] {
    return Array.from(this.#rows.values(), ({ value }) => value);
  }

  clear(): void {
    this.#rows.clear();
    this.#bytes = 0;
  }
}
