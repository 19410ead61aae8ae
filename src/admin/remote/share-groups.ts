/** Reads the start offsets and the lag of share groups (KIP-932) over the wire, and resets them. */
import type { ClusterClient } from '../../client/cluster-client.ts';
import { onlyEntry, throwIfError } from '../../client/errors.ts';
import { quote } from '../../host/wording.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import { AlterShareGroupOffsets } from '../../protocol/messages/alter-share-group-offsets.ts';
import { DescribeShareGroupOffsets } from '../../protocol/messages/describe-share-group-offsets.ts';
import { compareNames } from '../names.ts';
import { type OffsetChange, toStartOffsets } from '../position.ts';
import { type RecordCount, sumCounts } from './counts.ts';
import { groupHasMembersError } from './groups.ts';
import { EARLIEST_TIMESTAMP, LATEST_TIMESTAMP, listOffsets } from './offsets.ts';
import { groupBy } from '../group-by.ts';
import { type Place } from './partitions.ts';

export interface ShareOffset extends Place {
  /** The stored start offset, which may trail by one acknowledgement. It is null until the group has stored one. */
  readonly startOffset: number | null;
  /** The offsets up to the high watermark that are neither accepted nor archived (KIP-1226), or null if not known. */
  readonly lag: number | null;
}

/** Returns the broker's figures for each partition that the group has state for, sorted by partition. */
export function fetchShareOffsets(cluster: ClusterClient, groupId: string): Promise<ShareOffset[]> {
  const action = `read the offsets of group ${quote(groupId)}`;
  const known = (value: bigint): number | null => (value < 0 ? null : Number(value));
  return cluster.withRetries(async () => {
    const request = { groups: [{ groupId, topics: null }] };
    const response = await (await cluster.coordinator(groupId)).call(DescribeShareGroupOffsets, request);
    const found = onlyEntry(response.groups);
    throwIfError(action, found);
    // A partition with an error, such as one without a leader, has neither figure.
    return found.topics
      .flatMap(({ topicName: topic, partitions }) =>
        partitions.map(({ partitionIndex: partition, startOffset, lag, errorCode }) => ({
          topic,
          partition,
          startOffset: errorCode ? null : known(startOffset),
          lag: errorCode ? null : known(lag),
        })),
      )
      .sort((a, b) => compareNames(a.topic, b.topic) || a.partition - b.partition);
  });
}

export interface ShareLag extends ShareOffset {
  /** The high watermark, or null if the partition has no leader. */
  readonly end: number | null;
  /** The offset from which the group may have records left, and whether `lag` is known to be the offsets left from there. */
  readonly from: number;
  readonly isLagKnown: boolean;
}

function withBounds(row: ShareOffset, logStart: number | undefined, end: number | undefined): ShareLag {
  if (logStart === undefined || end === undefined) return { ...row, end: null, from: 0, isLagKnown: false };
  const from = Math.max(row.startOffset ?? 0, logStart);
  const isLagKnown = row.lag !== null && from === row.startOffset;
  if (row.startOffset === null) return { ...row, end, from, isLagKnown };
  // The broker's lag includes records that have been deleted. Before DescribeShareGroupOffsets v1 it gives none.
  const lag = Math.max(0, Math.min(row.lag ?? end, end - from));
  return { ...row, startOffset: from, lag, end, from, isLagKnown };
}

export async function listShareLags(cluster: ClusterClient, groupId: string): Promise<ShareLag[]> {
  const byTopic = groupBy(await fetchShareOffsets(cluster, groupId), ({ topic }) => topic);
  await cluster.withRetries(() => cluster.metadata([...byTopic.keys()]));
  const lags: ShareLag[] = [];
  for (const [topic, rows] of byTopic) {
    const partitions = rows.map((row) => row.partition).filter((index) => cluster.knownLeader(topic, index));
    const starts = await listOffsets(cluster, { topic, partitions }, EARLIEST_TIMESTAMP);
    const ends = await listOffsets(cluster, { topic, partitions }, LATEST_TIMESTAMP);
    for (const row of rows) lags.push(withBounds(row, starts.get(row.partition), ends.get(row.partition)));
  }
  return lags;
}

/**
 * Returns the records that a share group has left. No request tells which of the offsets are finished with. So the lag
 * is exact if every offset from the start offset on holds a readable record, and is otherwise an upper bound.
 * `counts` has the readable records from `from` on, for each row.
 */
export function countUnfinished(rows: readonly ShareLag[], counts: readonly RecordCount[]): RecordCount {
  return sumCounts(
    rows.map(({ lag, from, end, isLagKnown }, index) => {
      if (end === null) return { records: null, exact: false };
      const [records, readable] = [lag ?? end - from, counts[index]!];
      return {
        records,
        exact: records === 0 || (isLagKnown && readable.exact && readable.records === end - from),
      };
    }),
  );
}

/** The group also forgets its delivery counts, and which records it has accepted. */
export function alterStartOffsets(
  cluster: ClusterClient,
  groupId: string,
  changes: readonly OffsetChange[],
): Promise<void> {
  return cluster.withRetries(async () => {
    const request = { groupId, topics: toStartOffsets(changes) };
    const response = await (await cluster.coordinator(groupId)).call(AlterShareGroupOffsets, request);
    if (response.errorCode === ErrorCode.NON_EMPTY_GROUP) throw groupHasMembersError(groupId, 'reset');
    for (const result of [response, ...response.responses.flatMap(({ partitions }) => partitions)])
      throwIfError(`reset group ${quote(groupId)}`, result);
  });
}
