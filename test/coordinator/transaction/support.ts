import { setImmediate } from 'node:timers/promises';
import { ManualClock } from '../../../src/host/manual-clock.ts';
import { MemoryDisk } from '../../../src/host/memory-disk.ts';
import { errorNameOf } from '../../../src/protocol/errors.ts';
import { AddPartitionsToTxn } from '../../../src/protocol/messages/add-partitions-to-txn.ts';
import { DescribeTransactions } from '../../../src/protocol/messages/describe-transactions.ts';
import { EndTxn } from '../../../src/protocol/messages/end-txn.ts';
import { FindCoordinator } from '../../../src/protocol/messages/find-coordinator.ts';
import { InitProducerId } from '../../../src/protocol/messages/init-producer-id.ts';
import { OffsetFetch } from '../../../src/protocol/messages/offset-fetch.ts';
import { Produce } from '../../../src/protocol/messages/produce.ts';
import { TxnOffsetCommit } from '../../../src/protocol/messages/txn-offset-commit.ts';
import { batchesIn } from '../../../src/protocol/records/batch.ts';
import { readMarker } from '../../../src/protocol/records/control.ts';
import { brokerOn, produceRequest } from '../../support/broker.ts';
import { batchOf, copyOf, watchedDisk } from '../../support/fixtures.ts';

const FEW_PARTITIONS = { 'offsets.topic.num.partitions': 1, 'transaction.state.log.num.partitions': 1 };

/** Starts a broker with the topics a and b and a manual clock. `hooks.before` is called before each file operation. */
export async function started({
  clock = new ManualClock(),
  files = new MemoryDisk(clock),
  overrides = {},
  before = (() => {}) as (...args) => unknown,
} = {}) {
  const hooks = { before };
  const disk = watchedDisk(files, (...args) => hooks.before(...args));
  const settings = { ...FEW_PARTITIONS, ...overrides };
  const { broker, client, lines, root } = await brokerOn({
    disk,
    clock,
    topics: { a: {}, b: {} },
    overrides: settings,
  });
  for (const keyType of [0, 1]) await client.call(FindCoordinator, 3, { key: 'k', keyType });

  /** Returns what a read_committed fetch receives: the values, and the markers with their producer epochs. */
  async function read(topic) {
    const { records } = await client.fetch(topic, 0, { isolationLevel: 1 });
    return [...batchesIn(records)].map((batch) =>
      batch.isControl
        ? `${readMarker(batch).isCommit ? 'commit' : 'abort'} ${batch.producerEpoch}`
        : String([...batch.records()][0].value),
    );
  }
  async function describe(id = 'id') {
    await setImmediate();
    return (await client.call(DescribeTransactions, 0, { transactionalIds: [id] })).transactionStates[0];
  }
  async function offset() {
    const request = { groupId: 'g', topics: [{ name: 'a', partitionIndexes: [0] }], requireStable: true };
    const { errorCode, committedOffset } = (await client.call(OffsetFetch, 7, request)).topics[0]
      .partitions[0];
    return errorCode ? errorNameOf(errorCode) : Number(committedOffset);
  }
  const copy = () => copyOf(files, root);
  const restart = (on = copy(), hook?: typeof before) =>
    started({ clock: new ManualClock(clock.nowMs()), files: on, overrides, before: hook });
  return { broker, client, clock, files, hooks, lines, root, read, describe, offset, copy, restart };
}

/** Creates a producer of the given transaction version. Assign to its `world` to move it to another broker. */
export async function producerOn(world, version, transactionalId = 'id') {
  const sequences = new Map();
  const self = { world, producerId: -1n, producerEpoch: -1 };
  const identity = () => ({
    transactionalId,
    producerId: self.producerId,
    producerEpoch: self.producerEpoch,
  });
  const call = (...args) => self.world.client.call(...args);
  function become({ errorCode, producerId, producerEpoch }) {
    if (errorCode === 0 && producerId >= 0n) {
      Object.assign(self, { producerId, producerEpoch });
      sequences.clear();
    }
    return errorNameOf(errorCode);
  }
  Object.assign(self, {
    init: async (fields) =>
      become(await call(InitProducerId, 5, { transactionalId, transactionTimeoutMs: 60_000, ...fields })),
    async send(name, value, baseSequence = sequences.get(name) ?? 0) {
      const { producerId, producerEpoch } = self;
      if (version === 1) {
        await call(AddPartitionsToTxn, 3, {
          v3AndBelowTransactionalId: transactionalId,
          v3AndBelowProducerId: producerId,
          v3AndBelowProducerEpoch: producerEpoch,
          v3AndBelowTopics: [{ name, partitions: [0] }],
        });
      }
      const timestamp = self.world.clock.nowMs();
      const batch = batchOf([value], {
        producerId,
        producerEpoch,
        baseSequence,
        timestamp,
        isTransactional: true,
      });
      const { responses } = await call(Produce, version === 1 ? 9 : 12, {
        ...produceRequest(name, batch),
        transactionalId,
      });
      const { errorCode } = responses[0].partitionResponses[0];
      if (errorCode === 0) sequences.set(name, baseSequence + 1);
      return errorNameOf(errorCode);
    },
    async commitOffset(committedOffset) {
      const topics = [{ name: 'a', partitions: [{ committedOffset }] }];
      const reply = await call(TxnOffsetCommit, 5, { ...identity(), groupId: 'g', topics });
      return errorNameOf(reply.topics[0].partitions[0].errorCode);
    },
    end: async (committed) => become(await call(EndTxn, version === 1 ? 3 : 5, { ...identity(), committed })),
  });
  await self.init();
  return self;
}
