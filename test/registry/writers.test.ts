/** No id is given out twice, and nothing acknowledged is lost, whoever else writes and whichever broker fails. */
import { expect, onTestFinished, test } from 'vitest';
import { readLibraryOptions } from '../../src/config/library-options.ts';
import { FindCoordinator } from '../../src/protocol/messages/find-coordinator.ts';
import { JoinGroup } from '../../src/protocol/messages/join-group.ts';
import { LeaveGroup } from '../../src/protocol/messages/leave-group.ts';
import { buildBatch } from '../../src/protocol/records/builder.ts';
import { Registry } from '../../src/registry/registry.ts';
import { startWithKit } from '../../src/testing/kit.ts';
import { rawClient } from '../support/broker.ts';
import { apiClient } from '../support/http.ts';
import { brokerWithRegistry, schemaOf, schemaRecord } from './support.ts';

const numbers = (count) => Array.from({ length: count }, (_, index) => index + 1);
const sorted = (list) => list.toSorted((a, b) => a - b);
const avro = (number) => ({ type: 'AVRO', text: schemaOf(number), references: [] });

async function started(options, caller) {
  const { kit, underTest } = await startWithKit(readLibraryOptions(options, caller));
  onTestFinished(() => kit.close());
  return { kit, underTest };
}

/** The view of a broker under Kafka's controllers, which reaches the other brokers of the cluster only by requests. */
function viewUnderQuorum(view, nodeId) {
  const node = view.nodes.find((each) => each.nodeId === nodeId);
  const member = Object.create(node, { config: { value: { form: 'quorum' } } });
  return Object.defineProperties(view, {
    leaderNode: { value: () => member },
    nodes: { value: [member], configurable: true },
  });
}

/** Joins the group of Confluent's registry, and resolves to a function that leaves it. */
async function joinAsConfluent(kit) {
  const groupId = 'schema-registry';
  const [host, port] = kit.brokers[0].split(':');
  const first = await rawClient({ host, port: Number(port) });
  const client = await rawClient(await first.call(FindCoordinator, 3, { key: groupId }));
  const { memberId } = await client.call(JoinGroup, 2, {
    groupId,
    protocolType: 'sr',
    protocols: [{ name: 'v0', metadata: Buffer.alloc(0) }],
    sessionTimeoutMs: 300_000,
    rebalanceTimeoutMs: 300_000,
  });
  return () => client.call(LeaveGroup, 2, { groupId, memberId });
}

/** Plays Confluent's registry, which appends `theirs` after each of Ottla's first `times` records. */
async function besideConfluent(theirs, times) {
  const { kit, underTest } = await started({ topics: { _schemas: 1 } });
  await joinAsConfluent(kit);
  const partition = underTest.view.partition(underTest.view.image.topic('_schemas'), 0);
  const record = { key: Buffer.from(theirs.key), value: theirs.value && Buffer.from(theirs.value) };
  partition.watch(() =>
    queueMicrotask(() => {
      const { endOffset } = partition.log;
      if (endOffset % 2 === 1 && endOffset < 2 * times)
        partition.append(buildBatch([record], { timestamp: Date.now() }));
    }),
  );
  return underTest.registry();
}

test('two registries on one broker give out each id and version once', async () => {
  const { underTest } = await started({});
  const registries = [0, 1].map(() => new Registry(() => underTest.view));
  const answers = await Promise.all(numbers(20).map((n) => registries[n % 2].register('a', avro(n))));
  expect(sorted(answers.map(({ id }) => id))).toEqual(numbers(20));
  expect(sorted(answers.map(({ version }) => version))).toEqual(numbers(20));
});

test("the registries of brokers under Kafka's controllers give out each id once", async () => {
  const { kit, underTest } = await started({}, 'startCluster');
  // Without `nodes`, a registry does not wait for other writers, so only the conditional append is tested.
  const viewOf = (nodeId) =>
    Object.defineProperty(viewUnderQuorum(underTest.view, nodeId), 'nodes', { value: [] });
  const registries = numbers(3).map((nodeId) => new Registry(() => viewOf(nodeId)));
  const answers = await Promise.all(numbers(15).map((n) => registries[n % 3].register(`s${n}`, avro(n))));
  expect(sorted(answers.map(({ id }) => id))).toEqual(numbers(15));
  expect(await kit.records('_schemas')).toHaveLength(15);
  for (const { id, text } of answers) expect(await registries[0].byId(id)).toMatchObject({ text });
});

