/** Whole searches, and the state behind each kind of fault. */
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { expect, onTestFinished, test, vi } from 'vitest';
import { explore } from '../../src/index.ts';
import { WAIT_MS } from '../support/time-limit.ts';
import {
  kafkaOn,
  OPTIONS,
  rejection,
  replays,
  send,
  startConsumer,
  values,
  withProducer,
} from './support.ts';

const NO_RETRIES = { retry: { retries: 0 } };

function spyOnWarnings() {
  const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  return warn;
}

/** Replays one fault under a test that only looks, and returns the errors that the broker gave. */
async function errorsUnder(replay, options, work) {
  let errors;
  await explore({ ...OPTIONS, ...options, replay }, async (broker) => {
    await work(broker);
    errors = (await broker.activity({ errorsOnly: true })).map(({ error }) => error);
  });
  return errors;
}

async function billOnce(broker, timeoutMs = WAIT_MS) {
  await broker.produce('orders', [{ value: 'o-1' }]);
  const consumer = await startConsumer(broker);
  await broker
    .waitForGroup('billing', { until: 'caught-up', timeoutMs })
    .finally(() => consumer.disconnect());
  return consumer.seen;
}

test('an idempotent producer passes every fault and some pairs, although its client id is new in each run', async () => {
  let calls = 0;
  const ports = new Set();
  const { runs, stalls, report } = await explore({ ...OPTIONS, pairs: true, maxRuns: 14 }, async (broker) => {
    ports.add(broker.brokers[0]);
    await withProducer(broker, { clientId: `shop-${++calls}`, idempotent: true }, (each) =>
      send(each, 'o-1'),
    );
    assert.deepEqual(await values(broker), ['o-1']);
  });
  expect({ runs, stalls, ports: ports.size }).toEqual({ runs: calls, stalls: [], ports: calls });
  expect(report).toContain('in 12 runs, with 6 single faults and 4 pairs');
});

test('a rebalance before the commit bills twice', async () => {
  const error = await rejection({ maxRuns: 5 }, async (broker) =>
    assert.deepEqual(await billOnce(broker), ['o-1']),
  );
  expect(replays(error.failures)).toEqual(['rebalance:OffsetCommit#1:billing@shop']);
  expect(error.failures[0].timeline.join()).toMatch(/evicted.*UNKNOWN_MEMBER_ID.*joined.*fetched 1 record/);
});

test('a stall of idle kafkajs consumers ends before its timeout, and fails only with failOnStall', async () => {
  const replay = 'lost-request:OffsetCommit#1:billing@shop';
  const warn = spyOnWarnings();
  const { stalls, report } = await explore({ ...OPTIONS, maxRuns: 6 }, (broker) =>
    billOnce(broker, Infinity),
  );
  expect(warn).not.toHaveBeenCalled();
  expect(stalls).toMatchObject([{ replay, cause: { code: 'OTTLA_TIMEOUT' } }]);
  expect(report).toMatch(/ended early: billing has committed nothing.*\n.*kafkajs does not repeat/);

  const error = await rejection({ replay, failOnStall: true }, async (broker) => {
    const consumer = await startConsumer(broker);
    await broker.produce('orders', [{ value: 'o-1' }]);
    await expect.poll(() => broker.activity({ errorsOnly: true })).not.toEqual([]);
    await broker
      .waitForGroup('billing', { until: 'caught-up', timeoutMs: 1 })
      .finally(() => consumer.disconnect());
  });
  expect(replays(error.failures)).toEqual([replay]);
});

test('a stall that may be a lost record does not pass in silence', async () => {
  const warn = spyOnWarnings();
  const replay = 'lost-request:Produce#1:orders@shop';
  await explore({ ...OPTIONS, replay }, async (broker) => {
    await withProducer(broker, NO_RETRIES, (producer) => send(producer, 'o-1').catch(() => {}));
    await broker.waitForRecords('orders', { timeoutMs: 1 });
  });
  expect(warn).toHaveBeenCalledExactlyOnceWith(expect.stringMatching(`failOnStall[^]*0 of 1[^]*${replay}`), {
    code: 'OTTLA_EXPLORE_STALLED',
  });
});

test('a search in which no fault strikes does not pass', async () => {
  let calls = 0;
  const error = await rejection({}, async (broker) => {
    if (++calls === 1) await withProducer(broker, {}, (producer) => send(producer, 'o-1'));
  });
  expect(error).toMatchObject({ code: 'OTTLA_NOTHING_TO_EXPLORE' });
  expect(error.message).toContain('did not come again');
});

