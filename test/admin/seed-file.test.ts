import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { readSeed } from '../../src/admin/seed/read.ts';
import { temporaryDirectory } from '../cli/support.ts';

function read(content: string | Buffer, name = 'seed.yaml', others = []) {
  const file = path.join(temporaryDirectory(), name);
  writeFileSync(file, content);
  return readSeed(file, others).topics.map(({ name, partitions, config, records }) => ({
    name,
    partitions,
    config,
    records: records.map(({ key, value, headers, partition, timestamp }) => ({
      key: key && String(key),
      value: value && String(value),
      headers: headers.map((header) => `${header.key}=${String(header.value)}`),
      partition,
      timestamp,
    })),
  }));
}

/** Builds a seed with one record, which starts on line 4. */
const withRecord = (record: string) => `topics:\n  t:\n    records:\n      - ${record}\n`;

test('topics may be a map or a list, in YAML or JSON', () => {
  const expected = [
    { name: 'a', partitions: undefined, config: {}, records: [] },
    {
      name: '007',
      partitions: 2,
      config: { 'cleanup.policy': 'compact,delete', 'retention.ms': '-1' },
      records: [],
    },
  ];
  const config = '{ "cleanup.policy": ["compact", "delete"], "retention.ms": -1 }';
  expect(read(`topics:\n  a:\n  007: { partitions: 2, config: ${config} }`)).toEqual(expected);
  expect(read(`topics:\n- a\n- { name: 007, partitions: "2.0", config: ${config} }`)).toEqual(expected);
  expect(
    read(
      `{\n\t"topics": [\n\t\t{"name":"a"},\n\t\t{"name":"007","partitions":2,"config":${config}}\n\t]\n}`,
      'a.json',
    ),
  ).toEqual(expected);
});

test.each([
  ...[
    '007',
    '1.10',
    '1e3',
    '0x1F',
    '+4420',
    '12345678901234567890',
    'no',
    'True',
    '2025-01-31',
    '12:30',
    '.inf',
    'a#b',
  ].map((text) => [text, text]),
  ['"null"', 'null'],
  ['""', ''],
  ['null', null],
  ['paid # a comment', 'paid'],
  ['!!binary aGk=', 'hi'],
  ['!!binary |\n          aGkg\n          eW91', 'hi you'],
  ['"\\ud83d\\ude00"', '😀'],
  [
    '{ b: 24.50, 1: 12345678901234567890, zip: 01234, ok: True, "\\"": [~, no, "1"] }',
    '{"b":24.50,"1":12345678901234567890,"zip":"01234","ok":true,"\\"":[null,"no","1"]}',
  ],
])('the value %s is stored as %s', (typed, stored) => {
  expect(read(withRecord(`value: ${typed}`))[0].records[0].value).toBe(stored);
});

test('a record has headers, a partition and a time, and may borrow from another', () => {
  const first =
    '&first { key: 1, headers: { a: [x, y], b: null }, partition: 2, timestamp: 2025-01-31T10:30:00+0100 }';
  const { records } = read(withRecord(`${first}\n      - { timestamp: 5, <<: *first }\n      - bare`))[0];
  const shared = { key: '1', value: null, headers: ['a=x', 'a=y', 'b=null'], partition: 2 };
  expect(records).toEqual([
    { ...shared, timestamp: Date.UTC(2025, 0, 31, 9, 30) },
    { ...shared, timestamp: 5 },
    { key: null, value: 'bare', headers: [] },
  ]);
});

const TEXT = withRecord('value: |\n          Zoë 😀\n          two');

test.each([
  ['a byte order mark', `\ufeff${TEXT}`],
  ['CRLF', TEXT.replaceAll('\n', '\r\n')],
  ['CR', TEXT.replaceAll('\n', '\r')],
  ['UTF-16', Buffer.from(`\ufeff${TEXT}`, 'utf16le')],
  ['Latin-1 in a comment', Buffer.concat([Buffer.from('# café\n', 'latin1'), Buffer.from(TEXT)])],
  ['big-endian UTF-16', Buffer.from(`\ufeff${TEXT}`, 'utf16le').swap16()],
])('a file with %s reads like a clean one', (_, content) => {
  expect(read(content)[0].records[0].value).toBe('Zoë 😀\ntwo\n');
});

test.each([
  ['value: paid # café', 'paid'],
  ['value: | # café\n          paid', 'paid\n'],
  ['value: "\\0\\ufffd" # café', '\0\ufffd'],
  ['value: !!binary cGFpZA', 'paid'],
])('%j is read from a Latin-1 file', (record, value) => {
  expect(read(Buffer.from(withRecord(record), 'latin1'))[0].records[0].value).toBe(value);
});

