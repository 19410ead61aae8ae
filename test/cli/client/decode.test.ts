/** `consume` and `produce` with a schema registry. */
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { startBroker } from '../../../src/index.ts';
import {
  avroRecord,
  EVENTS,
  KETTLE,
  KETTLE_HEX,
  mockServer,
  ORDER,
  saveFiles,
  setVariable,
} from './schema-support.ts';
import { serve } from './support.ts';

const schemas = {
  'orders-value': { schema: ORDER },
  'orders-key': { schema: '"string"' },
  events: { schema: EVENTS },
};
const seed = { schemas, topics: { orders: 1, copy: 1 } };
const BOTH = 'produce orders --subject orders-value --key-subject orders-key';
const framed = (id, hex) => Buffer.from(`00${id.toString(16).padStart(8, '0')}${hex}`, 'hex');

test('produce encodes and consume decodes keys and values exactly, without HTTP', async () => {
  const { out, lines } = await serve({ seed });
  await out(`${BOTH} --key-separator :`, `o-1:${KETTLE}\n\n7:{"id": 2, "item": "mug"}\no-1:null\n`);
  expect(await lines('consume orders --keys')).toEqual([
    `"o-1"\t${KETTLE}`,
    '"7"\t{"id":2,"item":"mug"}',
    '"o-1"\tnull',
  ]);
  expect(await lines('consume orders --keys --hex -n 1')).toEqual([
    `0000000002066f2d31\t0000000001${KETTLE_HEX}`,
  ]);
  expect(await out('consume orders --json -n 1')).toContain(
    `"decodedKey":"o-1","keyFormat":{"type":"avro","schemaId":2},"decodedValue":${KETTLE},"valueFormat":{"type":"avro","schemaId":1}}`,
  );
  for (const filter of ['--field id=9007199254740993', '--text "item":"k', '--key o-1 -n 1'])
    expect(await lines(`consume orders ${filter}`)).toEqual([KETTLE]);
  expect(await lines('consume orders --field id=9007199254740992')).toEqual([]);
  expect(await lines('consume orders --hex --field item=mug')).toEqual(['000000000104066d7567']);
  expect(await out('consume orders --raw --key o-1')).toBe('');
  expect(await out('consume orders --raw --text mug')).toBe('\0\0\0\0\x01\x04\x06mug\n');
});

test('a typed number keeps its last zeros in a decimal and in JSON, and they choose no other branch', async () => {
  const price = 'syntax = "proto3"; message P { confluent.type.Decimal d = 1; int32 n = 2; }';
  const unions = avroRecord('U', { a: ['float', 'double'], b: ['double', 'int'] });
  const schemas = {
    price: { schema: price },
    any: { schema: { type: 'object' } },
    unions: { schema: unions },
  };
  const { out, lines } = await serve({ seed: { schemas } });
  await out('produce t --subject price', '{"d":24.50,"n":2.0}');
  await out('produce t --subject any', '{"d":24.50,"n":2.0}');
  await out('produce t --subject unions', '{"a":0.1234567890,"b":2.0}');
  expect(await lines('consume t')).toEqual([
    '{"d":"24.50","n":2}',
    '{"d":24.5,"n":2}',
    '{"a":0.123456789,"b":2}',
  ]);
  expect((await lines('consume t --raw --from 1 --max 1'))[0]).toContain('{"d":24.50,"n":2}');
});

test('a header may name the schema, and Protobuf may choose its message', async () => {
  const { out, json } = await serve({ seed });
  const file = saveFiles({ refund: Buffer.from('\ufeff{\r\n"reason": "late"\r\n}\r\n', 'utf16le') })(
    'refund',
  );
  await out([
    ...'produce copy --subject events --message shop.Refund --framing header --file'.split(' '),
    file,
  ]);
  const [record] = await json('consume copy');
  expect(record).toMatchObject({
    value: '\n\x04late',
    decodedValue: { reason: 'late' },
    valueFormat: { type: 'protobuf', schemaGuid: expect.any(String), message: 'shop.Refund' },
  });
});