test('the report names the writes whose loss it could not try, and the topics without followers', async () => {
  const notTriedWith = async (options) => {
    const { notTried } = await explore({ ...OPTIONS, ...options, maxRuns: 1 }, async (broker) => {
      await withProducer(broker, {}, async (producer) => {
        await send(producer, 'o-1', { acks: 1 });
        await send(producer, 'a-1', { topic: 'audit' });
      });
    });
    return notTried.join('\n');
  };
  expect(await notTriedWith({})).toMatch(/size: 3.*\n.*acks=all: Produce to "orders" from client "shop"\./);
  const topics = { orders: { partitions: 1, replicas: 2 }, audit: { partitions: 1, replicas: 1 } };
  expect(await notTriedWith({ size: 2, topics })).toMatch(/one replica: "audit"\.\nCrashes/);
});

test('a kafkajs consumer that restarts after its run has ended stops for good', async () => {
  let restart;
  const mayRestart = new Promise((resolve) => (restart = resolve));
  const restarts = [];
  await explore({ ...OPTIONS, replay: 'none' }, async (broker) => {
    await broker.produce('orders', [{ value: 'o-1' }]);
    let isCrashing = false;
    const retry = {
      retries: 0,
      initialRetryTime: 1,
      restartOnFailure: () => ((isCrashing = true), mayRestart),
    };
    const consumer = kafkaOn(broker).consumer({ groupId: 'billing', retry });
    consumer.on('consumer.crash', ({ payload }) => restarts.push(payload.restart));
    await consumer.subscribe({ topic: 'orders', fromBeginning: true });
    await consumer.run({ eachMessage: () => Promise.reject(new Error('The database is down.')) });
    await expect.poll(() => isCrashing).toBe(true);
    await consumer.disconnect();
  });
  restart(true);
  await expect.poll(() => restarts).toEqual([true, false]);
});

test('a consumer that joins late misses the record of a test that does not wait for it', async () => {
  const replay = 'late-join:OffsetFetch#1:billing@shop';
  await explore({ ...OPTIONS, replay }, async (broker) => {
    const consumer = await startConsumer(broker, false);
    await broker.produce('orders', [{ value: 'o-1' }]);
    await broker.waitForGroup('billing', { timeoutMs: WAIT_MS });
    await consumer.disconnect();
    assert.deepEqual(consumer.seen, []);
  });
});

test('an app that retries only once fails under a pair, whose replay has both faults', async () => {
  const app = (broker) =>
    withProducer(broker, NO_RETRIES, (producer) => send(producer, 'o-1').catch(() => send(producer, 'o-1')));
  const { failures } = await rejection({ pairs: true, maxRuns: 12 }, app);
  const replay = 'lost-reply:Produce#1:orders@shop+lost-reply:Produce#2:orders@shop';
  expect(failures).toMatchObject([{ replay, repeats: true }]);
  expect(replays((await rejection({ replay }, app)).failures)).toEqual([replay]);
});

test('a pair is shrunk to its second fault if that fails alone', async () => {
  const { failures } = await rejection({ pairs: true, maxRuns: 20 }, (broker) =>
    withProducer(broker, NO_RETRIES, async (producer) => {
      await send(producer, 'o-1').catch(() => {});
      // Of the single faults, only a lost reply is tried at the second request.
      await send(producer, 'o-2').catch(async () => assert.ok((await values(broker)).includes('o-2')));
    }),
  );
  expect(replays(failures)).toContain('lost-request:Produce#2:orders@shop');
  expect(replays(failures).join()).not.toContain('+');
});

test('a failure that does not repeat is marked so', async () => {
  let calls = 0;
  const error = await rejection({ maxRuns: 3 }, async (broker) => {
    await withProducer(broker, {}, (producer) => send(producer, 'o-1'));
    assert.notEqual(++calls, 2);
  });
  expect(error.failures).toMatchObject([{ repeats: false }]);
  expect(error.message).toContain('It did not repeat');
});

test('one timeout before any fault has struck is noted, and is no failure', async () => {
  let calls = 0;
  const { notTried } = await explore({ ...OPTIONS, maxRuns: 3 }, async (broker) => {
    if (++calls === 2) await broker.waitForRecords('orders', { timeoutMs: 1 });
    await withProducer(broker, {}, (producer) => send(producer, 'o-1'));
  });
  expect(notTried[0]).toContain('timed out although no fault had struck');
});

test('a test that keeps state between runs is not blamed on a fault', async () => {
  const sent = [];
  const error = await rejection({}, async (broker) => {
    await withProducer(broker, {}, async (producer) => sent.push(await send(producer, 'o-1')));
    assert.equal(sent.length, 1);
  });
  expect(replays(error.failures)).toEqual(['none']);
  expect(error.message).toContain('keeps state between runs');
});

