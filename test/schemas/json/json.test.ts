import { expect, test } from 'vitest';
import { compareDecimals, isMultipleOf, toDecimal } from '../../../src/schemas/json/decimal.ts';
import { type JsonObject, JsonSyntaxError, parseJson } from '../../../src/schemas/json/parse.ts';
import { printJson } from '../../../src/schemas/json/print.ts';
import { parseValue, printValue } from '../../../src/schemas/json/values.ts';
import { JsonNumber } from '../../../src/schemas/value.ts';

test('printing keeps the order of names and the spelling of numbers', () => {
  const text = '{"b":1.50,"7":[9007199254740993,1E+400,-0],"a":{},"":[null,true]}';
  expect(printJson(parseJson(text))).toBe(text);
});

test('a name that occurs twice keeps its first position and its last value', () => {
  expect(printJson(parseJson('{"a":1,"b":2,"a":3}'))).toBe('{"a":3,"b":2}');
});

test('strings are escaped as Jackson escapes them', () => {
  expect(printJson('\u001f\u007f\n"\\u001f/é\u2028')).toBe('"\\u001F\u007f\\n\\"\\\\u001f/é\u2028"');
});

test.each([
  ['{\n  "a": 1,\n}', "line 3, column 1: expected a name in double quotes, but found '}'"],
  ['{\r\n"a" 1}', "line 2, column 5: expected ':' after the name, but found '1'"],
  ['[01]', "line 1, column 2: expected a value, but found '01'"],
  ['[1', "line 1, column 3: expected ',' or ']', but the text ends"],
  ['{\u201ca\u201d: 1}', 'line 1, column 2: expected a name in double quotes, but found U+201C'],
  ['"\\d"', 'line 1, column 2: a backslash begins no valid escape'],
  ['"a\nb"', 'line 1, column 1: a string has no closing quote on its line'],
  ['{} x', "line 1, column 4: expected the end of the text, but found 'x'"],
  ['/* c */ 1', "expected a value, but found '/'"],
  ['NaN', "expected a value, but found 'NaN'"],
  ['['.repeat(201), 'line 1, column 201: the JSON nests deeper than 200 levels'],
])('the error for %j names the line and the cause', (text, message) => {
  expect(() => parseJson(text)).toThrow(JsonSyntaxError);
  expect(() => parseJson(text)).toThrow(message);
});

test('a file with a byte order mark and comments is read, and its lines are counted', () => {
  const lines = new WeakMap<object, number>();
  const json = parseJson('\ufeff// one\r\n{ /* two\n */ "a": [] }\r\n', { allowsComments: true, lines });
  expect([lines.get(json as object), lines.get((json as JsonObject).get('a') as object)]).toEqual([2, 3]);
  expect(() => parseJson('1 // after', { allowsComments: true })).toThrow('expected the end of the text');
});

test('a number becomes a double only if that keeps its value', () => {
  const long = '0.1234567890123456789';
  expect(parseValue(`[9007199254740991, -9007199254740992, 1.50, 1e21, ${long}, 1e400, 1e-400]`)).toEqual([
    9007199254740991,
    -9007199254740992n,
    1.5,
    1e21,
    ...[long, '1e400', '1e-400'].map((text) => new JsonNumber(text)),
  ]);
});

test('__proto__ is a name like any other', () => {
  const value = parseValue('{"__proto__":{"a":1}}');
  expect(Object.getPrototypeOf(value)).toBe(Object.prototype);
  expect(printValue(value)).toBe('{"__proto__":{"a":1}}');
});

test('values that JSON lacks are printed exactly, or as strings', () => {
  expect(printValue([2n ** 64n, -0, NaN, -Infinity, Buffer.from('hi'), new JsonNumber('1.10')])).toBe(
    '[18446744073709551616,-0,"NaN","-Infinity","aGk=",1.10]',
  );
});

test.each([
  ['9007199254740993', '9007199254740992', 1],
  ['-0.10', '-1e-1', 0],
  ['-2', '-10', 1],
  ['0', '-0.0', 0],
  ['0.12', '0.2', -1],
  ['1e999999999', '9e999999998', 1],
])('%s compares with %s as %i', (a, b, order) => {
  expect(compareDecimals(toDecimal(a), toDecimal(b))).toBe(order);
});

test.each([
  ['19.99', '0.01', true],
  ['19.995', '0.01', false],
  ['1e999999999', '1024', true],
  ['1e999999999', '3', false],
  ['0', '7', true],
  ['7', '0', false],
])('whether %s is a multiple of %s is %s', (number, divisor, expected) => {
  expect(isMultipleOf(toDecimal(number), toDecimal(divisor))).toBe(expected);
});
