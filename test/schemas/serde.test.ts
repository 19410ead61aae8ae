import { expect, test } from 'vitest';
import { readFrames, writeFrame } from '../../src/schemas/framing.ts';
import { guessSchemaType } from '../../src/schemas/guess-type.ts';
import { previewJson } from '../../src/schemas/json-preview.ts';
import { printValue } from '../../src/schemas/json/values.ts';
import { SCHEMA_LIMITS } from '../../src/schemas/limits.ts';
import { SchemaParser } from '../../src/schemas/resolve.ts';
import { Serde } from '../../src/schemas/serde.ts';
import { JsonNumber } from '../../src/schemas/value.ts';
import { BIG, framed, hex, long, ORDER, PAYMENT, PROTO } from '../support/schemas.ts';

const avro = (schema, references = []) => ({ type: 'AVRO', text: JSON.stringify(schema), references });

/** Returns a function that decodes one field. The registry has these schemas, with ids from 1, and these subjects. */
function decoding(schemas, subjects = [], topic = 'orders') {
  const source = {
    byId: async (id) => schemas[id - 1],
    byGuid: async () => {},
    subjects: async () => subjects,
  };
  const decoder = new Serde(source).decoder(topic);
  return async (bytes, field = 'value', headers = []) => {
    const { value, format } = await decoder.decode({ [field]: bytes, headers }, field);
    return { value, ...format };
  };
}

test.each([
  ['{"id": 9007199254740993}', { id: BIG }, 'json'],
  ['\ufeff[1]\r\n', [1], 'json'],
  ['0.1000000000000000000001', new JsonNumber('0.1000000000000000000001'), 'json'],
  ['42', 42, 'json'],
  ['"a"', 'a', 'json'],
  ...['null', '007', '12e45', '{"cut": ', '', 'é\n\x1b[0m'].map((text) => [text, text, 'text']),
  ['\x06o-1', Buffer.from('\x06o-1'), 'bytes'],
])(
  '%j, which names no schema, is decoded as JSON, else as text, else as bytes',
  async (text, value, type) => {
    expect(await decoding([])(Buffer.from(text))).toEqual({ value, type });
  },
);

test.each([
  ['an Integer', hex('0000002a')],
  ['a small Long', long(42)],
  ['a Long that begins like id 1', long(2 ** 24 + 0x7f0102)],
  ['a Long that Protobuf would decode as an unknown field', long(2 * 2 ** 24 + 0x007801)],
  ['a time as a Long', long(1_700_000_000_000)],
  ['a UUID', hex('00e4567e89b12d3a456426614174000f')],
  ['a length and a message', hex('00000003 616263')],
  ['a gRPC message', hex('00 00000004 0a026162')],
])('%s is bytes, and nothing is said to be wrong with it', async (_, bytes) => {
  for (const schemas of [[], [avro(ORDER), { type: 'PROTOBUF', text: PROTO, references: [] }]])
    expect(await decoding(schemas)(bytes, 'key')).toEqual({ value: bytes, type: 'bytes' });
});

test('what Kafka Streams adds to framed data is no mistake, though the subjects exist', async () => {
  const windowed = Buffer.concat([framed(1, '02 02'), long(1_700_000_000_000)]);
  const output = decoding([avro(ORDER)], ['orders-key', 'orders-value']);
  expect(await output(windowed, 'key')).toEqual({ value: windowed, type: 'bytes' });
  expect((await output(windowed)).reason).toMatch(/^The data does not decode by the schema with the id 1: /);

  const inner = decoding([avro(ORDER)], ['app-sums-repartition-value'], 'app-sums-repartition');
  expect(await inner(framed(1, '02 02 01 00'))).toEqual({ value: framed(1, '02 02 01 00'), type: 'bytes' });
  expect((await inner(framed(1, '02 02'))).value).toEqual({ id: 1, status: 'PAID' });
});

test('eight bytes are a record if they decode, and get a reason if their subject exists in any context', async () => {
  expect((await decoding([avro(ORDER)])(framed(1, '8001 02'))).value).toEqual({ id: 64, status: 'PAID' });
  expect(await decoding([], [':.eu:orders-value'])(framed(7, '8001 02'))).toEqual({
    value: framed(7, '8001 02'),
    type: 'bytes',
    schemaId: 7,
    reason: 'The registry has no schema with the id 7.',
  });
});

test('a header that an app has only passed on does not hide the id prefix', async () => {
  const headers = [{ key: '__value_schema_id', value: hex(`01 ${'ab'.repeat(16)}`) }];
  const decode = decoding([avro(ORDER)]);
  expect(await decode(framed(1, '02 00'), 'value', headers)).toMatchObject({ type: 'avro', schemaId: 1 });
  expect((await decode(hex('02 00'), 'value', headers)).reason).toBe(
    'The registry has no schema with the GUID abababab-abab-abab-abab-abababababab.',
  );
});

