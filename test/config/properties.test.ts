import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseProperties } from '../../src/config/properties.ts';

const parse = (text: string | Buffer) => Object.fromEntries(parseProperties(Buffer.from(text)));

const CLEAN = 'num.partitions=3\n# a comment\nlog.dirs=/données/a,/b\n';
const utf16 = (text: string) => Buffer.from(text, 'utf16le');

test.each<[string, string | Buffer]>([
  ['a UTF-8 byte order mark', `\ufeff${CLEAN}`],
  ['a byte order mark in the middle', CLEAN.replace('log', '\ufefflog')],
  ['UTF-16LE', utf16(`\ufeff${CLEAN}`)],
  ['UTF-16BE', utf16(`\ufeff${CLEAN}`).swap16()],
  ['Latin-1 in a comment', Buffer.concat([Buffer.from('# café\n! \0é\n', 'latin1'), Buffer.from(CLEAN)])],
  ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
  ['CR', CLEAN.replaceAll('\n', '\r')],
  ['no last line break', CLEAN.trimEnd()],
  ['colons', CLEAN.replaceAll('=', ': ')],
  ['blanks as separators', CLEAN.replaceAll('=', ' \t')],
  ['blanks around everything', `  ${CLEAN.replaceAll('=', ' = ').replaceAll('\n', '\n\n\t')}`],
  ['continuation lines', CLEAN.replace(',', ',\\\r\n    ').replace('num.', 'num.\\\n')],
  ['a continuation at the end of the file', `${CLEAN.trimEnd()}\\`],
  ['a comment that ends in a backslash', CLEAN.replace('# a comment', '! a comment \\')],
  ['Unicode escapes', CLEAN.replace('é', '\\u00E9')],
  ['a repeated key', `num.partitions=1\n${CLEAN}`],
])('a file with %s reads like a clean one', (_, text) => {
  expect(parse(text)).toEqual({ 'num.partitions': '3', 'log.dirs': '/données/a,/b' });
});

test.each([
  ['', {}],
  ['a', { a: '' }],
  ['a==b', { a: '=b' }],
  ['a=X://h:1 # not a comment ', { a: 'X://h:1 # not a comment ' }],
  ['a\\:b\\ c\\==d', { 'a:b c=': 'd' }],
  ['a=C:\\\\data\\\\\nb=2', { a: 'C:\\data\\', b: '2' }],
  ['a=\\t\\n\\q', { a: '\t\nq' }],
  ['a=1\\\n#2', { a: '1#2' }],
  ['a=1\\\n\nb=2', { a: '1', b: '2' }],
])('%j reads as it does in Java', (text, expected) => {
  expect(parse(text)).toEqual(expected);
});

test.each([
  ['Latin-1', Buffer.from(CLEAN, 'latin1'), 3],
  ['Latin-1 on a continuation line', Buffer.from('# é\na=1,\\\n  é', 'latin1'), 3],
  ['UTF-16LE without a byte order mark', utf16(CLEAN), 1],
  ['UTF-16BE without a byte order mark', utf16(CLEAN).swap16(), 1],
])('a value in %s is refused with its line', (_, bytes, line) => {
  expect(() => parse(bytes)).toThrow(RegExp(`^Line ${line} .*save the file as UTF-8`));
});

test('a broken Unicode escape is refused with its line', () => {
  expect(() => parse('a=1\nlog.dirs=C:\\users')).toThrow(/^Line 2 .*\\\\/);
});

test('any key and value survive being escaped', () => {
  const escape = (text: string) =>
    text.replace(/[^a-z]/g, (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, '0')}`);
  const text = fc.string({ unit: 'binary' });
  fc.assert(
    fc.property(text, text, (key, value) => {
      expect([...parseProperties(Buffer.from(`${escape(key)}=${escape(value)}`))]).toEqual([[key, value]]);
    }),
  );
});
