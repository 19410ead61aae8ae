/** Converts between the API's form of bytes, which is text or base64, and the forms that users read and type. */
import type { Bytes } from '../../api/types.ts';

export type Content = NonNullable<Bytes>;

const HEX_LINE_BYTES = 16;
/** `String.fromCharCode` takes its bytes as arguments, and the stack limits their number. */
const ARGUMENTS_PER_CALL = 8192;

export function toArray(content: Content): Uint8Array<ArrayBuffer> {
  if (typeof content === 'string') return new TextEncoder().encode(content);
  const binary = atob(content.base64);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < binary.length; index++) bytes[index] = binary.charCodeAt(index);
  return bytes;
}

export function toBase64(bytes: Uint8Array): string {
  let binary = '';
  for (let start = 0; start < bytes.length; start += ARGUMENTS_PER_CALL)
    binary += String.fromCharCode.apply(null, bytes.subarray(start, start + ARGUMENTS_PER_CALL) as never);
  return btoa(binary);
}

/** The number of characters that the API uses for the content. */
export const lengthOf = (content: Bytes): number =>
  (typeof content === 'string' ? content : content?.base64)?.length ?? 0;

export const toHex = (bytes: Uint8Array): string =>
  Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join(' ');

/** Reads `ff 00`, `FF00`, `ff:00` or `0xff, 0x00`. Returns undefined for anything else. */
export function fromHex(text: string): Uint8Array | undefined {
  const groups = text.split(/[\s,:]+/).map((group) => group.replace(/^0x/i, ''));
  if (groups.some((group) => group.length % 2 > 0 || /[^\da-f]/i.test(group))) return undefined;
  return Uint8Array.from(groups.join('').match(/../g) ?? [], (pair) => parseInt(pair, 16));
}

/** Prints the bytes from `start` up to `end` with their positions and their ASCII characters. */
export function hexDump(bytes: Uint8Array, start: number, end: number): string {
  const lines = [];
  for (let at = start; at < Math.min(end, bytes.length); at += HEX_LINE_BYTES) {
    const line = bytes.subarray(at, at + HEX_LINE_BYTES);
    const ascii = String.fromCharCode(...line).replace(/[^ -~]/g, '.');
    lines.push(`${at.toString(16).padStart(6, '0')}  ${toHex(line).padEnd(3 * HEX_LINE_BYTES)} ${ascii}`);
  }
  return lines.join('\n');
}

/** Control characters other than white space mean that the bytes are binary data that happens to be valid UTF-8. */
export const isText = (content: Content): content is string =>
  typeof content === 'string' && !/[^\P{Cc}\t\n\r\x1b]/u.test(content); // oxlint-disable-line no-control-regex

/** Returns about the first `maxLength` characters of text, or of the hex of binary data. */
export function startOf(content: Content, maxLength: number): string {
  const start =
    typeof content === 'string'
      ? content.slice(0, maxLength)
      : { base64: content.base64.slice(0, 4 * Math.ceil(maxLength / 9)) };
  return isText(start) ? start : toHex(toArray(start).subarray(0, maxLength / 3));
}
