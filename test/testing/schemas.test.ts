import { expect, test } from 'vitest';
import { startBroker, startCluster } from '../../src/index.ts';
import { BIG, framed, hex, long, ORDER, PAYMENT, PROTO } from '../support/schemas.ts';
import { failure, kitOn, NOW, PATIENT, valued } from './support.ts';

const DECODED = { encoding: 'decoded' };
const PAID = { id: 1, status: 'PAID' };
const subject = 'orders-value';

async function withOrders(options = {}, start = startBroker) {
  const kit = await kitOn({ topics: { orders: 1 }, ...options }, start);
  const read = async (encoding, field, topic = 'orders') =>
    (await kit.broker.records(topic, { encoding })).map((record) => record[field]);
  return { ...kit, read, order: await kit.broker.registerSchema(subject, ORDER) };
}

test('values in all three languages are stored as serializers store them, and come back exact', async () => {
  const { broker, read, order } = await withOrders();
  expect(order).toEqual({ subject, version: 1, id: 1, guid: expect.stringMatching(/^[\da-f-]{36}$/) });
  await broker.registerSchema('proto', Buffer.from(`\ufeff${PROTO}`));
  await broker.registerSchema('payment', JSON.stringify(PAYMENT));
  const values = [{ id: BIG, status: 'PAID' }, null, { id: BIG, token: hex('ff') }, { id: BIG }];
  await broker.produce('orders', valued(values[0], null), { subject });
  const protobuf = { subject: 'proto', message: 'shop.Order', keySubject: 'proto' };
  await broker.produce('orders', [{ key: { id: 'k' }, value: values[2] }], protobuf);
  await broker.produce('orders', [{ key: 'o-1', value: values[3] }], { subject: 'payment' });

  expect(await read('buffer', 'value')).toEqual([
    framed(1, '8280808080808020 02'),
    null,
    framed(2, '0202 08 8180808080808010 1201ff'),
    framed(3, Buffer.from('{"id":9007199254740993}').toString('hex')),
  ]);
  expect(await read('buffer', 'key')).toEqual([null, null, framed(2, '00 0a016b'), Buffer.from('o-1')]);
  expect(await read('decoded', 'value')).toEqual(values);
  expect(await read('decoded', 'key')).toEqual([null, null, { id: 'k' }, 'o-1']);
  expect(await read('decoded', 'valueFormat')).toEqual([
    { type: 'avro', schemaId: 1 },
    null,
    { type: 'protobuf', schemaId: 2, message: 'shop.Order' },
    { type: 'json-schema', schemaId: 3 },
  ]);
  expect(await broker.findings()).toEqual([]);
});

test('a version, a reference, a context and the header framing can be chosen', async () => {
  const { broker, read, order } = await withOrders();
  const note = { name: 'note', type: 'string', default: '' };
  await broker.registerSchema(subject, { ...ORDER, fields: [...ORDER.fields, note] });
  await broker.produce('orders', valued(PAID), { subject, version: 1, framing: 'header' });
  await broker.produce('orders', valued(PAID), { subject });
  expect(await read('decoded', 'value')).toEqual([PAID, { ...PAID, note: '' }]);
  expect((await broker.records('orders', { encoding: 'buffer' }))[0]).toMatchObject({
    value: hex('02 02'),
    headers: { __value_schema_id: hex(`01${order.guid.replaceAll('-', '')}`) },
  });

  // The ids 1 and 2 now stand for other schemas in each context.
  await broker.registerSchema(':.eu:kind', { type: 'enum', name: 'Kind', symbols: ['GIFT'] });
  const references = [{ name: 'Kind', subject: 'kind' }];
  await broker.registerSchema(':.eu:carts-value', { type: 'array', items: 'Kind' }, { references });
  await broker.produce('carts', valued(['GIFT']), { subject: ':.eu:carts-value' });
  expect(await broker.records('carts', DECODED)).toMatchObject([
    { value: ['GIFT'], valueFormat: { schemaId: 2 } },
  ]);
});

test('decoded records are produced again byte for byte, and a changed one in its own format', async () => {
  const { broker, read } = await withOrders();
  await broker.registerSchema('proto', PROTO);
  await broker.produce('orders', valued(PAID), { subject });
  await broker.produce('orders', valued(PAID), { subject, framing: 'header' });
  await broker.produce('orders', [
    { key: '{"id": 1.0}', value: `{"id": ${BIG}}` },
    // The registry client of kafkajs writes no path, and field 15 is not in the schema.
    { key: '"a"', value: framed(2, '0a016b 7801') },
    { key: long(7), value: framed(9, '0202') },
    { key: '42', value: 'null' },
  ]);
  const records = await broker.records('orders', DECODED);
  await broker.produce('copy', records);
  for (const field of ['key', 'value', 'headers'])
    expect(await read('buffer', field, 'copy')).toEqual(await read('buffer', field));

  const [prefixed, inHeader, json] = records;
  prefixed.value.id = 2;
  await broker.produce('changed', [
    prefixed,
    structuredClone({ ...inHeader, value: { id: 3, status: 'OPEN' } }),
    { ...inHeader, headers: {} },
    { ...json, value: { ...json.value, at: new Date(0), no: undefined } },
    { ...json, value: 'text' },
  ]);
  await broker.produce('changed', [inHeader], { subject });
  expect(await read('buffer', 'value', 'changed')).toEqual([
    framed(1, '04 02'),
    hex('06 00'),
    hex('02 02'),
    Buffer.from(`{"id":${BIG},"at":"1970-01-01T00:00:00.000Z"}`),
    Buffer.from('text'),
    framed(1, '02 02'),
  ]);
  const { headers } = inHeader;
  expect(await read('utf8', 'headers', 'changed')).toEqual([{}, headers, headers, {}, {}, {}]);
});