test('lines of consume --json copy byte for byte, and with a subject are encoded anew', async () => {
  const source = await serve({ seed });
  await source.out(`${BOTH} --key o-1`, KETTLE);
  await source.out(`${BOTH} --key o-2 --framing header`, KETTLE);
  const printed = await source.out('consume orders --json');
  await source.out('produce copy --json', printed);
  const stored = (topic) => source.out(`consume ${topic} --hex --keys --headers`);
  expect(await stored('copy')).toBe(await stored('orders'));

  // Here the same schemas have other ids.
  const target = await serve({ seed: { schemas: { first: { schema: '"int"' }, ...schemas } } });
  await target.out(`${BOTH} --json`, printed.replace('"item":"kettle"', '"item":"pot"'));
  await target.out(`${BOTH} --json`, `{"key":"o-3","value":${KETTLE}}\n{"key":"o-3","value":null}`);
  await source.out('produce plain --key o-4', KETTLE);
  await target.out(`${BOTH} --json`, await source.out('consume plain --json'));
  expect(await target.lines('consume orders --keys --headers')).toEqual([
    `\t"o-1"\t${KETTLE.replace('kettle', 'pot')}`,
    `\t"o-2"\t${KETTLE}`,
    `\t"o-3"\t${KETTLE}`,
    '\t"o-3"\tnull',
    `\t"o-4"\t${KETTLE}`,
  ]);
});

test('produce names the line and the field that do not fit, and stores no later line', async () => {
  const { fails, lines } = await serve({ seed });
  const produce = 'produce orders --subject orders-value';
  expect(await fails(produce, `${KETTLE}\n{"id":1.5,"item":"a"}\n${KETTLE}`)).toMatch(
    /line 2: its value does not fit version 1 of the subject "orders-value": .*id.* Only the lines before it/,
  );
  const undecoded = '{"value":"x","valueFormat":{"type":"bytes"}}';
  for (const [words, input, message] of [
    [produce, '{"id":1,', /line 1: its value is not valid JSON: column 9: .*each record on one line/],
    [`${produce} --json`, undecoded, /consume could not decode its value/],
    ['produce orders --json', `{"decodedValue":${KETTLE}}`, /add --subject to encode it/],
    ['produce other --subject orders', KETTLE, /did you mean "orders-value"/],
    [`${produce} --version 2`, KETTLE, /no version 2; its latest is 1/],
    ['produce orders --key-version 1', KETTLE, /--key-version applies to --key-subject/],
    ['produce orders --framing header', KETTLE, /--framing applies to --subject/],
  ])
    expect(await fails(words, input)).toMatch(message);
  expect(await lines('consume orders')).toEqual([KETTLE]);
});

test('a record that does not decode is printed as bytes, and its reason once', async () => {
  const { broker, start } = await serve({ seed });
  const values = [framed(99, '61'), framed(99, '62'), framed(1, '02'), framed(1, KETTLE_HEX)];
  await broker.produce(
    'orders',
    values.map((value) => ({ value })),
  );
  const { code, stdout, stderr } = await start('consume orders').ended;
  expect([code, stdout]).toEqual([0, `${values.slice(0, 3).join('\n')}\n${KETTLE}\n`]);
  expect(stderr.trim().split('\n')).toEqual([
    'ottla: The value at offset 0 of orders-0 is left as bytes. The registry has no schema with the id 99.',
    expect.stringMatching(/offset 2 .* does not decode by the schema with the id 1/),
  ]);
  const line = JSON.parse((await start('consume orders --json --from 1 -n 1').ended).stdout);
  expect(line.valueFormat).toEqual({ type: 'bytes', schemaId: 99, reason: expect.stringContaining('id 99') });
  expect(line).not.toHaveProperty('decodedValue');
});