test('a rejection that nobody handles fails its own run', async () => {
  const { failures } = await rejection({ replay: 'error:Produce#1:orders@shop' }, (broker) =>
    withProducer(
      broker,
      NO_RETRIES,
      (producer) => new Promise((resolve) => void send(producer, 'o-1').finally(resolve)),
    ),
  );
  expect(failures[0].cause.message).toContain('in-sync replicas');
});

test('a run that is given up has its consumer stopped, and its late errors harm nobody', async () => {
  const stopping = new AbortController();
  let crash, throwLate;
  const error = await rejection({ signal: stopping.signal }, async (broker, { signal }) => {
    const consumer = await startConsumer(broker);
    consumer.on('consumer.crash', ({ payload }) => (crash = payload));
    void new Promise((resolve) => (throwLate = resolve)).then(() => assert.fail('late'));
    stopping.abort(new Error('Enough.'));
    await once(signal, 'abort');
    await new Promise(() => {});
  });
  expect(error.message).toBe('Enough.');
  await expect.poll(() => crash?.restart).toBe(false);
  // vitest fails the whole file if this rejection reaches it.
  const warn = spyOnWarnings();
  await explore({ ...OPTIONS, replay: 'none' }, async (broker) => (throwLate(), broker.records('orders')));
  expect(warn).toHaveBeenCalledWith(expect.stringContaining('"late"'), { code: 'OTTLA_LATE_ERROR' });
});

test('a test that hangs is given up after runTimeoutMs', async () => {
  const { failures } = await rejection({ runTimeoutMs: 1 }, () => new Promise(() => {}));
  expect(failures[0].cause.message).toContain('raise runTimeoutMs');
});

test('a fenced transaction is really aborted, and a new producer can redo it', async () => {
  const commit = (broker) =>
    withProducer(broker, { transactionalId: 'pay' }, async (producer) => {
      const transaction = await producer.transaction();
      await send(transaction, 'o-1');
      await transaction.commit();
    });
  const errors = await errorsUnder('fence:EndTxn#1:pay@shop', {}, async (broker) => {
    await assert.rejects(commit(broker));
    assert.deepEqual(await values(broker), []);
    await commit(broker);
    assert.deepEqual(await values(broker), ['o-1']);
  });
  expect(errors).toEqual(['INVALID_PRODUCER_EPOCH']);
});

test('the retry of a CreateTopics whose reply was lost finds the topic', async () => {
  const errors = await errorsUnder('lost-reply:CreateTopics#1:audit@shop', {}, async (broker) => {
    const admin = kafkaOn(broker).admin();
    const create = () => admin.createTopics({ topics: [{ topic: 'audit' }], waitForLeaders: false });
    await create()
      .catch(create)
      .finally(() => admin.disconnect());
  });
  expect(errors).toContain('TOPIC_ALREADY_EXISTS');
});

test.each([false, true])('a leader really moves, with strict: %s', async (strict) => {
  const errors = await errorsUnder(
    'leader-move:Produce#1:orders@shop',
    { size: 3, strict },
    async (cluster) => {
      const before = cluster.leaderOf('orders', 0);
      await withProducer(cluster, {}, (producer) => send(producer, 'o-1'));
      assert.notEqual(cluster.leaderOf('orders', 0), before);
      assert.deepEqual(await values(cluster), ['o-1']);
    },
  );
  expect(errors).toContain('NOT_LEADER_OR_FOLLOWER');
});

test('a coordinator really moves', async () => {
  await errorsUnder('coordinator-move:OffsetCommit#1:billing@shop', { size: 3 }, async (cluster) => {
    await cluster.produce('orders', [{ value: 'o-1' }]);
    await startConsumer(cluster);
    const refusals = () => cluster.activity({ group: 'billing', errorsOnly: true });
    await expect
      .poll(refusals)
      .toContainEqual(expect.objectContaining({ api: 'OffsetCommit', error: 'NOT_COORDINATOR' }));
  });
});

test('a crash of the leader loses a write with acks=1, and keeps one with acks=all', async () => {
  const storedUnder = async (kind, acks) => {
    let stored;
    await errorsUnder(`${kind}:Produce#1:orders@shop`, { size: 3 }, async (cluster) => {
      await withProducer(cluster, { idempotent: acks === -1 }, (producer) => send(producer, 'o-1', { acks }));
      stored = await values(cluster);
    });
    return stored;
  };
  expect(await storedUnder('lost-write', 1)).toEqual([]);
  expect(await storedUnder('lost-write', -1)).toEqual(['o-1']);
  expect(await storedUnder('crash', -1)).toEqual(['o-1']);
});
