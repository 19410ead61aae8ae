/**
 * One ordinary test for each app. Both versions of an app get the same test, and both pass it without faults.
 * `replay` is copied from the report that `explore` gives for the mistaken version, and `error` matches its failure.
 */
import assert from 'node:assert/strict';
import * as billing from '../src/billing.js';
import * as checkout from '../src/checkout.js';
import * as mailer from '../src/mailer.js';
import * as shipping from '../src/shipping.js';
import { startPython } from './python.js';

const IDS = ['a', 'b'];
// A wait may include an app's start and its recovery, which a busy machine makes slow.
const timeoutMs = 30_000;

const recordsOf = (keys) => keys.map((key) => ({ key, value: '1' }));
const keysIn = async (broker, topic) => (await broker.records(topic)).map(({ key }) => key);
const caughtUp = (broker, group) => broker.waitForGroup(group, { until: 'caught-up', timeoutMs });
const distinct = (items) => [...new Set(items)];

/** Runs a Python service until its group has caught up, and returns its output. */
async function serve(name, version, broker, signal) {
  const { child, lines } = startPython(name, [version, broker.brokers.join()], signal);
  await Promise.race([caughtUp(broker, name), lines]);
  child.kill();
  return lines;
}

export const APPS = {
  checkout: {
    options: { topics: { orders: 1 } },
    replay: 'lost-reply:Produce#1:orders@checkout',
    error: /Each order is stored once/,
    async test(version, broker) {
      await checkout[version](broker.brokers, IDS);
      assert.deepEqual(await keysIn(broker, 'orders'), IDS, 'Each order is stored once.');
    },
  },

  billing: {
    options: { topics: { orders: 1 } },
    replay: 'rebalance:OffsetCommit#1:billing@billing',
    error: /Each order is charged once/,
    async test(version, broker) {
      // Like a real payment provider, this one ignores a charge whose idempotency key it has seen.
      const charges = new Map();
      const charge = async ({ orderId, idempotencyKey = Symbol() }) =>
        void charges.set(idempotencyKey, orderId);
      await broker.produce('orders', recordsOf(IDS));
      const stop = await billing[version](broker.brokers, { charge });
      try {
        await caughtUp(broker, 'billing');
      } finally {
        await stop();
      }
      assert.deepEqual([...charges.values()], IDS, 'Each order is charged once.');
    },
  },

  mailer: {
    options: { topics: { signups: 1 } },
    replay: 'late-join:OffsetFetch#1:mailer@mailer',
    error: /Each user is welcomed/,
    async test(version, broker) {
      const welcomed = [];
      const stop = await mailer[version](broker.brokers, async (user) => void welcomed.push(user));
      try {
        await broker.produce('signups', recordsOf(['early']));
        await broker.waitForGroup('mailer', { until: 'consuming', timeoutMs });
        await broker.produce('signups', recordsOf(['late']));
        await caughtUp(broker, 'mailer');
      } finally {
        await stop();
      }
      assert.deepEqual(distinct(welcomed), ['early', 'late'], 'Each user is welcomed.');
    },
  },

  shipping: {
    options: { topics: { orders: 1, shipments: 1 } },
    replay: 'lost-request:Produce#1:shipments@shipping',
    error: /Each order is shipped/,
    async test(version, broker) {
      await broker.produce('orders', recordsOf(IDS));
      const stop = await shipping[version](broker.brokers, () => {});
      try {
        await caughtUp(broker, 'shipping');
      } finally {
        await stop();
      }
      assert.deepEqual(distinct(await keysIn(broker, 'shipments')), IDS, 'Each order is shipped.');
    },
  },

  audit: {
    options: {
      size: 3,
      topics: { audit: { partitions: 1, replicas: 3, config: { 'min.insync.replicas': 2 } } },
    },
    replay: 'lost-write:Produce#1:audit@audit',
    error: /Each acknowledged event is kept/,
    async test(version, broker, { signal }) {
      assert.deepEqual(
        await startPython('audit', [version, broker.brokers.join(), ...IDS], signal).lines,
        IDS,
      );
      // Readers see a record only once the followers have it. The last event was written after all the others.
      await broker.produce('audit', recordsOf(['end']));
      assert.deepEqual(
        distinct(await keysIn(broker, 'audit')),
        [...IDS, 'end'],
        'Each acknowledged event is kept.',
      );
    },
  },

  stock: {
    options: { topics: { levels: 1 } },
    replay: 'rebalance:OffsetCommit#1:stock@stock',
    error: /KafkaException.*UNKNOWN_MEMBER_ID/,
    async test(version, broker, { signal }) {
      await broker.produce('levels', recordsOf(IDS));
      assert.deepEqual(distinct(await serve('stock', version, broker, signal)), ['a=1', 'b=1']);
    },
  },

  payouts: {
    options: { topics: { payouts: 1 } },
    replay: 'fence:EndTxn#1:payouts@payouts',
    error: /Each payee is paid once/,
    async test(version, broker, { signal }) {
      const { lines } = startPython('payouts', [version, broker.brokers.join(), ...IDS], signal);
      assert.deepEqual(await lines, IDS, 'Each payee is paid once.');
    },
  },

  ledger: {
    options: { topics: { payments: 1, entries: 1 } },
    replay: 'fence:EndTxn#1:ledger@ledger',
    error: /Each payment is booked once/,
    async test(version, broker, { signal }) {
      await broker.produce('payments', recordsOf(IDS));
      await serve('ledger', version, broker, signal);
      assert.deepEqual(await keysIn(broker, 'entries'), IDS, 'Each payment is booked once.');
    },
  },
};
