import { DescribeConfigs } from '../../../src/protocol/messages/describe-configs.ts';
import { FindCoordinator } from '../../../src/protocol/messages/find-coordinator.ts';
import { InitProducerId } from '../../../src/protocol/messages/init-producer-id.ts';
import { TRANSACTIONS_TOPIC } from '../../../src/protocol/topic-name.ts';
import { assert } from '../../harness/assert.ts';
import { createLog, fetch, only } from '../support/requests.ts';
import { Producer, transactional } from './producer.ts';
import { contentsOf } from './reading.ts';

export default [
  transactional(
    'every version finds this broker, and each call gives the same id its next epoch',
    async (t) => {
      const producer = new Producer(t, 1);
      const key = producer.transactionalId;
      await t.eachVersion([FindCoordinator, 1], async (version) => {
        const reply = await t.call(FindCoordinator, version, { key, coordinatorKeys: [key], keyType: 1 });
        assert.equal((version < 4 ? reply : only(reply.coordinators)).nodeId, t.target.nodeId);
      });
      await t.eachVersion(InitProducerId, async (version) => {
        const own = new Producer(t, 1, `v${version}`);
        assert.deepEqual([await own.init({}, version), own.producerEpoch], [0, 0]);
        const { producerId } = own;
        assert.deepEqual(
          [await own.init({}, version), own.producerId, own.producerEpoch],
          [0, producerId, 1],
        );
      });
    },
  ),

  transactional('__transaction_state has Kafka’s settings', async (t) => {
    const resources = [{ resourceType: 2, resourceName: TRANSACTIONS_TOPIC, configurationKeys: null }];
    const { configs } = only((await t.call(DescribeConfigs, 1, { resources }, { unrecorded: true })).results);
    const own = configs
      .filter(({ configSource }) => configSource === 1)
      .map(({ name, value }) => `${name}=${value}`);
    assert.deepEqual(t.note('settings', own.sort()), [
      'cleanup.policy=compact',
      'compression.type=uncompressed',
      'min.insync.replicas=1',
      'segment.bytes=104857600',
      'unclean.leader.election.enable=false',
    ]);
  }),

  transactional('a timeout of 0 or over 15 minutes gives 50, and makes no id', async (t) => {
    const producer = new Producer(t, 1);
    for (const transactionTimeoutMs of [0, -1, 900_001])
      assert.equal(await producer.init({ transactionTimeoutMs }), 50);
    assert.equal((await producer.describe()).errorCode, 105);
    assert.equal(await producer.init({ transactionTimeoutMs: 900_000 }), 0);
  }),

  transactional(
    'a producer that names its epoch gets the next, may ask again, and is otherwise fenced',
    async (t) => {
      const producer = await Producer.started(t, 1);
      const { producerId } = producer;
      const claim = async (producerEpoch: number, version = 5, id = producerId): Promise<number[]> => [
        await producer.init({ producerId: id, producerEpoch }, version),
        producer.producerEpoch,
      ];
      assert.deepEqual(
        [await claim(0), await claim(0), await claim(1)],
        [
          [0, 1],
          [0, 1],
          [0, 2],
        ],
      );
      assert.deepEqual(
        [await claim(0), await claim(0, 3), await claim(3)],
        [
          [90, 2],
          [47, 2],
          [90, 2],
        ],
      );
      assert.deepEqual(await claim(2, 5, producerId + 1_000_000n), [90, 2]);
      await producer.init();
      assert.deepEqual(await claim(2), [90, 3], 'another producer has taken over');

      const unknown = new Producer(t, 1, 'unknown');
      assert.deepEqual(
        [await unknown.init({ producerId: 5, producerEpoch: 7 }), unknown.producerEpoch],
        [0, 0],
      );
    },
  ),

  transactional(
    'a takeover aborts under a raised epoch, and the old producer is fenced everywhere',
    async (t) => {
      const topic = await createLog(t, 'log', { partitions: 2 });
      const [stale, fresh] = [await Producer.started(t, 1, 'stale', 'id'), new Producer(t, 1, 'fresh', 'id')];
      const groupId = t.name('group');
      await stale.write(topic, ['a']);
      await fresh.takeOver();
      assert.deepEqual([fresh.producerId, fresh.producerEpoch], [stale.producerId, 2]);
      assert.deepEqual(contentsOf(await fetch(t, topic)), ['a', 'abort 1']);

      for (const version of [3, 10, 11, 12, 13]) {
        for (const partition of [0, 1])
          assert.equal(await stale.send(topic, ['b'], { version, partition }), 47);
      }
      for (const version of [0, 3, 4, 5, 6])
        assert.equal(await stale.commitOffset(groupId, topic, 1, {}, version), 47);
      for (const version of [0, 1, 2, 3])
        assert.deepEqual(await stale.add(topic, [0], version), [version < 2 ? 47 : 90]);
      for (const version of [0, 1, 2, 3, 4])
        assert.equal(await stale.addOffsets(groupId, version), version < 2 ? 47 : 90);
      for (const version of [0, 1, 2, 3, 4, 5])
        assert.equal(await stale.end(true, version), version < 2 ? 47 : 90);
      await fresh.write(topic, ['c']);
      assert.deepEqual(contentsOf(await fetch(t, topic)), ['a', 'abort 1', 'c']);
    },
  ),

  transactional('a producer that starts over in its own transaction aborts it, and goes on', async (t) => {
    const topic = await createLog(t);
    const producer = await Producer.started(t, 1);
    await producer.write(topic, ['a']);
    const { producerId, producerEpoch } = producer;
    assert.equal(await producer.init({ producerId, producerEpoch }), 51);
    await producer.settled();
    assert.deepEqual([await producer.init({ producerId, producerEpoch }), producer.producerEpoch], [0, 1]);
    await producer.write(topic, ['b']);
    assert.deepEqual(contentsOf(await fetch(t, topic)), ['a', 'abort 1', 'b']);
  }),

  transactional(
    'a timeout aborts under a raised epoch',
    async (t) => {
      const topic = await createLog(t);
      const producer = new Producer(t, 1);
      await producer.init({ transactionTimeoutMs: 3000 });
      await producer.write(topic, ['a']);
      const aborted = await fetch(t, topic, { fetchOffset: 1 }, { maxWaitMs: 60_000, minBytes: 2 });
      assert.deepEqual(contentsOf(aborted), ['abort 1']);
      await producer.settled();
      assert.deepEqual([await producer.send(topic, ['b']), await producer.end(true)], [47, 90]);
      assert.deepEqual([await producer.end(true, 5), await producer.end(false, 5)], [48, 0]);
    },
    { slow: 'the coordinator looks for timeouts every 10 s' },
  ),
];