test('a call that cannot be encoded says why and stores nothing, not even its topic', async () => {
  const { broker } = await withOrders();
  const refusal = (value, options) => failure(broker.produce('fresh', valued(PAID, value), options));
  expect(await refusal({ id: 2 ** 53, status: 'PAID' }, { subject })).toMatch(
    /^The value of record 1 does not fit version 1 of the subject "orders-value": .*\bid\b/,
  );
  expect(await refusal(PAID, { subject: 'orders' })).toBe(
    'The registry has no subject "orders"; did you mean "orders-value"?',
  );
  expect(await refusal(PAID, { subject, version: 2 })).toContain('has no version 2; its latest is 1.');
  expect(await refusal(PAID, { subject, message: 'Order' })).toContain('Only Protobuf schemas have messages');
  expect(await refusal(PAID, { version: 1 })).toContain('The version option needs the subject option');
  expect(await refusal(PAID, { subjekt: subject })).toContain('did you mean subject?');
  expect(await refusal(PAID)).toContain('or name a schema with the subject option.');
  const circle = {};
  expect(await refusal(Object.assign(circle, { circle }), { subject })).toContain('contains itself');
  await expect(broker.records('fresh')).rejects.toMatchObject({ code: 'OTTLA_NO_TOPIC' });

  const incompatible = { ...ORDER, fields: [{ name: 'total', type: 'int' }] };
  expect(await failure(broker.registerSchema(subject, incompatible))).toMatch(
    /"orders-value"\. The field "total" [^{]* \(READER_FIELD_MISSING_DEFAULT_VALUE\)\. The old schema is version 1\. The compatibility level is BACKWARD\.$/,
  );
  for (const request of [{ schema: '"int"' }, { type: 'AVRO', schema: '"int"' }])
    expect(await failure(broker.registerSchema('wrapped', request))).toContain('its member "schema"');
  expect(await failure(broker.registerSchema('data', PAID))).toContain('has no keyword');
  expect(await broker.registerSchema('any', { title: 'Any' }, { type: 'JSON' })).toMatchObject({ id: 2 });
  expect(await broker.registerSchema('orders-key', 'string')).toMatchObject({ id: 3 });
  expect(await failure(broker.registerSchema('broken', 'syntax = "proto3";\nmessage {'))).toMatch(/line 2/i);
  expect(await failure(broker.registerSchema(subject, './order.avsc'))).toContain("is a file's name");
  expect(await failure(broker.registerSchema(subject))).toContain('The schema is missing');
});

test('calls that are not awaited keep their order, and the values that they were given', async () => {
  const { broker } = await kitOn({ topics: { orders: 1 } });
  const value = { ...PAID };
  const calls = [broker.registerSchema(subject, ORDER), broker.produce('orders', valued(value), { subject })];
  value.id = 2;
  calls.push(broker.produce('orders', valued('last')), broker.records('orders', DECODED), broker.clear());
  expect((await Promise.all(calls))[3].map((record) => record.value)).toEqual([PAID, 'last']);
});

test('`where` gets decoded records, and a timeout shows the last one decoded, or why it is not', async () => {
  const { broker } = await withOrders();
  const where = ({ value }) => value.id === BIG;
  await broker.produce('orders', valued(PAID), { subject });
  const timeout = () => failure(broker.waitForRecords('orders', { ...DECODED, ...NOW, where }));
  expect(await timeout()).toContain("the last with the value { id: 1, status: 'PAID' }");
  await broker.produce('orders', valued(framed(9, '02')));
  expect(await timeout()).toContain('0x000000000902 (The registry has no schema with the id 9)');

  const waiting = broker.waitForRecords('orders', { ...DECODED, ...PATIENT, where });
  await broker.registerSchema('payment', PAYMENT);
  await broker.produce('orders', valued({ id: BIG }), { subject: 'payment' });
  expect(await waiting).toMatchObject([{ offset: 2, value: { id: BIG } }]);
});

test('after a restore, an id stands for the schema that has it now', async () => {
  const { broker } = await kitOn();
  const empty = await broker.snapshot();
  for (const [schema, value] of [
    [ORDER, PAID],
    [PAYMENT, { id: 5 }],
  ]) {
    await broker.restore(empty);
    expect((await broker.registerSchema(subject, schema)).id).toBe(1);
    await broker.produce('orders', valued(value), { subject });
    expect(await broker.records('orders', DECODED)).toMatchObject([{ value }]);
  }
});

test('a cluster encodes and decodes whichever node is down', async () => {
  const { broker, read } = await withOrders({}, startCluster);
  await broker.produce('orders', valued(PAID), { subject });
  await broker.node(await broker.leaderOf('_schemas', 0)).kill();
  await broker.produce('orders', valued(PAID), { subject });
  expect(await read('decoded', 'value')).toEqual([PAID, PAID]);
});

test('a wait that has compared encoded bytes suggests the decoded encoding', async () => {
  const { broker } = await withOrders();
  await broker.produce('orders', valued(PAID), { subject });
  const wait = broker.waitForRecords('orders', { where: ({ value }) => value.id === 1, timeoutMs: 20 });
  expect(await failure(wait)).toContain('set the encoding to decoded');
});
