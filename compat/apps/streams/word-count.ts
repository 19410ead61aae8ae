/** The input of WordCount.java, and the checks of its output. */
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { ListOffsets } from '../../../src/protocol/messages/list-offsets.ts';
import type { Broker } from '../../harness/broker.ts';
import { withWire } from '../../harness/wire.ts';
import { KAFKA_VERSION, LOG4J_2, mavenJars } from '../../kafka/jars.ts';
import { createTopics, produce, type ReadRecord } from '../support/clients.ts';
import type { Stage } from '../support/stage.ts';

const PARTITIONS = [0, 1, 2];
const WORDS_PER_LINE = 10;
export const WORDS: readonly string[] = Array.from(
  { length: 20_000 },
  (_, index) => `word-${(index * index + (index >> 3)) % 97}`,
);

export const SETTINGS = {
  'application.id': 'word-count',
  'processing.guarantee': 'exactly_once_v2',
  'default.key.serde': 'org.apache.kafka.common.serialization.Serdes$StringSerde',
  'default.value.serde': 'org.apache.kafka.common.serialization.Serdes$StringSerde',
  'repartition.purge.interval.ms': '200',
};

export function jars(): string {
  return mavenJars(`kafka-streams-${KAFKA_VERSION}`, [
    ['org.apache.kafka', 'kafka-streams', KAFKA_VERSION],
    LOG4J_2,
  ]);
}

export function produceWords(broker: Broker, words: readonly string[]): Promise<void> {
  const lines = Array.from({ length: words.length / WORDS_PER_LINE }, (_, line) => ({
    value: words.slice(line * WORDS_PER_LINE, (line + 1) * WORDS_PER_LINE).join(' '),
  }));
  return produce(broker, 'lines', lines);
}

/** Returns whether the topic `counts` has records past its last stable offset. */
export function hasOpenTransaction(broker: Broker): Promise<boolean> {
  const partitions = PARTITIONS.map((partitionIndex) => ({ partitionIndex, timestamp: -1n }));
  return withWire(broker.address, async (wire) => {
    const sumOfEnds = async (isolationLevel: number): Promise<bigint> => {
      const request = { replicaId: -1, isolationLevel, topics: [{ name: 'counts', partitions }] };
      const { topics } = await wire.call(ListOffsets, 2, request);
      return topics[0]!.partitions.reduce((sum, { offset }) => sum + offset, 0n);
    };
    // In this order, a transaction that ends between the two requests is not taken for an open one.
    return (await sumOfEnds(0)) > (await sumOfEnds(1));
  });
}

/** Asserts that each word's counts are 1, 2, 3 and so on, up to the number of times that the word was sent. */
export function assertExact(counts: readonly ReadRecord[]): void {
  const [seen, sent] = [new Map<string | null, number>(), new Map<string, number>()];
  for (const { key, payload, partition, offset } of counts) {
    const next = (seen.get(key) ?? 0) + 1;
    assert.equal(payload, `${next}`, `${key} has count ${payload} at ${partition}:${offset}, not ${next}`);
    seen.set(key, next);
  }
  for (const word of WORDS) sent.set(word, (sent.get(word) ?? 0) + 1);
  assert.deepEqual(seen, sent);
}

/** Compiles the program, and returns a broker that has its input and output topics. */
export async function prepare(stage: Stage): Promise<Broker> {
  const [broker] = await Promise.all([
    stage.broker(),
    stage.compile(jars(), [join(import.meta.dirname, 'WordCount.java')]),
  ]);
  const numPartitions = PARTITIONS.length;
  await createTopics(broker, [
    { topic: 'lines', numPartitions },
    { topic: 'counts', numPartitions },
  ]);
  return broker;
}
