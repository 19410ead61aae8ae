import { invariant } from '../host/errors.ts';
import { METADATA_TOPIC_ID } from '../metadata/records.ts';
import type { Channel } from '../network/channel.ts';
import { FetchSnapshot } from '../protocol/messages/fetch-snapshot.ts';
import { Fetch } from '../protocol/messages/fetch.ts';
import { batchesIn, type RecordBatch } from '../protocol/records/batch.ts';
import { METADATA_TOPIC } from '../protocol/topic-name.ts';

export const FETCH_BYTES = 8 * 1024 * 1024;

/** A place in the metadata log: the next offset, and the epoch of the record before it. */
export interface Position {
  readonly offset: number;
  readonly epoch: number;
}

export interface Committed {
  /** Reading on from below this offset will give more. */
  readonly highWatermark: number;
  readonly batches: readonly RecordBatch[];
  /** If it is given, the batches are a snapshot of all before it. */
  readonly snapshotEnd?: Position;
}

/** Gives what has been committed from a position on. It may wait for that if `mayWait`, and calls may overlap. */
export type MetadataReader = (from: Position, mayWait: boolean) => Promise<Committed>;

const POLL_MS = 60_000;

/** From Ottla's own controller, which serves only what is committed, and a snapshot in one piece. */
export function embeddedReader(channel: Channel): MetadataReader {
  return async ({ offset }, mayWait) => {
    const topics = [
      { topicId: METADATA_TOPIC_ID, partitions: [{ fetchOffset: offset, partitionMaxBytes: FETCH_BYTES }] },
    ];
    const maxWaitMs = mayWait ? POLL_MS : 0;
    const { responses } = await channel.call(Fetch, { maxWaitMs, maxBytes: FETCH_BYTES, topics });
    const answer = responses[0]?.partitions[0];
    invariant(answer, 'the controller answers for the metadata log');
    const { records, snapshotId } = answer;
    const highWatermark = Number(answer.highWatermark);
    if (snapshotId.endOffset < 0n)
      return records?.length
        ? { highWatermark, batches: [...batchesIn(records)] }
        : { highWatermark: offset, batches: [] };

    const request = { topics: [{ name: METADATA_TOPIC, partitions: [{ snapshotId }] }] };
    const bytes = (await channel.call(FetchSnapshot, request)).topics[0]?.partitions[0]?.unalignedRecords;
    // A later snapshot has replaced this one, and the next fetch names that.
    if (!bytes?.length) return { highWatermark, batches: [] };
    const snapshotEnd = { offset: Number(snapshotId.endOffset), epoch: snapshotId.epoch };
    return { highWatermark, batches: [...batchesIn(bytes)], snapshotEnd };
  };
}
