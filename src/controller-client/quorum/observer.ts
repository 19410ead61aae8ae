/**
 * Reads the metadata log as an observer of Kafka's KRaft quorum (KIP-595), that is, as a replica that does not vote.
 *
 * The leader also serves records that are not committed yet, and that the next leader may drop. This reader discards
 * them, and starts each read at the end of the committed records. So it never has to truncate. If the leader still
 * reports a diverging epoch, it has a different metadata log, for example because the controllers were formatted again.
 */
import { UserError } from '../../host/errors.ts';
import type { Logger } from '../../host/logger.ts';
import { unreachableError } from '../../network/channel.ts';
import type { Init } from '../../protocol/codec/schema.ts';
import { ErrorCode, errorNameOf } from '../../protocol/errors.ts';
import { FetchSnapshot } from '../../protocol/messages/fetch-snapshot.ts';
import { Fetch, type PartitionData, type SnapshotId } from '../../protocol/messages/fetch.ts';
import { batchesIn, type RecordBatch } from '../../protocol/records/batch.ts';
import { METADATA_TOPIC } from '../../protocol/topic-name.ts';
import type { Uuid } from '../../protocol/uuid.ts';
import {
  type CommittedBatches,
  FETCH_BYTES,
  type MetadataReader,
  type Position,
} from '../metadata-reader.ts';
import { type ActiveController, metadataFetch, type Term } from './active-controller.ts';

/**
 * The same wait as in Kafka's own Raft client. Controllers before Kafka 4.1 report a new high watermark only when this
 * wait ends.
 */
export const FETCH_MAX_WAIT_MS = 500;
const SNAPSHOT_CHUNK_BYTES = 1024 * 1024;

export interface Observer {
  readonly clusterId: string;
  readonly nodeId: number;
  readonly directoryId: Uuid | undefined;
  readonly logger: Logger;
}

interface FetchOptions {
  readonly from: Position;
  readonly maxWaitMs: number;
  /** The high watermark that this broker knows. The leader answers at once if its own is higher. */
  readonly highWatermark: number;
  /**
   * Whether the leader should record the fetch offset as this broker's progress, which DescribeQuorum shows. The leader
   * expects that offset never to go back.
   */
  readonly reportsProgress: boolean;
}

function throwOnError({ nodeId }: Term, errorCode: number): void {
  if (errorCode) throw unreachableError(`Controller ${nodeId} answers ${errorNameOf(errorCode)}.`);
}

function intactBatches(bytes: Buffer | null, { nodeId }: Term): RecordBatch[] {
  const batches = bytes ? [...batchesIn(bytes)] : [];
  if (batches.every((batch) => batch.isIntact())) return batches;
  throw unreachableError(`Controller ${nodeId} sends metadata that fails its CRC.`);
}

async function fetch(term: Term, observer: Observer, options: FetchOptions): Promise<PartitionData> {
  const { from, maxWaitMs, highWatermark, reportsProgress } = options;
  const partition = {
    currentLeaderEpoch: term.epoch,
    fetchOffset: from.offset,
    lastFetchedEpoch: from.epoch,
    replicaDirectoryId: observer.directoryId,
    highWatermark,
  };
  const replicaId = reportsProgress ? observer.nodeId : -1;
  const { errorCode, responses } = await term.shortTimeout.call(Fetch, {
    ...metadataFetch(partition, FETCH_BYTES),
    clusterId: observer.clusterId,
    replicaId,
    replicaState: { replicaId },
    maxWaitMs,
  });
  if (errorCode === ErrorCode.INCONSISTENT_CLUSTER_ID) throw otherClusterError('has another cluster id');
  const partitionData = responses[0]?.partitions[0];
  throwOnError(term, errorCode || (partitionData?.errorCode ?? ErrorCode.UNKNOWN_SERVER_ERROR));
  return partitionData as PartitionData;
}

function otherClusterError(how: string): UserError {
  return new UserError(
    'OTTLA_REFUSED_BY_CLUSTER',
    `The active controller ${how} than before, as after a new format; restore its directory, or start this broker again.`,
  );
}

/** Downloads a snapshot in chunks (KIP-630). Returns undefined if a newer snapshot has replaced it. */
async function fetchSnapshot(
  term: Term,
  { clusterId }: Observer,
  snapshotId: Init<SnapshotId>,
): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  for (let position = 0; ;) {
    const partitions = [{ currentLeaderEpoch: term.epoch, snapshotId, position }];
    const { errorCode, topics } = await term.shortTimeout.call(FetchSnapshot, {
      clusterId,
      maxBytes: SNAPSHOT_CHUNK_BYTES,
      topics: [{ name: METADATA_TOPIC, partitions }],
    });
    const partitionData = topics[0]?.partitions[0];
    if (partitionData?.errorCode === ErrorCode.SNAPSHOT_NOT_FOUND) return undefined;
    throwOnError(term, errorCode || (partitionData?.errorCode ?? 0));
    if (!partitionData?.unalignedRecords?.length)
      throw unreachableError(`Controller ${term.nodeId} cuts a snapshot short.`);
    chunks.push(partitionData.unalignedRecords);
    position += partitionData.unalignedRecords.length;
    if (position >= partitionData.size) return Buffer.concat(chunks);
  }
}

