/** The registry's state is the topic `_schemas`, whatever happens to that topic. */
import { expect, test } from 'vitest';
import { keptLog } from '../support/fixtures.ts';
import { apiClient } from '../support/http.ts';
import { brokerWithRegistry, schemaOf, schemaRecord } from './support.ts';

const COMPACTED = { _schemas: { partitions: 1, config: { 'cleanup.policy': 'compact' } } };

const topicNames = async (broker) => JSON.stringify(await apiClient(broker.url).get('/api/topics'));

test('reads and refused writes create nothing, and the first write creates a compacted topic', async () => {
  const { broker, registry } = await brokerWithRegistry({ config: { 'num.partitions': 3 } });
  expect(await registry.get('/subjects')).toEqual([]);
  expect(await registry.post('/subjects/a/versions', { schema: '{\n"type": }' })).toEqual({
    error_code: 42201,
    message: expect.stringContaining('line 2'),
  });
  expect(await topicNames(broker)).not.toContain('_schemas');

  await registry.register('a', 1);
  expect(await broker.records('_schemas')).toMatchObject([
    {
      partition: 0,
      key: '{"keytype":"SCHEMA","subject":"a","version":1,"magic":1}',
      value: `{"subject":"a","version":1,"id":1,"schemaType":"AVRO","schema":${JSON.stringify(schemaOf(1))},"deleted":false}`,
    },
  ]);
  await broker.advanceTime(365 * 24 * 3_600_000);
  await broker.restart({ crash: true });
  expect(await registry.get('/subjects')).toEqual(['a']);
});

test('records that others produce are served, and a topic that they auto-created is made compacted', async () => {
  const { broker, registry } = await brokerWithRegistry();
  await broker.produce('_schemas', [schemaRecord('a', 3, 40)]);
  expect(await registry.get('/schemas/ids/40')).toMatchObject({ schemaType: 'AVRO', schema: schemaOf(40) });
  expect(await registry.register('a', 1)).toMatchObject({ id: 41, version: 4 });
  await broker.produce('_schemas', [schemaRecord('a', 3, 40, null)]);
  await broker.advanceTime(365 * 24 * 3_600_000);
  expect(await registry.get('/subjects/a/versions')).toEqual([4]);
});

test("an association in the topic is served to Confluent's serializers", async () => {
  const { broker, registry } = await brokerWithRegistry();
  const tie = { resourceName: 'orders', resourceNamespace: 'n', associationType: 'value', subject: 'a' };
  const key = JSON.stringify({ keytype: 'ASSOC', ...tie, magic: 0 });
  await broker.produce('_schemas', [{ key, value: JSON.stringify({ tenant: 'default', ...tie }) }]);
  expect(await registry.get('/associations/resources/-/orders?associationType=value')).toEqual([tie]);
  expect(await registry.get('/associations/resources/-/orders?associationType=key')).toEqual([]);
  expect(await registry.get('/associations/resources/-/other')).toEqual([]);
});

test('junk in the topic is skipped with a warning, and harms nothing', async () => {
  const { logger, lines } = keptLog();
  const { broker, registry } = await brokerWithRegistry({ logger });
  await registry.register('a', 1);
  const { key } = schemaRecord('a', 1, 1);
  const junk = [
    { key: 'x', value: 'secret' },
    { key: 'null', value: '{}' },
    { key: '{"keytype":"OTHER"}', value: '{}' },
    { key, value: Buffer.from([0xff, 0]) },
    { key, value: '[]' },
    schemaRecord('a', 1, 'x'),
    schemaRecord('a', 1, 2 ** 31),
    schemaRecord('a', 1, 1, { references: [{}] }),
    { key: '{"keytype":"MODE","magic":0}', value: '{"mode":"secret"}' },
    { key, value: `{"id":1,"schema":"","ruleSet":{"a":${'['.repeat(50_000)}${']'.repeat(50_000)}}}` },
  ];
  await broker.produce('_schemas', junk);
  expect(await registry.register('a', 2)).toMatchObject({ id: 2, version: 2 });
  expect(await registry.get('/schemas/ids/1')).toMatchObject({ schema: schemaOf(1) });
  expect(lines.filter(({ topic }) => topic === '_schemas')).toHaveLength(junk.length);
  expect(JSON.stringify(lines)).not.toContain('secret');
});

