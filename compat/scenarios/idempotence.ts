import { InitProducerId } from '../../src/protocol/messages/init-producer-id.ts';
import { assert } from '../harness/assert.ts';
import type { Context, Topic } from '../harness/context.ts';
import { scenario } from '../harness/scenario.ts';
import { batch } from './support/batches.ts';
import { createLog, endOffset, pinCases, produce } from './support/requests.ts';

const IDEMPOTENT = { transactionalId: null, transactionTimeoutMs: 60_000 };

interface Send {
  sequence: number;
  count?: number;
  epoch?: number;
  partition?: number;
}

/**
 * Creates a producer, and returns a function that sends a batch. That returns the base offset, or the error code as
 * text.
 */
async function newProducer(t: Context, topic: Topic): Promise<(send: Send) => Promise<number | string>> {
  const { producerId } = await t.call(InitProducerId, 5, IDEMPOTENT);
  return async ({ sequence, count = 2, epoch = 0, partition }) => {
    const records = batch(Array<string>(count).fill('v'), {
      producerId,
      producerEpoch: epoch,
      baseSequence: sequence,
      // A broker may forget a producer whose last batch is dated over a day ago.
      timestamp: Date.now(),
    });
    const { errorCode, baseOffset } = await produce(t, topic, records, { partition });
    return errorCode === 0 ? Number(baseOffset) : `error ${errorCode}`;
  };
}

export default [
  scenario('every version of InitProducerId hands out a new id with epoch 0', async (t) => {
    const ids = new Set<bigint>();
    await t.eachVersion(InitProducerId, async (version) => {
      const { errorCode, producerId, producerEpoch } = await t.call(InitProducerId, version, IDEMPOTENT);
      assert.deepEqual(
        [errorCode, producerId >= 0n, producerEpoch, ids.has(producerId)],
        [0, true, 0, false],
      );
      ids.add(producerId);
    });
  }),

  scenario('a producer that shows its id gets a new one, whatever its timeout', async (t) => {
    const { producerId } = await t.call(InitProducerId, 5, IDEMPOTENT);
    const again = await t.call(InitProducerId, 5, {
      transactionalId: null,
      transactionTimeoutMs: -1,
      producerId,
      producerEpoch: 0,
    });
    assert.deepEqual([again.errorCode, again.producerId === producerId, again.producerEpoch], [0, false, 0]);
  }),

  scenario(
    'an id without an epoch, an epoch without an id, or an empty transactional id gives 42',
    async (t) => {
      for (const request of [{ producerId: 5 }, { producerEpoch: 0 }, { transactionalId: '' }]) {
        const { errorCode, producerId } = await t.call(InitProducerId, 5, { ...IDEMPOTENT, ...request });
        assert.deepEqual([errorCode, producerId], [42, -1n]);
      }
    },
  ),

  scenario('a retry of any of the last five batches gets its first offset and stores nothing', async (t) => {
    const topic = await createLog(t);
    const send = await newProducer(t, topic);
    for (const sequence of [0, 2, 4, 6, 8, 10]) assert.equal(await send({ sequence }), sequence);
    for (const sequence of [10, 2, 6, 4, 8]) assert.equal(await send({ sequence }), sequence);
    await pinCases<Send, number | string>(
      {
        'the sixth last': [{ sequence: 0 }, 'error 45'],
        "a batch's start": [{ sequence: 10, count: 1 }, 'error 45'],
        "a batch's end": [{ sequence: 11, count: 1 }, 'error 45'],
        'an overlap': [{ sequence: 11 }, 'error 45'],
        'a gap': [{ sequence: 13 }, 'error 45'],
      },
      send,
    );
    assert.equal(await endOffset(t, topic), 12n);
    assert.equal(await send({ sequence: 12 }), 12);
  }),

  scenario('a new epoch starts at sequence 0 and fences the old one with 47', async (t) => {
    await pinCases<Send, number | string>(
      {
        first: [{ sequence: 0 }, 0],
        'a new epoch that goes on counting': [{ sequence: 2, epoch: 1 }, 'error 45'],
        'a new epoch from 0': [{ sequence: 0, epoch: 1 }, 2],
        'the old epoch': [{ sequence: 2 }, 'error 47'],
        'a retry from the old epoch': [{ sequence: 0 }, 'error 47'],
      },
      await newProducer(t, await createLog(t)),
    );
  }),

  scenario('sequences count per producer and per partition', async (t) => {
    const topic = await createLog(t, 'log', { partitions: 2 });
    const [one, other] = [await newProducer(t, topic), await newProducer(t, topic)];
    assert.equal(await one({ sequence: 0 }), 0);
    assert.equal(await other({ sequence: 0 }), 2);
    assert.equal(await one({ sequence: 0, partition: 1 }), 0);
    assert.equal(await one({ sequence: 2 }), 4);
  }),

  scenario('an unknown producer may start at any sequence, which wraps after 2^31 - 1', async (t) => {
    const topic = await createLog(t);
    await pinCases<Send, number | string>(
      {
        'near the end': [{ sequence: 2 ** 31 - 3 }, 0],
        'across the end': [{ sequence: 2 ** 31 - 1 }, 2],
        'a retry of it': [{ sequence: 2 ** 31 - 1 }, 2],
        'after the end': [{ sequence: 1 }, 4],
      },
      await newProducer(t, topic),
    );
  }),

  scenario('a producer id without a sequence gives 87', async (t) => {
    const send = await newProducer(t, await createLog(t));
    assert.equal(await send({ sequence: -1 }), 'error 87');
  }),

  scenario('a transactional batch without a transactional id gives 53', async (t) => {
    const topic = await createLog(t);
    const { producerId } = await t.call(InitProducerId, 5, IDEMPOTENT);
    const records = batch(['a'], { producerId, producerEpoch: 0, baseSequence: 0, isTransactional: true });
    assert.equal((await produce(t, topic, records)).errorCode, 53);
    assert.equal(await endOffset(t, topic), 0n);
  }),
];