async function readSnapshot(
  term: Term,
  observer: Observer,
  snapshotId: SnapshotId,
): Promise<CommittedBatches | undefined> {
  const bytes = await fetchSnapshot(term, observer, snapshotId);
  if (!bytes) return undefined;
  const snapshotEnd = { offset: Number(snapshotId.endOffset), epoch: snapshotId.epoch };
  observer.logger.info(
    { offset: snapshotEnd.offset, bytes: bytes.length },
    'Fetched a snapshot of the metadata',
  );
  return { highWatermark: snapshotEnd.offset, batches: intactBatches(bytes, term), snapshotEnd };
}

async function read(
  term: Term,
  observer: Observer,
  from: Position,
  mayWait: boolean,
): Promise<CommittedBatches> {
  const options = {
    from,
    maxWaitMs: mayWait ? FETCH_MAX_WAIT_MS : 0,
    highWatermark: from.offset,
    reportsProgress: mayWait,
  };
  const partitionData = await fetch(term, observer, options);
  const { snapshotId, divergingEpoch } = partitionData;
  // A new leader has no high watermark until it has committed a record in its own epoch. Until then this reports
  // Infinity, so that the caller does not think that it has caught up.
  const leaderHighWatermark = Number(partitionData.highWatermark);
  const highWatermark = leaderHighWatermark < 0 ? Infinity : leaderHighWatermark;
  if (snapshotId.endOffset >= 0n) {
    const snapshot = await readSnapshot(term, observer, snapshotId);
    return snapshot ? { ...snapshot, highWatermark } : { highWatermark: Infinity, batches: [] };
  }
  if (divergingEpoch.endOffset >= 0n)
    throw otherClusterError(`has another metadata log below offset ${from.offset}`);

  const fetched = intactBatches(partitionData.records, term);
  const batches = fetched.filter(({ lastOffset }) => lastOffset < leaderHighWatermark);
  const last = fetched.at(-1);
  if (last && batches.length === 0 && (mayWait || leaderHighWatermark < 0)) {
    // Only uncommitted records came back, and fetching them again would return at once. This fetch from their end only
    // waits for the commit, and its response is not used.
    const tail = { offset: last.lastOffset + 1, epoch: last.leaderEpoch };
    await fetch(term, observer, {
      from: tail,
      maxWaitMs: FETCH_MAX_WAIT_MS,
      highWatermark: leaderHighWatermark,
      reportsProgress: false,
    });
  }
  return { highWatermark, batches };
}

/** A fetch that neither waits nor counts as progress. */
const probe = (term: Term, observer: Observer, from: Position): Promise<PartitionData> =>
  fetch(term, observer, { from, maxWaitMs: 0, highWatermark: -1, reportsProgress: false });

/** The active controller's metadata log. Each call rejects with NETWORK_EXCEPTION if there is no such controller. */
export interface QuorumLog {
  readonly read: MetadataReader;
  /**
   * Says whether a log that ends at this position holds only committed records of the controller's log. It is `outdated`
   * if the controller has replaced that part of its log with a snapshot.
   */
  check(end: Position): Promise<'committed' | 'outdated' | 'different'>;
  /** Returns the controller's latest snapshot, if that ends after the offset. */
  snapshotAfter(offset: number): Promise<CommittedBatches | undefined>;
}

export function observeQuorum(active: ActiveController, observer: Observer): QuorumLog {
  return {
    read: (from, mayWait) => active.withTerm((term) => read(term, observer, from, mayWait)),
    async check(end) {
      const { snapshotId, divergingEpoch, highWatermark } = await active.withTerm((term) =>
        probe(term, observer, end),
      );
      if (snapshotId.endOffset >= 0n) return snapshotId.endOffset > end.offset ? 'outdated' : 'different';
      if (divergingEpoch.endOffset >= 0n) return 'different';
      if (highWatermark >= end.offset) return 'committed';
      throw unreachableError(
        'The active controller has not yet committed all the metadata that this broker has.',
      );
    },
    snapshotAfter: (offset) =>
      active.withTerm(async (term) => {
        // A controller that has a snapshot answers a fetch from offset 0 with it.
        const { snapshotId } = await probe(term, observer, { offset: 0, epoch: 0 });
        return snapshotId.endOffset > offset ? readSnapshot(term, observer, snapshotId) : undefined;
      }),
  };
}
