/**
 * Serves the metadata log to brokers, with Fetch and FetchSnapshot (KIP-630). If a broker's fetch offset is
 * below the log start offset, the response names the latest snapshot, and the broker fetches that first.
 */
import type { Clock } from '../host/clock.ts';
import type { RequestHandler } from '../network/dispatch.ts';
import { ErrorCode } from '../protocol/errors.ts';
import {
  FetchSnapshot,
  type FetchSnapshotRequest,
  type FetchSnapshotResponse,
} from '../protocol/messages/fetch-snapshot.ts';
import { Fetch, type FetchRequest, type FetchResponse } from '../protocol/messages/fetch.ts';
import type { Partition } from '../replica/partition.ts';
import { waitForPartitionChange } from '../replica/delayed-operations.ts';
import type { MetadataObservers } from './metadata-observers.ts';
import type { SnapshotGenerator } from './snapshot-generator.ts';

export interface MetadataFetchContext {
  readonly partition: Partition;
  readonly snapshots: SnapshotGenerator;
  readonly clock: Clock;
  readonly observers: MetadataObservers;
}

export const fetchMetadata: RequestHandler<MetadataFetchContext, FetchRequest, FetchResponse> = {
  api: Fetch,
  async handle({ topics, maxWaitMs, maxBytes }, { node: { partition, snapshots, clock, observers }, peer }) {
    const offset = Number(topics[0]?.partitions[0]?.fetchOffset);
    observers.recordFetch(peer, offset, partition.highWatermark);
    if (offset >= partition.highWatermark && maxWaitMs > 0)
      await waitForPartitionChange([partition], maxWaitMs, clock, peer);
    const { log, highWatermark } = partition;
    if (offset < log.startOffset)
      return { responses: [{ partitions: [{ highWatermark, snapshotId: snapshots.latest }] }] };
    const limits = { maxOffset: highWatermark, maxBytes, minOneBatch: true };
    const read = peer.isClosed ? undefined : log.read(offset, limits);
    return { responses: [{ partitions: [{ highWatermark, records: read ? [read.range] : [] }] }] };
  },
};

export const fetchSnapshot: RequestHandler<
  MetadataFetchContext,
  FetchSnapshotRequest,
  FetchSnapshotResponse
> = {
  api: FetchSnapshot,
  handle({ topics }, { node: { snapshots } }) {
    const snapshotId = topics[0]?.partitions[0]?.snapshotId;
    const bytes = snapshotId && snapshots.read({ ...snapshotId, endOffset: Number(snapshotId.endOffset) });
    const errorCode = bytes ? ErrorCode.NONE : ErrorCode.SNAPSHOT_NOT_FOUND;
    return {
      topics: [{ partitions: [{ errorCode, snapshotId, size: bytes?.length, unalignedRecords: bytes }] }],
    };
  },
};
