/**
 * Reads the metadata log as an observer of Kafka's quorum. The leader also serves records that are not committed, and
 * that the next leader may drop. None of those is kept: each read starts where the committed ones ended, so there is
 * never anything to take back, and a log that differs there is another log.
 */
import { UserError } from '../../host/errors.ts';
import type { Logger } from '../../host/logger.ts';
import { unreachable } from '../../network/channel.ts';
import type { Init } from '../../protocol/codec/schema.ts';
import { ErrorCode, errorNameOf } from '../../protocol/errors.ts';
import { FetchSnapshot } from '../../protocol/messages/fetch-snapshot.ts';
import { Fetch, type PartitionData, type SnapshotId } from '../../protocol/messages/fetch.ts';
import { batchesIn, type RecordBatch } from '../../protocol/records/batch.ts';
import { METADATA_TOPIC } from '../../protocol/topic-name.ts';
import type { Uuid } from '../../protocol/uuid.ts';
import { type Committed, FETCH_BYTES, type MetadataReader, type Position } from '../metadata-reader.ts';
import { type ActiveController, metadataFetch, type Term } from './active-controller.ts';

/** As Kafka's own. Controllers before 4.1 tell of a commit only when a fetch runs out. */
export const FETCH_MAX_WAIT_MS = 500;
const SNAPSHOT_PIECE_BYTES = 1024 * 1024;

export interface Observer {
  readonly clusterId: string;
  readonly nodeId: number;
  readonly directoryId: Uuid | undefined;
  readonly logger: Logger;
}

interface Asking {
  readonly from: Position;
  readonly maxWaitMs: number;
  /** The leader answers at once if its own is higher. */
  readonly highWatermark: number;
  /** Whether the quorum's tools should show this as the broker's progress. The leader expects that never to go back. */
  readonly isProgress: boolean;
}

function check({ nodeId }: Term, errorCode: number): void {
  if (errorCode) throw unreachable(`Controller ${nodeId} answers ${errorNameOf(errorCode)}.`);
}

function intactBatches(bytes: Buffer | null, { nodeId }: Term): RecordBatch[] {
  const batches = bytes ? [...batchesIn(bytes)] : [];
  if (batches.every((batch) => batch.isIntact())) return batches;
  throw unreachable(`Controller ${nodeId} sends metadata that fails its CRC.`);
}

async function fetch(term: Term, observer: Observer, asking: Asking): Promise<PartitionData> {
  const { from, maxWaitMs, highWatermark, isProgress } = asking;
  const partition = {
    currentLeaderEpoch: term.epoch,
    fetchOffset: from.offset,
    lastFetchedEpoch: from.epoch,
    replicaDirectoryId: observer.directoryId,
    highWatermark,
  };
  const replicaId = isProgress ? observer.nodeId : -1;
  const { errorCode, responses } = await term.brisk.call(Fetch, {
    ...metadataFetch(partition, FETCH_BYTES),
    clusterId: observer.clusterId,
    replicaId,
    replicaState: { replicaId },
    maxWaitMs,
  });
  if (errorCode === ErrorCode.INCONSISTENT_CLUSTER_ID) throw otherCluster('has another cluster id');
  const answer = responses[0]?.partitions[0];
  check(term, errorCode || (answer?.errorCode ?? ErrorCode.UNKNOWN_SERVER_ERROR));
  return answer as PartitionData;
}

function otherCluster(how: string): UserError {
  return new UserError(
    'OTTLA_REFUSED_BY_CLUSTER',
    `The active controller ${how} than before, as after a new format; restore its directory, or start this broker again.`,
  );
}

/** Undefined if a later snapshot has replaced it. */
async function download(
  term: Term,
  { clusterId }: Observer,
  snapshotId: Init<SnapshotId>,
): Promise<Buffer | undefined> {
  const pieces: Buffer[] = [];
  for (let position = 0; ;) {
    const partitions = [{ currentLeaderEpoch: term.epoch, snapshotId, position }];
    const { errorCode, topics } = await term.brisk.call(FetchSnapshot, {
      clusterId,
      maxBytes: SNAPSHOT_PIECE_BYTES,
      topics: [{ name: METADATA_TOPIC, partitions }],
    });
    const answer = topics[0]?.partitions[0];
    if (answer?.errorCode === ErrorCode.SNAPSHOT_NOT_FOUND) return undefined;
    check(term, errorCode || (answer?.errorCode ?? 0));
    if (!answer?.unalignedRecords?.length)
      throw unreachable(`Controller ${term.nodeId} cuts a snapshot short.`);
    pieces.push(answer.unalignedRecords);
    position += answer.unalignedRecords.length;
    if (position >= answer.size) return Buffer.concat(pieces);
  }
}

async function read(term: Term, observer: Observer, from: Position, mayWait: boolean): Promise<Committed> {
  const asking = {
    from,
    maxWaitMs: mayWait ? FETCH_MAX_WAIT_MS : 0,
    highWatermark: from.offset,
    isProgress: mayWait,
  };
  const answer = await fetch(term, observer, asking);
  const { snapshotId, divergingEpoch } = answer;
  // A new leader knows none until it has committed a record of its own, and a caller who catches up must wait for that.
  const known = Number(answer.highWatermark);
  const highWatermark = known < 0 ? Infinity : known;
  if (snapshotId.endOffset >= 0n) {
    const bytes = await download(term, observer, snapshotId);
    if (!bytes) return { highWatermark: Infinity, batches: [] };
    const snapshotEnd = { offset: Number(snapshotId.endOffset), epoch: snapshotId.epoch };
    observer.logger.info(
      { offset: snapshotEnd.offset, bytes: bytes.length },
      'Fetched a snapshot of the metadata',
    );
    return { highWatermark, batches: intactBatches(bytes, term), snapshotEnd };
  }
  if (divergingEpoch.endOffset >= 0n)
    throw otherCluster(`has another metadata log below offset ${from.offset}`);

  const fetched = intactBatches(answer.records, term);
  const batches = fetched.filter(({ lastOffset }) => lastOffset < known);
  const last = fetched.at(-1);
  if (last && batches.length === 0 && (mayWait || known < 0)) {
    // Asking again from the same place would be answered at once. This only waits for the commit.
    const tail = { offset: last.lastOffset + 1, epoch: last.leaderEpoch };
    await fetch(term, observer, {
      from: tail,
      maxWaitMs: FETCH_MAX_WAIT_MS,
      highWatermark: known,
      isProgress: false,
    });
  }
  return { highWatermark, batches };
}

export function observerReader(active: ActiveController, observer: Observer): MetadataReader {
  return (from, mayWait) => active.during((term) => read(term, observer, from, mayWait));
}
