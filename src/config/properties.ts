import { decodeText, isUndecoded, NOT_UTF8 } from '../host/text.ts';
import { badSetting } from './errors.ts';

const ESCAPES: Readonly<Record<string, string>> = { t: '\t', n: '\n', r: '\r', f: '\f' };

/** Decodes the `\` escapes of a key or value. `place` names the text in an error, as in "Line 3". */
export function unescape(text: string, place: string): string {
  return text.replace(/\\(u[\da-fA-F]{4}|[^]?)/g, (_, escape: string) => {
    if (escape === 'u') {
      throw badSetting(
        `${place} has a \\u without four hex digits; write a backslash as \\\\, or use / in paths.`,
      );
    }
    if (escape.length > 1) return String.fromCharCode(Number.parseInt(escape.slice(1), 16));
    return ESCAPES[escape] ?? escape;
  });
}

function endsInContinuation(line: string): boolean {
  let backslashes = 0;
  while (line[line.length - 1 - backslashes] === '\\') backslashes++;
  return backslashes % 2 === 1;
}

/**
 * Parses Java's properties format. If a key is repeated, its last value is used. Unlike Java, which reads Latin-1, this
 * decodes the file with `decodeText`. A key or value that does not decode is an error, but a comment may hold any
 * bytes.
 */
export function parseProperties(bytes: Buffer): Map<string, string> {
  // Files that were joined with cat can have a byte order mark at the start of any line.
  const lines = decodeText(bytes)
    .split(/\r\n|\r|\n/)
    .map((line) => line.replace(/^[ \t\f\ufeff]+/, ''));
  const properties = new Map<string, string>();
  for (let index = 0; index < lines.length; index++) {
    const lineNumber = index + 1;
    let part = lines[index] ?? '';
    if (part.startsWith('#') || part.startsWith('!')) continue;
    let line = '';
    for (; endsInContinuation(part); part = lines[++index] ?? '') line += part.slice(0, -1);
    line += part;
    if (line === '') continue;
    if (isUndecoded(line)) {
      const badLine = lineNumber + lines.slice(lineNumber - 1).findIndex(isUndecoded);
      throw badSetting(`Line ${badLine} of the properties file ${NOT_UTF8}.`);
    }

    let keyEnd = 0;
    while (keyEnd < line.length && !'=: \t\f'.includes(line.charAt(keyEnd))) {
      keyEnd += line[keyEnd] === '\\' ? 2 : 1;
    }
    const value = line.slice(keyEnd).replace(/^[ \t\f]*[=:]?[ \t\f]*/, '');
    const place = `Line ${lineNumber}`;
    properties.set(unescape(line.slice(0, keyEnd), place), unescape(value, place));
  }
  return properties;
}
