import assert from 'node:assert/strict';
import type { Compression } from '../../src/protocol/compression/index.ts';
import type { Broker } from '../harness/broker.ts';
import { withContext } from '../harness/by-hand.ts';
import type { Context, Topic } from '../harness/context.ts';
import { batchesOf } from '../scenarios/support/batches.ts';
import { fetch } from '../scenarios/support/requests.ts';
import { read } from './cells/messages.ts';
import { awaitCaughtUp, committedOffsets, createTopic } from './cells/stored.ts';
import { IS_FULL_RUN } from '../harness/full.ts';
import type { Program } from './program.ts';

export const RECORDS: number = IS_FULL_RUN ? 100_000 : 40_000;
/** kafkajs puts all of a send's records for a partition into one batch, however large, so the sends are limited. */
const RECORDS_PER_SEND = 20_000;
const KEYS = 97;
const GROUP = 'readers';

/**
 * For each codec: produces `RECORDS` records, restarts the broker, and reads exactly those in the group. So each
 * round needs its own records, and the commits of the round before, to have outlived the restart. Clean stops and
 * kills take turns, and three rounds are the fewest that put a commit before each.
 */
export async function roundTrips(
  program: Program,
  codecs: readonly Compression[],
  broker: Broker,
): Promise<void> {
  const topic = await withContext(broker.address, createTopic);
  let committed: bigint[] = [];
  for (let round = 0; round < Math.max(3, codecs.length); round++) {
    const codec = codecs[round % codecs.length]!;
    const messages = Array.from({ length: RECORDS }, (_, index) => ({
      key: `key ${index % KEYS}`,
      value: `round ${round}, ${codec}, record ${index}`,
      headers: {},
    }));
    await program.open({ codec, idempotent: round % 2 === 1 });
    for (let start = 0; start < RECORDS; start += RECORDS_PER_SEND) {
      await program.call('send', {
        topic: topic.name,
        messages: messages.slice(start, start + RECORDS_PER_SEND),
      });
    }
    await program.close();
    await (round % 2 === 0 ? broker.kill() : broker.stop());
    await broker.start();

    await program.open({ group: GROUP, topic: topic.name });
    await read([program], messages);
    await program.call('commit');
    await program.close();
    committed = await withContext(broker.address, async (t) => {
      await assertStoredWith(t, topic, committed[0] ?? 0n, codec);
      await awaitCaughtUp(t, GROUP, topic);
      return committedOffsets(t, GROUP, topic);
    });
    assert.equal(
      committed.reduce((sum, offset) => sum + offset),
      BigInt((round + 1) * RECORDS),
    );
  }
}

/**
 * librdkafka silently sends a batch uncompressed if the broker lacks the API versions that it expects, or if the batch
 * does not shrink.
 */
async function assertStoredWith(
  t: Context,
  topic: Topic,
  fetchOffset: bigint,
  codec: Compression,
): Promise<void> {
  const batches = batchesOf(await fetch(t, topic, { fetchOffset }));
  const largest = batches.reduce((a, b) => (b.recordCount > a.recordCount ? b : a));
  assert.equal(largest.compression, codec);
}
