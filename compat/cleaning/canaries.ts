/**
 * No request tells whether a broker has finished cleaning, so these give it work of a known rank and watch for
 * that. They let a test say that something was left alone, without a sleep. None of their calls is recorded.
 */
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { Fetch } from '../../src/protocol/messages/fetch.ts';
import { Produce } from '../../src/protocol/messages/produce.ts';
import type { Context, Topic } from '../harness/context.ts';
import { batch, batchesOf, type Item, T0 } from '../scenarios/support/batches.ts';
import { createLog, fetchRequest, only, produceRequest } from '../scenarios/support/requests.ts';

const UNRECORDED = { unrecorded: true };
const BALLAST_BYTES = 200_000;

async function send(t: Context, topic: Topic, items: Item[], timestamp = T0): Promise<void> {
  const reply = await t.call(Produce, 11, produceRequest(topic, batch(items, { timestamp })), UNRECORDED);
  assert.equal(only(only(reply.responses).partitionResponses).errorCode, 0);
}

async function awaitRemoval(t: Context, topic: Topic, offset: number): Promise<void> {
  await t.main.callUntil(
    Fetch,
    12,
    fetchRequest(topic, [{ fetchOffset: offset }]),
    ({ responses }) => {
      const partition = only(only(responses).partitions);
      const offsets = batchesOf(partition).flatMap((one) =>
        [...one.records()].map((record) => record.offset),
      );
      return partition.errorCode === 1 || (offsets.length > 0 && !offsets.includes(offset));
    },
    UNRECORDED,
  );
}

/** The cleaner takes the dirtiest log first. So once it has taken one that is hardly dirty, each log that was due has had a pass. */
export async function awaitIdleCleaner(t: Context): Promise<void> {
  const configs = { 'cleanup.policy': 'compact', 'min.cleanable.dirty.ratio': '0', 'segment.ms': '1' };
  const canary = await createLog(t, `canary-${randomUUID()}`, { configs });
  await send(t, canary, [{ key: 'ballast', value: Buffer.alloc(BALLAST_BYTES) }]);
  await send(t, canary, [{ key: 'a' }, { key: 'a' }]);
  await send(t, canary, [{ key: 'b' }, { key: 'b' }], T0 + 10);
  await awaitRemoval(t, canary, 1);
  await send(t, canary, [{ key: 'c' }], T0 + 20);
  await awaitRemoval(t, canary, 3);
}

/** The round of retention that took the first record began after this call, and ended before the second went. */
export async function awaitRetention(t: Context): Promise<void> {
  const canary = await t.createTopic(`canary-${randomUUID()}`);
  for (const offset of [0, 1]) {
    await send(t, canary, [{}]);
    await awaitRemoval(t, canary, offset);
  }
}
