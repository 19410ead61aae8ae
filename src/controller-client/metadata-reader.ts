import { invariant } from '../host/errors.ts';
import { METADATA_TOPIC_ID } from '../metadata/records.ts';
import type { Channel } from '../network/channel.ts';
import { FetchSnapshot } from '../protocol/messages/fetch-snapshot.ts';
import { Fetch } from '../protocol/messages/fetch.ts';
import { batchesIn, type RecordBatch } from '../protocol/records/batch.ts';
import { METADATA_TOPIC } from '../protocol/topic-name.ts';

export const FETCH_BYTES = 8 * 1024 * 1024;

/** A position in the metadata log: the offset of the next record, and the leader epoch of the record before it. */
export interface Position {
  readonly offset: number;
  readonly epoch: number;
}

export interface CommittedBatches {
  /** If the reader's next offset is below this one, another read will return more records. */
  readonly highWatermark: number;
  readonly batches: readonly RecordBatch[];
  /** If this is set, `batches` are a snapshot of the whole log before this position. */
  readonly snapshotEnd?: Position;
}

/** Reads committed records from a position on. With `mayWait` it may wait for new records. Calls may overlap. */
export type MetadataReader = (from: Position, mayWait: boolean) => Promise<CommittedBatches>;

const MAX_WAIT_MS = 60_000;

/** Reads from Ottla's embedded controller, which serves only committed records, and serves a snapshot in one piece. */
export function embeddedReader(channel: Channel): MetadataReader {
  return async ({ offset }, mayWait) => {
    const topics = [
      { topicId: METADATA_TOPIC_ID, partitions: [{ fetchOffset: offset, partitionMaxBytes: FETCH_BYTES }] },
    ];
    const maxWaitMs = mayWait ? MAX_WAIT_MS : 0;
    const { responses } = await channel.call(Fetch, { maxWaitMs, maxBytes: FETCH_BYTES, topics });
    const partition = responses[0]?.partitions[0];
    invariant(partition, 'the controller answers for the metadata log');
    const { records, snapshotId } = partition;
    const highWatermark = Number(partition.highWatermark);
    if (snapshotId.endOffset < 0n)
      return records?.length
        ? { highWatermark, batches: [...batchesIn(records)] }
        : { highWatermark: offset, batches: [] };

    const request = { topics: [{ name: METADATA_TOPIC, partitions: [{ snapshotId }] }] };
    const bytes = (await channel.call(FetchSnapshot, request)).topics[0]?.partitions[0]?.unalignedRecords;
    // A newer snapshot has replaced this one. The next fetch will name the newer one.
    if (!bytes?.length) return { highWatermark, batches: [] };
    const snapshotEnd = { offset: Number(snapshotId.endOffset), epoch: snapshotId.epoch };
    return { highWatermark, batches: [...batchesIn(bytes)], snapshotEnd };
  };
}