test('consume decodes with the login that it has, and prints bytes for a user who may not read _schemas', async () => {
  const config = {
    'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
    'allow.everyone.if.no.acl.found': true,
  };
  const topics = { orders: { records: [{ value: { id: 2, item: 'mug' } }] } };
  const { start, connected } = await serve({ seed: { schemas, topics }, config, users: { a: '1', b: '2' } });
  const admin = await connected('admin', {}, { sasl: { mechanism: 'plain', username: 'a', password: '1' } });
  const acl = { resourceType: 2, resourceName: '_schemas', resourcePatternType: 3, host: '*' };
  await admin.createAcls({ acl: [{ ...acl, principal: 'User:a', operation: 3, permissionType: 3 }] });
  expect((await start('consume orders --user a:1').ended).stdout).toBe('{"id":2,"item":"mug"}\n');
  expect(await start('consume orders --user b:2').ended).toEqual({
    code: 0,
    stdout: '\0\0\0\0\x01\x04\x06mug\n',
    stderr: expect.stringMatching(/left as bytes\. .*_schemas.*--registry, or add --raw/),
  });
});

test('--follow sees a schema that is registered later, and an id that has gone to another schema', async () => {
  const { broker, start } = await serve({ topics: { orders: 1 } });
  const send = async (schema, value) => {
    await broker.registerSchema(schema.name, schema);
    await broker.produce('orders', [{ value }], { subject: schema.name });
    await follower.printed(JSON.stringify(value));
  };
  const follower = start('consume orders --follow -n 3');
  await send(avroRecord('A', { a: 'int' }), { a: 1 });
  await send(avroRecord('B', { b: 'int' }), { b: 2 });
  await broker.purge('_schemas');
  await send(avroRecord('C', { c: 'int' }), { c: 3 });
  expect((await broker.records('orders', { encoding: 'buffer' }))[2].value).toEqual(framed(1, '06'));
  expect(await follower.ended).toEqual({ code: 0, stdout: '{"a":1}\n{"b":2}\n{"c":3}\n', stderr: '' });
});

test('another registry is named by a flag, a file or a variable, and its password is never printed', async () => {
  await using other = await startBroker({ http: true, seed, users: { ann: 'p@ss/word' } });
  const { broker, start, out, fails } = await serve({ topics: { orders: 1 } });
  const url = other.registryUrl;
  const withLogin = (password) => url.replace('//', `//ann:${password}@`);
  await out(`produce orders --subject orders-value --registry ${withLogin('p%40ss%2Fword')}`, KETTLE);
  expect((await start('consume orders').ended).stderr).toContain('no topic _schemas; name the registry');
  expect(await broker.findings()).not.toContainEqual(expect.objectContaining({ topics: ['_schemas'] }));

  const file = saveFiles({ c: `schema.registry.url=${url}\nbasic.auth.user.info=ann:p@ss/word` })('c');
  expect(await out(['consume', 'orders', '--command-config', file])).toBe(`${KETTLE}\n`);
  for (const password of ['hunter2', '80/hunter2', 'hunter2#', 'a?hunter2']) {
    const failure = await fails(`consume orders --registry ${withLogin(password)}`);
    expect(failure).toMatch(password === 'hunter2' ? /refuses the login/ : /write \/ as %2F/);
    expect(failure).not.toContain('hunter2');
  }
  setVariable('OTTLA_REGISTRY_URL', url);
  expect(await fails('consume orders')).toContain('requires a login; set OTTLA_REGISTRY_LOGIN');
  setVariable('OTTLA_REGISTRY_LOGIN', 'ann:p@ss/word');
  expect(await out('consume orders')).toBe(`${KETTLE}\n`);
});

test('--follow waits for a named registry that is busy, and a plain consume fails', async () => {
  let busyAnswers = 2;
  const { url } = await mockServer((_, response) => {
    if (busyAnswers-- > 0) return response.writeHead(503).end();
    const body = gzipSync(JSON.stringify({ schema: JSON.stringify(ORDER) }));
    response.writeHead(200, { 'content-encoding': 'gzip' }).end(body);
  });
  const { broker, start, fails } = await serve();
  await broker.produce('orders', [{ value: framed(1, KETTLE_HEX) }]);
  expect(await fails(`consume orders --registry ${url}`)).toContain('answers 503');
  expect(await start(`consume orders --follow -n 1 --registry ${url}`).ended).toEqual({
    code: 0,
    stdout: `${KETTLE}\n`,
    stderr: expect.stringContaining('Trying again until Ctrl-C'),
  });
});