test("while Confluent's registry runs, each new version has its own id, far above the highest", async () => {
  const { kit, underTest } = await started({}, 'startCluster');
  const registry = await underTest.registry();
  const idIn = async (subject) => (await registry.register(subject, avro(1))).id;
  const members = numbers(3).map((nodeId) => new Registry(() => viewUnderQuorum(underTest.view, nodeId)));
  const seenByMembers = () => Promise.all(members.map(({ store }) => store.isBesideConfluent()));
  expect([await idIn('a'), await idIn('b')]).toEqual([1, 1]);
  const leave = await joinAsConfluent(kit);
  expect([await idIn('a'), await idIn('c')]).toEqual([1, 1001]);
  expect(await seenByMembers()).toEqual([true, true, true]);
  await leave();
  expect(await registry.register('d', avro(2))).toMatchObject({ id: 1002 });
  expect(await seenByMembers()).toEqual([false, false, false]);
});

test.each([
  ['id', schemaRecord('other', 1, 1000, { schema: '"int"' }), { id: 2000, version: 1 }],
  ['version', schemaRecord('a', 1, 1, { schema: schemaOf(9) }), { id: 2000, version: 2 }],
])("a registration gives way if Confluent's registry gives out the same %s", async (_, theirs, expected) => {
  const registry = await besideConfluent(theirs, 1);
  expect(await registry.register('a', avro(1))).toMatchObject(expected);
  const { id, schema } = JSON.parse(theirs.value);
  expect(await registry.byId(id)).toMatchObject({ text: schema });
});

test("a registration that Confluent's registry removes again and again is refused", async () => {
  const registry = await besideConfluent(schemaRecord('a', 1, 1, null), Infinity);
  await expect(registry.register('a', avro(1))).rejects.toThrow('send registrations to only one of the two');
});

test('registrations carry on through a crash of the broker', async () => {
  const { broker, registry } = await brokerWithRegistry();
  const answers = numbers(20).map((n) => registry.register(`s${n}`, n));
  await Promise.race(answers);
  await broker.restart({ crash: true });
  expect(sorted((await Promise.all(answers)).map(({ id }) => id))).toEqual(numbers(20));
  expect(await broker.records('_schemas')).toHaveLength(20);
});

test('a cluster replicates the topic, and registrations carry on through a failover', async () => {
  const { broker, registry } = await brokerWithRegistry({
    size: 3,
    config: { 'broker.session.timeout.ms': 300, 'broker.heartbeat.interval.ms': 50 },
  });
  const answers = numbers(20).map((n) => registry.register(`s${n}`, n));
  await Promise.race(answers);
  await broker.node(broker.leaderOf('_schemas', 0)).kill();
  expect(sorted((await Promise.all(answers)).map(({ id }) => id))).toEqual(numbers(20));
  expect(await registry.get('/subjects')).toHaveLength(20);
  const { partitions } = await apiClient(broker.url).get('/api/topics/_schemas');
  expect(partitions).toMatchObject([{ replicas: { length: 3 } }]);
});

test('without a leader, known schemas are still served, and a new one is refused with the fix', async () => {
  const { broker, registry } = await brokerWithRegistry({ size: 2, topics: { _schemas: { replicas: 1 } } });
  await registry.register('a', 1);
  const leader = broker.node(broker.leaderOf('_schemas', 0));
  await leader.stop();
  expect(await registry.register('a', 1)).toMatchObject({ id: 1 });
  expect(await registry.register('a', 2)).toEqual({
    error_code: 50001,
    message: expect.stringMatching(/has no leader.*start or rejoin/),
  });
  await leader.start();
  expect(await registry.register('a', 2)).toMatchObject({ id: 2 });
});
