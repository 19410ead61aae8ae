/** Checks the metadata log and its snapshots, and loads the MetadataImage from them. */
import { join } from 'node:path';
import { UserError } from '../../host/errors.ts';
import { withFile } from '../../host/files.ts';
import type { MetadataImage } from '../../metadata/image.ts';
import { METADATA_TOPIC_ID } from '../../metadata/records.ts';
import { readStoredMetadata } from '../../metadata/stored.ts';
import { ControlType } from '../../protocol/records/control.ts';
import { PARTITION_METADATA_FILE, QUORUM_STATE_FILE } from '../../storage/names.ts';
import { checkTopicId } from './topic-id.ts';
import type { BatchSummary, BatchVisitor } from './batch-summary.ts';
import { walkBatches } from './batches.ts';
import type { VerifyContext } from './context.ts';
import { readSmallFile } from './files.ts';
import { checkLog } from './log.ts';
import { OffsetCheck } from './offsets.ts';
import type { PartitionDirectory } from './data-directory.ts';
import { RESTORE_FILE, asClause } from './wording.ts';

/** Returns the metadata image. Returns undefined if the metadata is damaged, which is reported as a fault. */
export function checkMetadata(
  context: VerifyContext,
  log: PartitionDirectory,
  wasClosedCleanly: boolean,
): MetadataImage | undefined {
  const { disk, report } = context;
  const { isDamaged } = checkLog(context, log, { wasClosedCleanly, checkpointed: [] });
  // The metadata log may have no `partition.metadata` file. Formatting a data directory does not write that file, and
  // Kafka adds it to this log without a warning.
  if (log.otherFiles.includes(PARTITION_METADATA_FILE)) checkTopicId(context, log, METADATA_TOPIC_ID);
  checkQuorumState(context, join(log.path, QUORUM_STATE_FILE));
  const areSnapshotsValid = log.metadataSnapshots.map((path) => checkSnapshot(context, path));
  if (isDamaged || areSnapshotsValid.at(-1) === false) return undefined;
  try {
    return report.tryRead(log.path, () => readStoredMetadata(disk, log.path).image);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    // The error's message already names the file, the position and the advice.
    report.fault(log.path, undefined, asClause(error.message), '');
    return undefined;
  }
}

/**
 * Checks that a metadata snapshot has a header, records and a footer, with offsets that start at 0 and have
 * no gaps. Returns whether no fault was found.
 */
export function checkSnapshot(context: VerifyContext, path: string): boolean {
  const { disk, report } = context;
  const faultsBefore = report.faultCount;
  const edges: { first?: BatchSummary; last?: BatchSummary } = {};
  const recordEdges: BatchVisitor = {
    onBatch(batch) {
      edges.first ??= batch;
      edges.last = batch;
    },
    onDamage() {},
  };
  const offsets = new OffsetCheck(report, path, { baseOffset: 0, allowsGaps: false }, [recordEdges]);
  report.tryRead(path, () =>
    withFile(disk, path, 'read', (file) => {
      walkBatches(context, { path, kind: 'snapshot' }, file, offsets);
      offsets.finish();
      if (offsets.isDamaged) return;
      if (edges.first?.controlType !== ControlType.SNAPSHOT_HEADER)
        report.fault(path, 0, 'the snapshot does not start with its header', RESTORE_FILE);
      else if (edges.last?.controlType !== ControlType.SNAPSHOT_FOOTER)
        report.fault(path, file.size(), 'the snapshot ends without its footer', RESTORE_FILE);
    }),
  );
  return report.faultCount === faultsBefore;
}

function checkQuorumState(context: VerifyContext, path: string): void {
  const bytes = readSmallFile(context, path);
  if (!bytes || hasLeaderEpoch(bytes.toString())) return;
  const fix = 'Restore the file. On a single node, delete it: the next start creates it again.';
  context.report.fault(path, 0, 'the file is not JSON with a leaderEpoch', fix);
}

function hasLeaderEpoch(json: string): boolean {
  try {
    return Number.isInteger((JSON.parse(json) as { leaderEpoch?: unknown } | null)?.leaderEpoch);
  } catch {
    return false;
  }
}
