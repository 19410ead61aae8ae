/** Prints JSON as Jackson does, because a registry's ids and GUIDs follow from the exact text. */
import { JsonNumber } from '../value.ts';
import type { Json } from './parse.ts';

/** Jackson escapes what `JSON.stringify` does, but with capital hex digits, and it leaves half a surrogate pair as it is. */
function printString(text: string): string {
  return JSON.stringify(text).replace(/\\(?:u(.{4})|.)/g, (escape, hex: string | undefined) => {
    if (hex === undefined) return escape;
    return hex.startsWith('d') ? String.fromCharCode(parseInt(hex, 16)) : `\\u${hex.toUpperCase()}`;
  });
}

/** Prints without white space. Names keep their order, and numbers their spelling. */
export function printJson(json: Json): string {
  if (typeof json === 'string') return printString(json);
  if (json instanceof JsonNumber) return json.text;
  if (Array.isArray(json)) return `[${json.map(printJson).join(',')}]`;
  if (json instanceof Map) {
    return `{${Array.from(json, ([name, member]) => `${printString(name)}:${printJson(member)}`).join(',')}}`;
  }
  return String(json);
}
