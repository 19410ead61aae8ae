import { expect, test } from 'vitest';
import { prettyLine } from '../../src/cli/pretty.ts';

const time = new Date(2030, 0, 2, 3, 4, 5).getTime();
const pretty = (entry: object, inColour = false) =>
  prettyLine(JSON.stringify({ level: 40, time, pid: 1, ...entry }), inColour);

test('a line has the local time, the level, the message and the fields', () => {
  expect(pretty({ msg: 'Cut a tail', topic: 'orders', bytes: 3, client: 'my app' })).toBe(
    '03:04:05 WARN  Cut a tail topic=orders bytes=3 client="my app"',
  );
});

test("a client's text cannot start a line or reach the terminal", () => {
  const text = 'a\n\x1b[2J\x9b\u202e';
  expect(pretty({ msg: text, [text]: text, nested: [text] })).not.toMatch(/[\p{Cc}\u202e]/u);
});

test('a stack is indented under its line', () => {
  expect(pretty({ msg: 'Failed', err: { stack: 'Error: x\n  at y' } })).toBe(
    '03:04:05 WARN  Failed\n    Error: x\n      at y',
  );
});

test('colour is used when asked for', () => {
  expect(pretty({ msg: 'x' }, true)).toContain('\x1b[33mWARN');
});
