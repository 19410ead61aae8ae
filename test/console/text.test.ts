import { expect, test } from 'vitest';
import { layOut } from '../../src/console/pages/schemas/layout.ts';
import { inHumanUnits, readSettingLines } from '../../src/console/pages/settings/values.ts';
import { readDuration } from '../../src/console/ui/units.ts';

test('a schema is laid out with a line for each field, and keeps every digit and every string', () => {
  const fields = String.raw`[{"name":"id","type":"long","default":9007199254740993},{"name":"a","doc":"\"{, }\\","type":["null",{"type":"map","values":"double"}],"x":[],"y":1.50}]`;
  const text = `{"type":"record","name":"Order","fields":${fields}}`;
  expect(layOut({ type: 'AVRO', text })).toBe(String.raw`{
  "type": "record",
  "name": "Order",
  "fields": [
    { "name": "id", "type": "long", "default": 9007199254740993 },
    {
      "name": "a",
      "doc": "\"{, }\\",
      "type": ["null", { "type": "map", "values": "double" }],
      "x": [],
      "y": 1.50
    }
  ]
}`);
});

test.each([
  '"string"',
  '{"a":[}',
  ']',
  '{"a":"open}',
  'two words',
  '1,2',
  '['.repeat(5000) + ']'.repeat(5000),
])('text with nothing to lay out is shown as it is (%#)', (text) =>
  expect(layOut({ type: 'JSON', text })).toBe(text),
);

test('settings are read as people type them, and a number keeps its digits', () => {
  const text =
    '# kept\r\n retention.ms = 1.5 d\r\n\r\nsegment.bytes: 64MiB\nflush.ms=9223372036854775807\nx=a=b';
  expect(readSettingLines(text)).toEqual({
    'retention.ms': '129600000',
    'segment.bytes': '67108864',
    'flush.ms': '9223372036854775807',
    x: 'a=b',
  });
  expect(() => readSettingLines('retention.ms')).toThrow('write it as name=value');
  expect(() => readSettingLines('a=1\na=2')).toThrow('a is set twice');
  expect(['90s', ' 2 Hours '].map(readDuration)).toEqual([90_000, 7_200_000]);
  for (const wrong of ['5', '-1 s', '1 MiB', '999999999999 d'])
    expect(() => readDuration(wrong)).toThrow('not a duration');
});

test.each([
  ['retention.ms', '604800000', '7 d'],
  ['log.retention.hours', '168', '7 d'],
  ['segment.bytes', '1073741824', '1.0 GiB'],
  ['retention.bytes', '-1', 'no limit'],
  ['flush.ms', '9223372036854775807', 'no limit'],
  ['socket.send.buffer.bytes', '-1', undefined],
  ['local.retention.ms', '-2', undefined],
])('%s=%s is %s', (name, value, human) => expect(inHumanUnits(name, value)).toBe(human));
