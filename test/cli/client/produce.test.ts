import { closeSync, openSync } from 'node:fs';
import { PassThrough, Readable } from 'node:stream';
import { expect, onTestFinished, test } from 'vitest';
import { jsonLines, serve } from './support.ts';

const numbered = (count) => Array.from({ length: count }, (_, index) => `${index}`);

test('each line is a record, whatever its ending and however the reads cut it', async () => {
  const { start, json } = await serve();
  const bytes = Buffer.from('\ufeffone\r\n\ntwö\nlast');
  const input = Readable.from([...bytes].map((byte) => Buffer.from([byte])));
  expect((await start('produce new', { input }).ended).stdout).toBe('Produced 4 records to new.\n');
  expect((await json('consume new')).map(({ value }) => value)).toEqual(['one', '', 'twö', 'last']);
});

test('a line is sent before the input ends', async () => {
  const { start, out } = await serve({ topics: { orders: 1 } });
  const input = new PassThrough();
  const producing = start('produce orders', { input });
  input.write('first\n');
  expect(await out('consume orders --follow --max 1')).toBe('first\n');
  input.end();
  expect((await producing.ended).code).toBe(0);
});

test('keys land in the partitions that kafkajs gives them', async () => {
  const { out, json, connected } = await serve({ topics: { ours: 5, theirs: 5 } });
  const keys = ['', ...numbered(40)];
  await out('produce ours --key-separator \\t', keys.map((key) => `${key}\ta\tb\n`).join(''));
  const producer = await connected('producer');
  await producer.send({ topic: 'theirs', messages: keys.map((key) => ({ key, value: 'a\tb' })) });
  const placed = async (topic) =>
    (await json(`consume ${topic}`)).map((each) => [each.partition, each.key, each.value]);
  expect(await placed('ours')).toHaveLength(keys.length);
  expect(await placed('ours')).toEqual(await placed('theirs'));
});

test('flags set the key, headers and partition, also of JSON lines', async () => {
  const { out, json } = await serve({ topics: { orders: 3 } });
  await out('produce orders -k -v1 -H a=1=2 -H a= -p 2', 'paid\n');
  await out(
    'produce orders --json -k o-2 -H a=2 -p 2',
    '\n{"key":"x","value":"v","partition":9,"headers":{"a":"1"}}',
  );
  expect(await json('consume orders')).toMatchObject([
    { partition: 2, key: '-v1', value: 'paid', headers: { a: ['1=2', ''] } },
    { partition: 2, key: 'o-2', value: 'v', headers: { a: ['1', '2'] } },
  ]);
});

test('consume --json piped into produce --json copies every byte, null and time', async () => {
  const { out, json, connected } = await serve({ topics: { from: 2, to: 2 } });
  const binary = Buffer.from([0xff, 0, 0x0a]);
  const messages = [
    {
      partition: 1,
      timestamp: '5',
      key: binary,
      value: null,
      headers: { b: [binary, 'x'], constructor: '' },
    },
    { partition: 1, timestamp: '7', key: null, value: '\ufeff{"a":\r\n1}' },
  ];
  await (await connected('producer')).send({ topic: 'from', messages });
  await out('produce to --json', await out('consume from --json'));
  const base64 = { base64: '/wAK' };
  const place = { topic: 'to', partition: 1 };
  expect(await json('consume to')).toEqual([
    {
      ...place,
      offset: 0,
      timestamp: 5,
      key: base64,
      value: null,
      headers: { b: [base64, 'x'], constructor: '' },
    },
    { ...place, offset: 1, timestamp: 7, key: null, value: '\ufeff{"a":\r\n1}', headers: {} },
  ]);
});

test("batches keep within the topic's size limit, and in order", async () => {
  const { out, lines } = await serve({ topics: { small: { config: { 'max.message.bytes': 1000 } } } });
  const values = [...numbered(500), 'x'.repeat(925)];
  await out('produce small', values.join('\n'));
  expect(await lines('consume small')).toEqual(values);
});

test.each([
  ['nonsense', /not a JSON object.*leave out --json/],
  ['{"key":"k","vaule":"x"}', /no field "vaule"/],
  ['{"key":"k","values":"x"}', /write "value"/],
  ['{"key":"k"}', /no "value"/],
  ['{"key":"k","value":{"id":1}}', /must be a string/],
  ['{"key":"k","value":{"base64":"a b!"}}', /not valid base64/],
  ['{"key":"k","value":"\\ud800"}', /surrogate/],
  ['{"key":"k","value":"","headers":{"\\ud800":""}}', /name has half of a surrogate/],
  ['{"value":"a\\\\","headers":{},"key":"k","v\\u0061lue" :"b"}', /"value" twice/],
  ['{"key":"k","value":"","headers":{"a":"1","a":"2"}}', /"a" twice/],
  ['{"key":"k","value":"","headers":[]}', /"headers" must be an object/],
  ['{"key":"k","value":"","timestamp":"now"}', /"timestamp" must be a whole number/],
  ['{"key":"k","value":"","partition":1}', /no partition 1, only 0/],
  ['{"value":""}', /compacted, so give each record a key/],
  [`{"key":"k","value":"${'x'.repeat(200)}"}`, /max\.message\.bytes of users is 200/],
])('a bad line is named, and just the lines before it are stored: %.50s', async (line, cause) => {
  const config = { 'cleanup.policy': 'compact', 'max.message.bytes': 200 };
  const { fails, lines } = await serve({ topics: { users: { config } } });
  const good = jsonLines([{ key: 'k', value: 'good' }]);
  const message = await fails('produce users --json', `${good}${line}\n${good}`);
  expect(message).toMatch(/line 2: .*Only the lines before it were stored/);
  expect(message).toMatch(cause);
  expect(await lines('consume users')).toEqual(['good']);
});

test('input that is empty, or bad from the start, makes no topic', async () => {
  const { out, fails, json } = await serve();
  expect(await out('produce a')).toBe('Produced 0 records to a.\n');
  expect(await fails('produce b --key-separator :', 'plain\n')).toMatch(
    /line 1: it has no ":".*Nothing was stored/,
  );
  expect(await fails('produce c', Buffer.from('\ufeffx\n', 'utf16le'))).toMatch('save it as UTF-8');
  expect(await fails('produce c', Buffer.from('\ufeffx\n', 'utf16le').swap16())).toMatch('save it as UTF-8');
  expect(await json('topics')).toEqual([]);
});

test('a name may come again in another object, or inside a string', async () => {
  const { out, json } = await serve();
  const record = { headers: { value: '}', key: '\\' }, key: 'key', value: '{"a":1,"a":2}' };
  await out('produce t --json', jsonLines([record]));
  expect(await json('consume t')).toMatchObject([record]);
});

test.each(['--key', '--header', '--key-separator'])('%s is refused once its bytes are lost', async (flag) => {
  const { fails } = await serve();
  expect(await fails(`produce t ${flag} a=\ufffd`, 'x\n')).toMatch(`${flag} has U+FFFD`);
});

test.skipIf(process.platform === 'win32')('a directory is not taken for empty input', async () => {
  const { fails } = await serve();
  const fd = openSync(import.meta.dirname, 'r');
  onTestFinished(() => closeSync(fd));
  expect(await fails('produce t', Object.assign(Readable.from([]), { fd }))).toMatch('is a directory');
});
