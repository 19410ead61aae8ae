import assert from 'node:assert/strict';
import type { Compression } from '../../src/protocol/compression/index.ts';
import { OffsetFetch } from '../../src/protocol/messages/offset-fetch.ts';
import type { Broker } from '../harness/broker.ts';
import { withContext } from '../harness/by-hand.ts';
import type { Context, Topic } from '../harness/context.ts';
import { batchesOf } from '../scenarios/support/batches.ts';
import { endOffset, fetch, only } from '../scenarios/support/requests.ts';
import type { Client } from './client.ts';

const RECORDS = 100_000;
const KEYS = 97;
const PARTITIONS = [0, 1, 2];
const GROUP = 'readers';

/**
 * For each codec: produces 100,000 records, restarts the broker, and reads exactly those in the group. So each
 * round needs its own records, and the commits of the round before, to have outlived the restart. Clean stops and
 * kills take turns, and three rounds are the fewest that put a commit before each.
 */
export async function roundTrips(client: Client, broker: Broker): Promise<void> {
  const { address } = broker;
  const server = `${address.host}:${address.port}`;
  const topic = await withContext(address, (t) => t.createTopic('events', { partitions: PARTITIONS.length }));
  let committed = PARTITIONS.map(() => 0n);
  for (let round = 0; round < Math.max(3, client.codecs.length); round++) {
    const codec = client.codecs[round % client.codecs.length]!;
    const lines = Array.from(
      { length: RECORDS },
      (_, index) => `key ${index % KEYS}:round ${round}, ${codec}, record ${index}`,
    );
    await client.produce(server, topic.name, codec, lines);
    await (round % 2 === 0 ? broker.kill() : broker.stop());
    await broker.start();

    assertSameInKeyOrder(await client.consume(server, topic.name, GROUP, RECORDS), lines);
    committed = await withContext(address, async (t) => {
      await assertStoredWith(t, topic, committed, codec);
      return assertCaughtUp(t, topic);
    });
    assert.equal(
      committed.reduce((sum, offset) => sum + offset),
      BigInt((round + 1) * RECORDS),
    );
  }
}

/** Order holds only within a partition, and so within a key. The sort is stable. */
function assertSameInKeyOrder(read: string[], sent: string[]): void {
  const byKey = (lines: string[]): string[] =>
    lines.toSorted((a, b) => parseInt(a.slice(4)) - parseInt(b.slice(4)));
  const [actual, expected] = [byKey(read), byKey(sent)];
  // Line by line, since a diff of two such lists would take minutes.
  for (const [index, line] of expected.entries()) assert.equal(actual[index], line);
  assert.equal(actual.length, expected.length);
}

/** librdkafka silently sends plain batches to a broker whose versions it dislikes, and any that do not shrink. */
async function assertStoredWith(t: Context, topic: Topic, from: bigint[], codec: Compression): Promise<void> {
  const batches = batchesOf(await fetch(t, topic, { fetchOffset: from[0] }));
  const largest = batches.reduce((a, b) => (b.recordCount > a.recordCount ? b : a));
  assert.equal(largest.compression, codec);
}

async function assertCaughtUp(t: Context, topic: Topic): Promise<bigint[]> {
  const ends = await Promise.all(PARTITIONS.map((partition) => endOffset(t, topic, partition)));
  const topics = [{ name: topic.name, partitionIndexes: PARTITIONS }];
  const { partitions } = only((await t.call(OffsetFetch, 7, { groupId: GROUP, topics })).topics);
  assert.deepEqual(
    partitions.map(({ committedOffset }) => committedOffset),
    ends,
  );
  return ends;
}
