import assert from 'node:assert/strict';
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { ListOffsets } from '../../../src/protocol/messages/list-offsets.ts';
import type { Broker } from '../../harness/broker.ts';
import { withWire } from '../../harness/wire.ts';
import { KAFKA_VERSION, LOG4J_2, mavenJars } from '../../kafka/jars.ts';
import { writeProperties } from '../../kafka/node-files.ts';
import {
  bootstrap,
  createTopics,
  produce,
  type ReadRecord,
  readTopic,
  withAdmin,
} from '../support/clients.ts';
import type { Application } from '../support/stage.ts';

const PARTITIONS = [0, 1, 2];
const WORDS_PER_LINE = 10;
const WORDS = Array.from({ length: 20_000 }, (_, index) => `word-${(index * index + (index >> 3)) % 97}`);
const FIRST_WORDS = 2000;
const HOLD_EVERY = 5000;

const SETTINGS = {
  'application.id': 'word-count',
  'processing.guarantee': 'exactly_once_v2',
  'default.key.serde': 'org.apache.kafka.common.serialization.Serdes$StringSerde',
  'default.value.serde': 'org.apache.kafka.common.serialization.Serdes$StringSerde',
  'repartition.purge.interval.ms': '200',
  // As a static member, the successor of a killed instance takes its place at once.
  'group.instance.id': 'only',
  // A held transaction must stay open until the test has seen it.
  'transaction.timeout.ms': '60000',
};

function jars(): string {
  return mavenJars(`kafka-streams-${KAFKA_VERSION}`, [
    ['org.apache.kafka', 'kafka-streams', KAFKA_VERSION],
    LOG4J_2,
  ]);
}

function produceWords(broker: Broker, words: string[]): Promise<void> {
  const lines = Array.from({ length: words.length / WORDS_PER_LINE }, (_, line) => ({
    value: words.slice(line * WORDS_PER_LINE, (line + 1) * WORDS_PER_LINE).join(' '),
  }));
  return produce(broker, 'lines', lines);
}

/** Returns whether the topic `counts` has records past its last stable offset. */
function hasOpenTransaction(broker: Broker): Promise<boolean> {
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
function assertExact(counts: readonly ReadRecord[]): void {
  const [seen, sent] = [new Map<string | null, number>(), new Map<string, number>()];
  for (const { key, payload, partition, offset } of counts) {
    const next = (seen.get(key) ?? 0) + 1;
    assert.equal(payload, `${next}`, `${key} has count ${payload} at ${partition}:${offset}, not ${next}`);
    seen.set(key, next);
  }
  for (const word of WORDS) sent.set(word, (sent.get(word) ?? 0) + 1);
  assert.deepEqual(seen, sent);
}

export const streams: Application = {
  promise: 'a Kafka Streams count stays exact through kills of the broker and of itself',
  install: jars,

  async run(stage) {
    const [broker] = await Promise.all([
      stage.broker(),
      stage.compile(jars(), [join(import.meta.dirname, 'WordCount.java')]),
    ]);
    const numPartitions = PARTITIONS.length;
    await createTopics(broker, [
      { topic: 'lines', numPartitions },
      { topic: 'counts', numPartitions },
    ]);
    const settings = writeProperties(join(stage.directory, 'streams.properties'), {
      ...SETTINGS,
      'bootstrap.servers': bootstrap(broker),
      'state.dir': join(stage.directory, 'state'),
    });
    const committedCount = async (): Promise<number> => (await readTopic(broker, 'counts')).length;

    const first = stage.java(jars(), 'WordCount', [settings, `${HOLD_EVERY}`]);
    await produceWords(broker, WORDS.slice(0, FIRST_WORDS));
    await first.until('the first counts', committedCount, (count) => count >= FIRST_WORDS);
    await produceWords(broker, WORDS.slice(FIRST_WORDS));

    // The broker is killed while a transaction is open, and the application then writes to the dead connection.
    await first.printed('hold 1');
    await first.until('an open transaction', () => hasOpenTransaction(broker), Boolean);
    await broker.kill();
    first.tell('go');
    await broker.start();

    // The broker is killed again at an arbitrary point, before the application reaches its next hold.
    await first.printed('hold 2');
    const committedBefore = await committedCount();
    first.tell('go');
    await first.until(
      'more counts',
      committedCount,
      (count) => count > committedBefore || first.lines.includes('hold 3'),
    );
    await broker.kill();
    await broker.start();

    // The application is killed while a transaction is open, and loses its state stores. Only the file with its process
    // id is kept.
    await first.printed('hold 3');
    await first.until('an open transaction', () => hasOpenTransaction(broker), Boolean);
    await first.kill();
    const stateDir = join(stage.directory, 'state', SETTINGS['application.id']);
    for (const task of readdirSync(stateDir).filter((name) => /^\d+_\d+$/.test(name))) {
      rmSync(join(stateDir, task), { recursive: true });
    }

    const second = stage.java(jars(), 'WordCount', [settings, '0']);
    assert.equal(await second.printed('restored from '), 'word-count-totals-changelog');
    await second.until('all counts', committedCount, (count) => count >= WORDS.length);
    await second.until(
      'the repartition topic to be purged',
      () => withAdmin(broker, (admin) => admin.fetchTopicOffsets('word-count-words-repartition')),
      (partitions) => partitions.every(({ low }) => Number(low) > 0),
    );
    await second.stop();

    assertExact(await readTopic(broker, 'counts'));
    const withAborted = await readTopic(broker, 'counts', 'read_uncommitted');
    assert.throws(() => assertExact(withAborted), /has count/, 'The check must notice the aborted counts');
  },
};
