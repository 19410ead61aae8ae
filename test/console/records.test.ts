import { expect, test } from 'vitest';
import { fromHex, hexDump } from '../../src/console/pages/records/bytes.ts';
import { BLANK, produceBody, storedHeaders, storedPart } from '../../src/console/pages/records/draft.ts';
import { FORMATS } from '../../src/console/pages/records/files.ts';
import { indentJson, membersOf, rootOf } from '../../src/console/pages/records/json-text.ts';
import { parseTime } from '../../src/console/pages/records/time.ts';

const membersIn = (text, ...rest) => membersOf(text, rootOf(text), ...rest);

test('JSON keeps its digits, its order and its repeated names', () => {
  const text = '\ufeff { "b" : 9007199254740993, "1":[1.10,{}], "b":"\\\\\\"]" } ';
  expect(membersIn(text, 9).map(({ name, start, end }) => [name, text.slice(start, end)])).toEqual([
    ['b', '9007199254740993'],
    ['1', '[1.10,{}]'],
    ['b', '"\\\\\\"]"'],
  ]);
  expect(indentJson('{"a":[1.10,{}]}')).toBe('{\n  "a": [\n    1.10,\n    {}\n  ]\n}');
  expect(rootOf('{"a":')).toBeUndefined();
});

test('wide JSON is read a part at a time, and deep JSON without recursion', () => {
  const [, second] = membersIn('[5,6,7,8]', 2);
  expect(membersIn('[5,6,7,8]', 1, second)).toEqual([{ name: 2, start: 5, end: 6 }]);
  const deep = '['.repeat(50_000) + ']'.repeat(50_000);
  expect(indentJson(deep).replace(/\s/g, '')).toBe(deep);
});

test('hex and times are read as people paste them', () => {
  for (const text of ['ff 00', 'FF00\n', '0xff, 0x00', 'ff:00']) expect([...fromHex(text)]).toEqual([255, 0]);
  for (const text of ['f 0', 'fg']) expect(fromHex(text)).toBeUndefined();
  expect(hexDump(Uint8Array.of(0, 65), 0, 16)).toMatch(/^000000 {2}00 41 +\.A$/);
  const noon = Date.UTC(2026, 2, 1, 12);
  for (const text of [
    `${noon}`,
    `${noon / 1000}`,
    '2026-03-01T12:00Z',
    '2026-03-01 13:00:00,000 +0100',
    '12:00 UTC',
  ])
    expect(parseTime(text, '2026-03-01')).toBe(noon);
  expect(parseTime('2026-03-01', '')).toBe(new Date(2026, 2, 1).getTime());
  for (const text of ['', 'yesterday', '2026-13-01', '03/01/2026'])
    expect(parseTime(text, '2026-03-01')).toBeNaN();
});

test('a part that was not edited is sent as it was stored, and typed JSON as it was typed', () => {
  const send = (key, value) => produceBody({ key, value, headers: [], partition: undefined });
  const windowsText = storedPart('a\r\nb');
  expect(JSON.parse(send(storedPart(''), { ...windowsText, text: 'a\nb' })).records).toMatchObject([
    { key: '', value: 'a\r\nb' },
  ]);
  expect(send(BLANK, { ...windowsText, text: 'a\nbX' })).toContain('"a\\r\\nbX"');
  expect(storedPart('a\r\nb\n')).toMatchObject({ mode: 'hex', text: '61 0d 0a 62 0a' });
  expect(storedHeaders({ headers: [{ name: 'trace', value: 'a\nb' }] })[0].value.mode).toBe('hex');
  const typed = { mode: 'schema', subject: 's', text: '9007199254740993' };
  expect(send(BLANK, typed)).toBe(
    '{"records":[{"key":null,"value":9007199254740993,"headers":{}}],"subject":"s"}',
  );
  expect(() => send(BLANK, { ...typed, text: '1,"partition":2' })).toThrow('The value is not JSON');
});

test.each(['=1+1', '+1', '-1', '@A1', '\tx', '\rx', ' =1', '=1\n2', '＝1'])(
  'the CSV cell %j cannot start a formula',
  (text) => {
    const record = {
      partition: 0,
      offset: 0,
      timestamp: 0,
      kind: 'record',
      key: text,
      value: null,
      headers: [],
    };
    expect(FORMATS.csv.lines('t', [record])).toContain(`,"'${text}","text",`);
  },
);