test('a stored schema whose reference is gone gives a reason', async () => {
  const schema = avro('Order', [{ name: 'Order', subject: 'order', version: 1 }]);
  const decoder = new Serde({ byId: async () => schema, version: async () => {} }).decoder('orders');
  expect((await decoder.decode({ value: framed(1, '0202'), headers: [] }, 'value')).format.reason).toBe(
    'The schema with the id 1 cannot be used: The reference "Order" names version 1 of the subject "order", which does not exist.',
  );
});

test("a header holds a Protobuf message's path after the GUID", () => {
  const name = { schemaGuid: '00112233-4455-6677-8899-aabbccddeeff' };
  const frame = { framing: 'header', name, payload: hex('04 8001 00 0807') };
  const { bytes, header } = writeFrame(frame, true);
  expect([header, bytes]).toEqual([hex('01 00112233445566778899aabbccddeeff 04 8001 00'), hex('0807')]);
  const headers = [{ key: '__key_schema_id', value: header }];
  expect(readFrames({ key: bytes, headers }, 'key')).toEqual([frame]);
});

/** The record `name`, with a field of each of these records, which are version 1 of the subjects of their names. */
const linked = (name, ...others) =>
  avro(
    { type: 'record', name, fields: others.map((type) => ({ name: type, type })) },
    others.map((other) => ({ name: other, subject: other, version: 1 })),
  );

test('a schema that is reached twice is parsed once, and again when what it refers to has changed', async () => {
  const subjects = { B: linked('B', 'D'), C: linked('C', 'D'), D: linked('D') };
  const parser = new SchemaParser();
  const parse = () => parser.parse(linked('A', 'B', 'C'), { find: (subject) => subjects[subject] });
  const first = await parse();
  const [viaB, viaC] = first.references.map(({ schema }) => schema.references[0].schema);
  expect(viaB).toBe(viaC);
  expect(await parse()).toBe(first);

  subjects.D = avro({ type: 'enum', name: 'D', symbols: ['X'] });
  const { value } = (await (await parse()).codec()).decode(hex('00 00'));
  expect(value).toEqual({ B: { D: 'X' }, C: { D: 'X' } });
});

test("a reference counts in its referrer's context, unless it names one", async () => {
  const elsewhere = { ...linked('B', 'C'), references: [{ name: 'C', subject: ':.us:C', version: 1 }] };
  const subjects = { ':.eu:B': elsewhere, ':.us:C': linked('C', 'D'), ':.us:D': linked('D') };
  const asked = [];
  const find = (subject) => (asked.push(subject), subjects[subject]);
  await new SchemaParser().parse({ ...linked('A', 'B'), subject: ':.eu:A' }, { find });
  expect(asked).toEqual(Object.keys(subjects));
});

test('references are followed up to their limits, and a circle or another language is refused', async () => {
  const parse = (schema, find) => new SchemaParser().parse(schema, { find });
  const chain = (length) => (name) => (name.length > length ? linked(name) : linked(name, `${name}x`));
  const { referenceDepth, reachedSchemas } = SCHEMA_LIMITS;
  await parse(linked('x', 'xx'), chain(referenceDepth));
  await expect(parse(linked('x', 'xx'), chain(referenceDepth + 1))).rejects.toThrow('is longer than 50');
  const names = Array.from({ length: reachedSchemas + 1 }, (_, index) => `n${index}`);
  await expect(parse(linked('A', ...names), (name) => linked(name))).rejects.toThrow('more than 1000 others');
  await expect(parse(linked('A', 'B'), () => linked('B', 'B'))).rejects.toThrow('refers back to itself');
  const proto = { type: 'PROTOBUF', text: PROTO, references: [] };
  await expect(parse(linked('A', 'B'), () => proto)).rejects.toThrow('of the type PROTOBUF, and not AVRO');
});

test.each([
  ['AVRO', JSON.stringify(ORDER)],
  ['AVRO', '"string"'],
  ['AVRO', '{"type": "array", "items": "long"}'],
  ['AVRO', '{"type": "record", "name": '],
  ['JSON', JSON.stringify(PAYMENT)],
  ['JSON', '{"oneOf": []}'],
  ['JSON', '{}'],
  ['JSON', '{"additionalProperties": false}'],
  ['JSON', '{"type": "array", "items": {"$ref": "a"}}'],
  ['JSON', '{"type": "string", "maxLength": 3}'],
  ['JSON', '{"type": "object", "properties": '],
  ['PROTOBUF', `// Orders\n${PROTO}`],
])('%s is told from %j', (type, text) => {
  expect(guessSchemaType(text)).toBe(type);
});

test('a preview is the start of the whole JSON, and a value too large to print has one too', () => {
  const value = { a: ['😀"é', BIG, null, []], bytes: hex('00ff10203040'), n: new JsonNumber('1.50'), z: {} };
  const whole = printValue(value);
  for (let length = 1; length <= whole.length; length++) {
    const json = whole.slice(0, length).replace(/[\ud800-\udbff]$/, '');
    expect(previewJson(value, length)).toEqual({ json, isTruncated: length < whole.length });
  }
  const huge = Array(100_000).fill({ ['n'.repeat(100_000)]: null });
  expect(previewJson(huge, 6)).toEqual({ json: '[{"nnn', isTruncated: true });
});