test('a U+FFFD that the file holds as valid UTF-8 is kept', () => {
  expect(read(withRecord('value: caf\ufffd'))[0].records[0].value).toBe('caf\ufffd');
});

const bomb = Array.from({ length: 12 }, (_, n) => `&a${n + 1} [${`*a${n},`.repeat(9)}]`).join(', ');

test.each([
  ['', /line 1: The seed has no topics/],
  ['# mine\ntopic: {}', /line 2: A seed has no field "topic"; did you mean topics\?/],
  ['topics: { a: 1 }\nrecords: []', /line 2: records belong to a topic/],
  ['topics:\n\ta: 1', /line 2: .*tabs/],
  ['topics:\n  a: 1\n  a: 2', /line 3: This name comes twice/],
  ['topics:\n- a\n- a', /line 3: "a" is on line 2 too/],
  ['topics:\n- partitions: 1', /line 2: This topic has no name/],
  ['topics: { a: 1 }\n---\ntopics: { b: 1 }', /line 2: A second document/],
  ['topics:\n  a: 1.5', /line 2: The partitions of "a" cannot be "1.5"/],
  [withRecord('vaule: x'), /line 4: A record has no field "vaule"/],
  [withRecord('"\\e[2J": x'), /line 4: A record has no field "\\u001b\[2J"/],
  [withRecord('value:paid'), /line 4: "value:paid" lacks a plain space/],
  ['topics:\n  a:\u00a03\n  b: 1', /line 2: This line has a no-break space/],
  [withRecord('value: order #12'), /line 4: YAML reads the # as the start of a comment/],
  [withRecord('value:\n          colour: #fff'), /line 5: YAML reads the # as the start of a comment/],
  [withRecord('value: !important'), /line 4: .*as a tag/],
  [withRecord('value: *star'), /line 4: No anchor above is named "star"/],
  [withRecord('value: &self [*self]'), /line 4: No anchor above/],
  [withRecord(`value: [&a0 x, ${bomb}]`), /line 4: The aliases expand to over/],
  [withRecord('value: {id:1}'), /line 4: "id:1" has no value/],
  [withRecord('value: {{name}}'), /line 4: .*put it in quotes/],
  [withRecord('value: a: b'), /line 4: .*in quotes/],
  [withRecord('timestamp: 2025-01-31T09:30:00'), /line 4: A timestamp cannot be .* with its zone/],
  [withRecord('timestamp: 2025-02-30T09:30:00Z'), /line 4: A timestamp cannot be/],
  [withRecord('value: !!binary "a!b"'), /line 4: This is not valid base64/],
  [withRecord('value: "\\ud83d"'), /line 4: .*half of a surrogate pair/],
  [withRecord('headers: { "\\ud83d": a }'), /line 4: .*half of a surrogate pair/],
  [withRecord('partition: -1'), /line 4: A partition cannot be "-1"/],
  [Buffer.from(withRecord('Zoë'), 'latin1'), /line 4: This is not UTF-8/],
  [Buffer.from(withRecord('headers: { é: a }'), 'latin1'), /line 4: This is not UTF-8/],
  [Buffer.from(withRecord('value: |\n          a\n          é'), 'latin1'), /line 6: This is not UTF-8/],
  [Buffer.from('topics:\n  a:\u00a03\n  b: 1', 'latin1'), /line 2: This is not UTF-8/],
  [Buffer.from(TEXT, 'utf16le'), /line 1: .*save the file as UTF-8/],
])('bad file %# gets its line and cause', (content, message) => {
  expect(() => read(content)).toThrow(message);
});

test.each([
  '{"topics": {\n"a": 1\n"b": 2}}',
  '{"topics": {"a": {"records": [{"value": {\n// a note\n"id": 1}}]}}}',
  '{"topics": {"a": {"records": [\n{"value": “paid”}]}}}',
])('what is not JSON is refused in a .json file: %j', (content) => {
  expect(() => read(content, 'seed.json')).toThrow(/seed\.json, line [23]: /);
});

test('what --topic says of the same topic fills in, but may not differ', () => {
  const others = [{ name: 'a', partitions: 3, config: { 'cleanup.policy': 'compact' } }];
  expect(read('topics: [a]', undefined, others)).toMatchObject(others);
  expect(() => read('topics:\n  a: 2', undefined, others)).toThrow(
    /line 2: "a" has 2 partitions here, but 3/,
  );
});
