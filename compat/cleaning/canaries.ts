/**
 * No request tells whether a broker has finished cleaning. So these functions give the broker a canary topic that it
 * will reach last, and wait until it has. A test can then assert that something was left alone, without a sleep. These
 * calls are not recorded in the transcript.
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

/**
 * The cleaner takes the dirtiest log first. So once it has cleaned a canary that is hardly dirty, every log that was
 * due has had a pass.
 */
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

/**
 * Waits for a whole retention check. The check that deletes the canary's first record begins after this call, and has
 * ended by the time that the second record is deleted.
 */
export async function awaitRetention(t: Context): Promise<void> {
  const canary = await t.createTopic(`canary-${randomUUID()}`);
  for (const offset of [0, 1]) {
    await send(t, canary, [{}]);
    await awaitRemoval(t, canary, offset);
  }
}