test('a stored schema that does not parse is served, and a new version says how to get past it', async () => {
  const { broker, registry } = await brokerWithRegistry();
  await broker.produce('_schemas', [schemaRecord('a', 1, 1, { schema: '{' })]);
  expect(await registry.get('/schemas/ids/1')).toMatchObject({ schema: '{' });
  expect((await registry.register('a', 2)).message).toMatch(
    /version 1 of the subject "a", which does not parse/,
  );
  await registry.delete('/subjects/a/versions/1');
  expect(await registry.register('a', 2)).toMatchObject({ version: 2 });
});

test('a snapshot carries the schemas to a fork and to a restore', async () => {
  const { broker, registry } = await brokerWithRegistry();
  await registry.register('a', 1);
  const snapshot = await broker.snapshot();
  await registry.register('b', 2);
  const fork = await brokerWithRegistry({ from: snapshot });
  expect(await fork.registry.get('/subjects')).toEqual(['a']);

  await broker.restore(snapshot);
  // The log is as long as before the restore, and holds another record.
  await broker.produce('_schemas', [schemaRecord('c', 1, 2)]);
  expect(await registry.get('/subjects')).toEqual(['a', 'c']);
});

test('a purge or a deletion of the topic empties the registry', async () => {
  const { broker, registry } = await brokerWithRegistry();
  await registry.register('a', 1);
  await broker.purge('_schemas');
  expect(await registry.get('/subjects')).toEqual([]);
  expect(await registry.register('b', 2)).toMatchObject({ id: 1 });
  await apiClient(broker.url).delete('/api/topics/_schemas');
  expect(await registry.get('/subjects')).toEqual([]);
  expect(await registry.register('c', 3)).toMatchObject({ id: 1 });
});

test('a tombstone that compaction removed before it was read still takes effect', async () => {
  const { broker, registry } = await brokerWithRegistry({ topics: COMPACTED });
  await registry.register('a', 1);
  await broker.produce('_schemas', [schemaRecord('a', 1, 1, null), schemaRecord('b', 1, 2)]);
  for (let round = 0; round < 2; round++) {
    await broker.compact('_schemas');
    await broker.advanceTime(2 * 24 * 3_600_000);
  }
  expect(await broker.records('_schemas')).toHaveLength(1);
  expect(await registry.get('/subjects')).toEqual(['b']);
});

test('a topic of several partitions is refused, because its records have no order', async () => {
  const { registry } = await brokerWithRegistry({ topics: { _schemas: 2 } });
  expect(await registry.register('a', 1)).toEqual({
    error_code: 50001,
    message: expect.stringContaining('create it again with one partition'),
  });
});

test('a record that the topic cannot take is refused, and leaves no trace', async () => {
  const { registry } = await brokerWithRegistry({ config: { 'message.max.bytes': 1000 } });
  const schema = JSON.stringify({ type: 'fixed', name: 'F', size: 1, doc: 'x'.repeat(1000) });
  expect(await registry.post('/subjects/a/versions', { schema })).toMatchObject({ error_code: 42209 });
  expect(await registry.register('a', 1)).toMatchObject({ id: 1, version: 1 });
});

test('a subject whose tombstones exceed max.message.bytes is deleted in one step', async () => {
  const { broker, registry } = await brokerWithRegistry({ config: { 'message.max.bytes': 5000 } });
  const records = Array.from({ length: 200 }, (_, index) => schemaRecord('a', index + 1, index + 1));
  await broker.produce('_schemas', records);
  await registry.delete('/subjects/a');
  expect(await registry.delete('/subjects/a?permanent=true')).toHaveLength(200);
  expect(await registry.get('/subjects?deleted=true')).toEqual([]);
});

test("the registry's own requests meet no injected fault, and cause no error or finding", async () => {
  const { broker, registry } = await brokerWithRegistry();
  const faults = ['Produce', 'Fetch'].map((api) => broker.inject({ api, error: 'NOT_LEADER_OR_FOLLOWER' }));
  expect(await registry.register('a', 1)).toMatchObject({ id: 1 });
  expect(faults.map(({ hits }) => hits)).toEqual([0, 0]);
  expect(await broker.activity({ errorsOnly: true })).toEqual([]);
  expect(await broker.findings()).toEqual([]);
});
