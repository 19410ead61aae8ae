/**
 * The finding about a key that two producers send to different partitions.
 *
 * An app may choose partitions itself, and a key moves when partitions are added. Neither is a mistake. So a producer counts
 * only if its records show that it derives the partition from the key and from the topic's present number of partitions.
 */
import { crc32 } from 'node:zlib';
import { quote } from '../../host/wording.ts';
import { partitionForKey } from '../../protocol/partitioner.ts';
import type { Finding, RecordWriter } from '../types.ts';
import { createFinding, type RecentTopic, writerName } from './finding.ts';

/** Fewer keys than this can fit a partitioner by chance. They count only for the default of the client's library. */
const MIN_KEYS = 12;
/** A producer's records are compared with at most this many smaller numbers of partitions. */
const MAX_OLD_COUNTS = 256;

type Partitioner = (key: Buffer, partitionCount: number) => number;

function fnv1a(key: Buffer): number {
  return key.reduce((hash, byte) => Math.imul(hash ^ byte, 0x01000193), 0x811c9dc5 | 0);
}

const PARTITIONERS = {
  murmur2: partitionForKey,
  CRC32: (key, partitionCount) => crc32(key) % partitionCount,
  'FNV-1a': (key, partitionCount) => Math.abs(fnv1a(key) % partitionCount),
} satisfies Record<string, Partitioner>;

type HashName = keyof typeof PARTITIONERS;
const HASH_NAMES = Object.keys(PARTITIONERS) as HashName[];

const OTHER_HASH = "another hash, such as that of kafkajs's LegacyPartitioner";

const FIXES: Record<HashName | typeof OTHER_HASH, string> = {
  murmur2: '',
  CRC32: 'In librdkafka, set partitioner=murmur2_random.',
  'FNV-1a': 'In sarama and kafka-go, choose a murmur2 partitioner.',
  [OTHER_HASH]: 'In kafkajs, pass createPartitioner: Partitioners.DefaultPartitioner.',
};

/** One connection, or the test kit. Two producers may have the same client id, since most libraries have a default. */
interface Producer {
  writer: RecordWriter;
  /** Where each key was last written. */
  readonly places: Map<string, { partition: number; offset: number }>;
  /** Whether it has written a key to two partitions. */
  spreadsKeys: boolean;
}

function producersOf({ batches }: RecentTopic): Producer[] {
  const producers = new Map<number | string, Producer>();
  for (const { writer, partition, records } of batches) {
    const id = writer.connectionId ?? writer.source;
    const producer = producers.get(id) ?? { writer, places: new Map(), spreadsKeys: false };
    if (writer.lastTime > producer.writer.lastTime) producer.writer = writer;
    for (const { key, offset } of records) {
      if (key === undefined) continue;
      producer.spreadsKeys ||= (producer.places.get(key)?.partition ?? partition) !== partition;
      producer.places.set(key, { partition, offset });
    }
    producers.set(id, producer);
  }
  return [...producers.values()].filter(({ places, spreadsKeys }) => places.size > 0 && !spreadsKeys);
}

function defaultHash({ software }: RecordWriter): HashName {
  if (/rdkafka|confluent-kafka|kcat/i.test(software ?? '')) return 'CRC32';
  return /sarama/i.test(software ?? '') ? 'FNV-1a' : 'murmur2';
}

function fits({ places }: Producer, hash: HashName, partitionCount: number): boolean {
  for (const [key, { partition }] of places)
    if (PARTITIONERS[hash](Buffer.from(key, 'latin1'), partitionCount) !== partition) return false;
  return true;
}

/** Returns the hash by which a producer chooses partitions, or undefined if its records do not show one. */
function hashOf(producer: Producer, { topic, hasGrown }: RecentTopic): keyof typeof FIXES | undefined {
  const { length } = topic.partitions;
  const usual = defaultHash(producer.writer);
  if (producer.places.size < MIN_KEYS) return !hasGrown && fits(producer, usual, length) ? usual : undefined;
  const known = HASH_NAMES.find((hash) => fits(producer, hash, length));
  const used = new Set(Array.from(producer.places.values(), ({ partition }) => partition));
  if (known || hasGrown || used.size < 2) return known;
  // The producer's metadata may be older than partitions that were added before anything was written.
  for (let oldCount = 2; oldCount < Math.min(length, MAX_OLD_COUNTS); oldCount++)
    if (HASH_NAMES.some((hash) => fits(producer, hash, oldCount))) return undefined;
  return OTHER_HASH;
}

function splitKey(recent: RecentTopic): Finding | undefined {
  const producers = producersOf(recent);
  if (producers.length < 2) return undefined;
  const seen = new Map<string, { producer: Producer; hash: keyof typeof FIXES }>();
  for (const producer of producers) {
    const hash = hashOf(producer, recent);
    if (!hash) continue;
    const other = { producer, hash };
    for (const [key, { partition }] of producer.places) {
      const one = seen.get(key);
      if (!one) seen.set(key, other);
      if (!one || one.hash === hash || one.producer.places.get(key)!.partition === partition) continue;
      const [first, second] = [one, other].map((each) => {
        const place = each.producer.places.get(key)!;
        return `${writerName(each.producer.writer)} partitions by ${each.hash}, and wrote it to partition ${place.partition} at offset ${place.offset}`;
      });
      const odd = hash === 'murmur2' ? one : other;
      return createFinding({
        code: 'key-in-two-partitions',
        evidence: `One key is in two partitions of topic ${quote(recent.topic.name)}, so its records have no order: ${first}; ${second}.`,
        fix: `Give all producers of the topic the same partitioner. ${FIXES[odd.hash]}`,
        topics: [recent.topic.name],
        clientId: odd.producer.writer.clientId,
        time: Math.max(one.producer.writer.lastTime, producer.writer.lastTime),
      });
    }
  }
  return undefined;
}

export function splitKeys(topics: readonly RecentTopic[]): Finding[] {
  return topics.flatMap((recent) => (recent.topic.partitions.length > 1 && splitKey(recent)) || []);
}
