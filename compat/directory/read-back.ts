/** Reads everything that a client can see of a broker's contents, with requests that Kafka has served since 2.8. */
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { DescribeConfigs } from '../../src/protocol/messages/describe-configs.ts';
import { DescribeGroups } from '../../src/protocol/messages/describe-groups.ts';
import { ListGroups } from '../../src/protocol/messages/list-groups.ts';
import { Metadata } from '../../src/protocol/messages/metadata.ts';
import { OffsetFetch } from '../../src/protocol/messages/offset-fetch.ts';
import type { RecordBatch } from '../../src/protocol/records/batch.ts';
import { completeBatches } from '../../src/protocol/records/legacy.ts';
import type { Context, Topic } from '../harness/context.ts';
import { T0 } from '../scenarios/support/batches.ts';
import { endOffset, fetch, listOffset, only } from '../scenarios/support/requests.ts';

const READ_COMMITTED = 1;
const PROBES = 16;

export interface PartitionContents {
  readonly start: number;
  readonly end: number;
  /** The digest of the batches as Fetch serves them. */
  readonly sha256: string;
  readonly magics: number[];
  readonly recordCount: number;
  readonly lastStableOffset: number;
  /** For each probed offset, the aborted transactions that a `read_committed` fetch lists. */
  readonly aborted: string[][];
  readonly byOffset: (number | undefined)[];
  readonly byTime: unknown[];
}

export interface TopicContents {
  readonly topicId: string;
  readonly configs: string[];
  readonly logs: (PartitionContents | 'internal')[];
}

export type Contents = Record<string, unknown> & Record<`topic ${string}`, TopicContents>;

export async function readBatches(t: Context, topic: Topic, partition = 0): Promise<RecordBatch[]> {
  const end = await endOffset(t, topic, partition);
  const all: RecordBatch[] = [];
  let fetchOffset = Number((await listOffset(t, topic, -2, { partitionIndex: partition })).offset);
  while (fetchOffset < end) {
    const { errorCode, records } = await fetch(t, topic, { partition, fetchOffset });
    const batches = completeBatches(records ?? Buffer.alloc(0));
    assert.ok(
      batches.length > 0,
      `${topic.name}-${partition} gave error ${errorCode} and no batch at ${fetchOffset}`,
    );
    all.push(...batches);
    fetchOffset = batches.at(-1)!.lastOffset + 1;
  }
  return all;
}

/**
 * Returns the last offset of the first batch that has records, as a client that fetches one batch at a time finds it.
 * Kafka makes the client step over each batch that compaction has emptied. Ottla skips those batches itself, because
 * kafkajs cannot.
 */
async function nextRecordsEnd(
  t: Context,
  topic: Topic,
  partition: number,
  fetchOffset: number,
): Promise<number | undefined> {
  const { records } = await fetch(t, topic, { partition, fetchOffset, partitionMaxBytes: 1 });
  const [first] = completeBatches(records!);
  return first?.recordCount === 0
    ? nextRecordsEnd(t, topic, partition, first.lastOffset + 1)
    : first?.lastOffset;
}

async function readPartition(t: Context, topic: Topic, partition: number): Promise<PartitionContents> {
  const offsetAt = async (target: number, isolationLevel = 0): Promise<number> =>
    Number((await listOffset(t, topic, target, { partitionIndex: partition, isolationLevel })).offset);
  const [start, end] = [await offsetAt(-2), await offsetAt(-1)];
  const batches = await readBatches(t, topic, partition);
  const magics = [...new Set(batches.map(({ magic }) => magic))].sort((a, b) => a - b);
  const hash = createHash('sha256');
  for (const { bytes } of batches) hash.update(bytes);

  // These look-ups exercise the indexes of each segment.
  const [aborted, byOffset, byTime]: [string[][], (number | undefined)[], unknown[]] = [[], [], []];
  for (let fetchOffset = start; fetchOffset < end; fetchOffset += Math.ceil((end - start) / PROBES)) {
    byOffset.push(await nextRecordsEnd(t, topic, partition, fetchOffset));
    const committed = await fetch(t, topic, { partition, fetchOffset }, { isolationLevel: READ_COMMITTED });
    const lastOffset = completeBatches(committed.records!).at(-1)?.lastOffset ?? -1;
    // A broker may also name transactions that begin after the batches that it sends.
    const skipped = committed.abortedTransactions!.filter(({ firstOffset }) => firstOffset <= lastOffset);
    aborted.push([`to ${lastOffset}`, ...skipped.map((one) => `${one.producerId} from ${one.firstOffset}`)]);
    // Messages of magic 0 have no timestamps. Kafka 2.8 refuses the search because of a topic setting, which its
    // directory does not hold.
    if (!magics.includes(0)) {
      byTime.push(await listOffset(t, topic, T0 + 5 * fetchOffset, { partitionIndex: partition }));
    }
  }
  const recordCount = batches.reduce((sum, batch) => sum + batch.recordCount, 0);
  const lastStableOffset = await offsetAt(-1, READ_COMMITTED);
  return {
    start,
    end,
    sha256: hash.digest('hex'),
    magics,
    recordCount,
    lastStableOffset,
    aborted,
    byOffset,
    byTime,
  };
}

async function ownConfigs(t: Context, resourceName: string): Promise<string[]> {
  const resources = [{ resourceType: 2, resourceName, configurationKeys: null }];
  const { configs } = only((await t.call(DescribeConfigs, 4, { resources })).results);
  return configs
    .filter(({ configSource }) => configSource === 1)
    .map(({ name, value }) => `${name}=${value}`)
    .sort();
}

async function readGroup(t: Context, groupId: string): Promise<unknown> {
  const { errorCode, topics } = await t.call(OffsetFetch, 7, { groupId, topics: null });
  const offsets = topics.flatMap(({ name, partitions }) =>
    partitions.map((partition) => [`${name}-${partition.partitionIndex}`, partition] as const),
  );
  const { groups } = await t.call(DescribeGroups, 5, { groups: [groupId] });
  return { offsetsErrorCode: errorCode, offsets: Object.fromEntries(offsets), ...only(groups) };
}

export async function readBack(t: Context): Promise<Contents> {
  const contents: Contents = {};
  contents.clusterId = t.target.clusterId;
  const { topics } = await t.call(Metadata, 11, { topics: null });
  for (const { name, topicId, isInternal, partitions } of topics) {
    const topic = await t.awaitTopic(name!);
    const logs: TopicContents['logs'] = [];
    for (let index = 0; index < partitions.length; index++) {
      logs.push(isInternal ? 'internal' : await readPartition(t, topic, index));
    }
    contents[`topic ${name}`] = { topicId, configs: await ownConfigs(t, topic.name), logs };
  }
  for (const { groupId } of (await t.call(ListGroups, 0, {})).groups) {
    contents[`group ${groupId}`] = await readGroup(t, groupId);
  }
  return contents;
}

/** Formats the contents with a line for each topic and group, and with 64-bit numbers as strings. */
export function asJson(contents: Contents): string {
  const plain = (_: string, value: unknown): unknown => (typeof value === 'bigint' ? `${value}` : value);
  const lines = Object.entries(contents).map(([key, value]) => `"${key}": ${JSON.stringify(value, plain)}`);
  return `{\n${lines.sort().join(',\n')}\n}`;
}
