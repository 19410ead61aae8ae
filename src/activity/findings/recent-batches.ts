/**
 * Reads the newest records of the most recently written topics, for the findings that compare records. The work has fixed
 * limits, and comes in slices, because it blocks the broker. The result lasts for one call of `findings()`.
 */
import type { Topic } from '../../metadata/image.ts';
import { crc32c } from '../../protocol/crc32c.ts';
import { KafkaError, MalformedError } from '../../protocol/errors.ts';
import type { LogRecord } from '../../protocol/records/batch.ts';
import type { Partition } from '../../replica/partition.ts';
import type { RecordWriter } from '../types.ts';
import type { RecentBatch, RecentRecord, RecentTopic, Sources } from './finding.ts';

const MAX_RECORDS = 50_000;
const MAX_RECORDS_PER_TOPIC = 10_000;
const MAX_BATCHES = 10_000;
const MAX_BYTES = 64 * 1024 * 1024;
const MAX_KEY_BYTES = 256;
/** A slice ends with the topic that brings it to this many records. */
const SLICE_RECORDS = 2000;

interface Budget {
  records: number;
  batches: number;
  bytes: number;
}

const isSpent = ({ records, batches, bytes }: Budget): boolean => records <= 0 || batches <= 0 || bytes <= 0;

const fieldsOf = ({ key, value, headers }: LogRecord): (Buffer | null)[] => [
  key,
  value,
  ...headers.map((header) => header.value),
];

/** Returns what the detectors that compare records need. It holds no value or header. */
export function summarize(record: LogRecord): RecentRecord {
  const { offset, timestamp, key } = record;
  return {
    offset,
    timestamp: Number(timestamp),
    key: key?.length && key.length <= MAX_KEY_BYTES ? key.toString('latin1') : undefined,
    fingerprint: fieldsOf(record)
      .map((bytes) => bytes && `${bytes.length}:${crc32c(bytes)}`)
      .join(),
  };
}

/**
 * Returns a test for whether comparing a topic's records can show a mistake. A key in two partitions takes two producers,
 * and a retry that was stored twice takes a second connection or a batch whose reply was in doubt.
 */
export function worthComparing({ activity }: Sources): (topic: Topic) => boolean {
  const topicIds = activity.clues.produces.topicsWithUnansweredBatches();
  const firstWriters = new Map<string, number | string>();
  for (const { topicId, client } of activity.writeRuns()) {
    const writer = client.connectionId ?? client.source;
    if (!firstWriters.has(topicId)) firstWriters.set(topicId, writer);
    else if (firstWriters.get(topicId) !== writer) topicIds.add(topicId);
  }
  return ({ id }) => topicIds.has(id);
}

/** Yields the batches from an offset on whose writers are known. */
function* readTail<Kept>(
  topic: Topic,
  { index, log }: Partition,
  fromOffset: number,
  { activity, view }: Sources,
  budget: Budget,
  keep: (record: LogRecord) => Kept,
): Generator<RecentBatch<Kept>> {
  let writer: RecordWriter | undefined;
  for (const batch of log.batches(fromOffset)) {
    if (isSpent(budget)) return;
    const { baseOffset, hasProducerId } = batch;
    budget.batches--;
    budget.bytes -= batch.sizeBytes;
    if (batch.isControl) continue;
    if (!writer || baseOffset > writer.lastOffset)
      writer = activity.writerOf(topic.name, index, Math.max(baseOffset, fromOffset), view);
    if (!writer) continue;
    const records = [];
    for (const record of batch.records()) {
      if (--budget.records < 0) break;
      if (record.offset < fromOffset) continue;
      budget.bytes -= fieldsOf(record).reduce((sum, bytes) => sum + (bytes?.length ?? 0), 0);
      records.push(keep(record));
    }
    yield { partition: index, baseOffset, hasProducerId, writer, records };
  }
}

/**
 * Yields slices of whole topics. The caller may await between two slices. `keep` turns a record, whose buffers are only
 * lent, into what the result holds of it.
 */
export function* readRecentBatches<Kept>(
  sources: Sources,
  keep: (record: LogRecord) => Kept,
  isWanted: (topic: Topic) => boolean = () => true,
): Generator<RecentTopic<Kept>[]> {
  const { activity, view, firstOffset } = sources;
  const budget = { records: MAX_RECORDS, batches: MAX_BATCHES, bytes: MAX_BYTES };
  let topics: RecentTopic<Kept>[] = [];
  let sliceEnd = budget.records - SLICE_RECORDS;
  for (const { id, firstPartitionCount } of activity.clues.produces.writtenTopics()) {
    const topic = view.image.topicById(id);
    if (!topic || isSpent(budget) || !isWanted(topic)) continue;
    const tailLength = Math.ceil(MAX_RECORDS_PER_TOPIC / topic.partitions.length);
    const batches: RecentBatch<Kept>[] = [];
    for (const partition of view.leaderReplicas(topic)) {
      const { startOffset, endOffset } = partition.log;
      const fromOffset = Math.max(startOffset, firstOffset(topic, partition), endOffset - tailLength);
      if (fromOffset >= endOffset || isSpent(budget)) continue;
      try {
        for (const batch of readTail(topic, partition, fromOffset, sources, budget, keep))
          batches.push(batch);
      } catch (error) {
        // A log that cannot be read is no mistake of a client, and must not hide the other findings.
        if (!(error instanceof KafkaError || error instanceof MalformedError)) throw error;
      }
    }
    topics.push({ topic, hasGrown: topic.partitions.length > firstPartitionCount, batches });
    if (budget.records > sliceEnd) continue;
    yield topics;
    [topics, sliceEnd] = [[], budget.records - SLICE_RECORDS];
  }
  if (topics.length > 0) yield topics;
}
