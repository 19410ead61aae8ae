/** A JSON number as it was written, for one that neither a double nor a bigint holds, or whose spelling must be kept. */
export class JsonNumber {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

/**
 * A decoded record, in the same form for all three schema languages. An integer is a number if it is safe, and otherwise
 * a bigint. A decimal is a string of its digits, and a date or a time is an ISO 8601 string with all of its fraction.
 * Every codec can encode what it has decoded, also after a round trip through JSON text.
 */
export type Value =
  | null
  | boolean
  | number
  | bigint
  | string
  | Buffer
  | JsonNumber
  | Value[]
  | { [name: string]: Value };

export type Members = Record<string, Value>;

const LAST_INDEX = 2 ** 32 - 2;

/** Adds a member of any name to a decoded object. */
export function setMember(object: Members, name: string, value: Value): void {
  if (name === '__proto__') {
    Object.defineProperty(object, name, { value, enumerable: true, writable: true, configurable: true });
    return;
  }
  // V8 keeps names such as "1000" in an array of that length, unless the object has once had a far larger index.
  if (name.charCodeAt(0) <= 0x39 && !(LAST_INDEX in object)) {
    object[LAST_INDEX] = null;
    delete object[LAST_INDEX];
  }
  object[name] = value;
}
