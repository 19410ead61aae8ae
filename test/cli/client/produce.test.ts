import { closeSync, openSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { PassThrough, Readable } from 'node:stream';
import { expect, onTestFinished, test } from 'vitest';
import { temporaryDirectory } from '../support.ts';
import { jsonLines, serve } from './support.ts';

const numbered = (count) => Array.from({ length: count }, (_, index) => `${index}`);

test('each line is a record, whatever its ending and however the reads cut it', async () => {
  const { start, json } = await serve();
  const bytes = Buffer.from('\ufeffone\r\n\ntwö\nlast');
  const input = Readable.from([...bytes].map((byte) => Buffer.from([byte])));
  expect((await start('produce new', { input }).ended).stdout).toBe('Produced 4 records to new.\n');
  expect((await json('consume new')).map(({ value }) => value)).toEqual(['one', '', 'twö', 'last']);
});

test.each([1, 2, 100])('a lone CR ends a line, in reads of %i bytes', async (size) => {
  const { start, lines } = await serve();
  const reads = 'a\rb\r\r\nc\n\rd\r'.match(RegExp(`[^]{1,${size}}`, 'g')).map((text) => Buffer.from(text));
  await start('produce t', { input: Readable.from(reads) }).ended;
  expect(await lines('consume t')).toEqual(['a', 'b', '', 'c', '', 'd']);
});

const PROTOBUF = Buffer.from('0a036f2d3110b4bf01', 'hex');

test.each([
  ['Protobuf', PROTOBUF],
  ['Protobuf that happens to be UTF-8', Buffer.from('0a036f2d311018', 'hex')],
  ['UTF-16 without a BOM', Buffer.from('a\nb\n', 'utf16le')],
  ['Latin-1', Buffer.from('tea\ncafé\n', 'latin1')],
  ['Latin-1 whose last byte could start a character', Buffer.from('tea\ncafé', 'latin1')],
])('input that is not text stores nothing, and --file is named: %s', async (_, input) => {
  const { fails, json } = await serve();
  expect(await fails('produce t', input)).toMatch(/it is not text .*--file.*Nothing was stored/);
  expect(await json('topics')).toEqual([]);
});

test('a later read that is not text is withheld whole, and the message says where to go on', async () => {
  const { fails, lines } = await serve();
  const input = Readable.from([Buffer.from('a\nb\n'), Buffer.from('c\nd\n\0\n')]);
  expect(await fails('produce t', input)).toMatch(/line 5: .*0x00.*Only the lines before line 3 were stored/);
  expect(await lines('consume t')).toEqual(['a', 'b']);
});

test('with --key-separator, blank lines are passed over', async () => {
  const { out, lines } = await serve();
  await out('produce t --key-separator \\t', 'a\t1\n  \n\t\nb\t2\n\n\n');
  expect(await lines('consume t --keys')).toEqual(['a\t1', '\t', 'b\t2']);
});

test('tabs, colours and a control character as the key separator are text', async () => {
  const { out, json } = await serve();
  await out('produce t --key-separator \x1f', 'k\x1f\x1b[31mred\t\x7f\n');
  expect(await json('consume t')).toMatchObject([{ key: 'k', value: '\x1b[31mred\t\x7f' }]);
});

test('--file stores one record byte for byte, from a path or from standard input', async () => {
  const { out, json } = await serve();
  const file = path.join(temporaryDirectory(), 'order.pb');
  writeFileSync(file, PROTOBUF);
  expect(await out(['produce', 't', '--file', file, '-k', 'o-1', '-H', 'a=1'])).toBe(
    'Produced 1 record to t.\n',
  );
  await out('produce t --file -', Readable.from([Buffer.from('\ufeffa\r'), Buffer.from('\nb\n')]));
  await out('produce t --file -', '');
  expect(await json('consume t')).toMatchObject([
    { key: 'o-1', value: { base64: PROTOBUF.toString('base64') }, headers: { a: '1' } },
    { key: null, value: '\ufeffa\r\nb\n' },
    { key: null, value: '' },
  ]);
});

test('a --file that cannot be stored is refused with the cause', async () => {
  const { fails, lines } = await serve({ topics: { t: { config: { 'max.message.bytes': 200 } } } });
  const mebibyte = Buffer.alloc(1024 * 1024);
  const endless = new Readable({ read: () => endless.push(mebibyte) });
  expect(await fails('produce t --file none.pb')).toMatch('"none.pb": no such file');
  expect(await fails(['produce', 't', '--file', temporaryDirectory()])).toMatch('it is a directory');
  expect(await fails('produce t --file -', 'x'.repeat(200))).toMatch('max.message.bytes of t is 200');
  expect(await fails('produce t --file -', endless)).toMatch('over 100 MiB');
  expect(await fails('produce t --file a --file b')).toMatch('--file takes one file');
  expect(await fails('produce t --file - --json')).toMatch('cannot be used with');
  expect(await lines('consume t')).toEqual([]);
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
  const { out, json, connected } = await serve({
    topics: { from: 2, to: { partitions: 2, config: { 'retention.ms': -1 } } },
  });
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
  await out('produce to --json --keep-partitions', await out('consume from --json'));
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
  ['{"key":"k","value":"","headers":{"a":{"id":1}}}', /must be a string/],
  ['{"key":"k","value":{"base64":"","base64":"YQ=="}}', /"base64" twice/],
  ['{"key":"k","value":{"base64":"a b!"}}', /not valid base64/],
  ['{"key":"k","value":"\\ud800"}', /surrogate/],
  ['{"key":"k","value":"","headers":{"\\ud800":""}}', /name has half of a surrogate/],
  ['{"value":"a\\\\","headers":{},"key":"k","v\\u0061lue" :"b"}', /"value" twice/],
  ['{"key":"k","value":"","headers":{"a":"1","a":"2"}}', /"a" twice/],
  ['{"key":"k","value":"","headers":[]}', /"headers" must be an object/],
  ['{"key":"k","value":"","timestamp":"now"}', /"timestamp" must be a whole number/],
  ['{"key":"k","value":"","timestamp":1772366400}', /looks like seconds.*multiply it by 1000/],
  ['{"key":"k","value":"","timestamp":1772366400.25}', /looks like seconds/],
  ['{"key":"k","value":"","timestamp":1772366400000000}', /looks like microseconds/],
  ['{"key":"k","value":"","headerOrder":"a"}', /"headerOrder" must be an array/],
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

test('a directory is not taken for empty input', async () => {
  const { fails } = await serve();
  const fd = openSync(import.meta.dirname, 'r');
  onTestFinished(() => closeSync(fd));
  expect(await fails('produce t', Object.assign(Readable.from([]), { fd }))).toMatch('is a directory');
});

test('lines that were read with the start of a line that is not UTF-8 are withheld, however long that line is', async () => {
  const { fails, lines } = await serve();
  const reads = ['a\n', 'b\n\xe9', 'more', '\nc\n'].map((text) => Buffer.from(text, 'latin1'));
  expect(await fails('produce t', Readable.from(reads))).toMatch(
    /line 3: .*not UTF-8.*Only the lines before line 2 were stored/,
  );
  expect(await lines('consume t')).toEqual(['a']);
});

test('other JSON in a key or value is stored as it was written, less the white space', async () => {
  const { out, lines } = await serve();
  const input = [
    String.raw`{ "value" : { "2": 12345678901234567890, "1": [1.10, -0, 1E400], "s": "a \\\" }, \u00e9\\" } , "key": [ {} ] }`,
    '{"key": 42, "value": {"base64": "YQ==", "value": true, "value": null}}',
    '{"v\\u0061lue": false}',
  ];
  await out('produce t --json', input.join('\n'));
  expect(await lines('consume t --keys')).toEqual([
    `[{}]\t${String.raw`{"2":12345678901234567890,"1":[1.10,-0,1E400],"s":"a \\\" }, \u00e9\\"}`}`,
    '42\t{"base64":"YQ==","value":true,"value":null}',
    'null\tfalse',
  ]);
});
