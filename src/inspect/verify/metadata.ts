/** Checks the metadata log and its snapshots, and reads the image from them. */
import { join } from 'node:path';
import { UserError } from '../../host/errors.ts';
import { withFile } from '../../host/files.ts';
import type { MetadataImage } from '../../metadata/image.ts';
import { METADATA_TOPIC_ID } from '../../metadata/records.ts';
import { readStoredMetadata } from '../../metadata/stored.ts';
import { ControlType } from '../../protocol/records/control.ts';
import { PARTITION_METADATA_FILE, QUORUM_STATE_FILE } from '../../storage/names.ts';
import { checkTopicId } from './agreement.ts';
import type { BatchFacts, Follower } from './batch-facts.ts';
import { walkBatches } from './batches.ts';
import type { Context } from './context.ts';
import { readSmallFile } from './files.ts';
import { checkLog } from './log.ts';
import { OffsetCheck } from './offsets.ts';
import type { LogDirectory } from './survey.ts';
import { RESTORE, clause } from './wording.ts';

/** Undefined if the metadata is damaged, which has then been reported. */
export function checkMetadata(
  context: Context,
  log: LogDirectory,
  wasClosedCleanly: boolean,
): MetadataImage | undefined {
  const { disk, report } = context;
  const { isDamaged } = checkLog(context, log, { wasClosedCleanly, checkpointed: [] });
  // Formatting writes none, and Kafka adds it to this log alone without complaint.
  if (log.others.includes(PARTITION_METADATA_FILE)) checkTopicId(context, log, METADATA_TOPIC_ID);
  checkQuorumState(context, join(log.path, QUORUM_STATE_FILE));
  const areSnapshotsSound = log.metadataSnapshots.map((path) => checkSnapshot(context, path));
  if (isDamaged || areSnapshotsSound.at(-1) === false) return undefined;
  try {
    return report.reading(log.path, () => readStoredMetadata(disk, log.path).image);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    // The message names the file, the position and the fix.
    report.fault(log.path, undefined, clause(error.message), '');
    return undefined;
  }
}

/** Whether the file is a header, records and a footer, numbered from 0. */
export function checkSnapshot(context: Context, path: string): boolean {
  const { disk, report } = context;
  const faultsBefore = report.faultCount;
  const ends: { first?: BatchFacts; last?: BatchFacts } = {};
  const keepEnds: Follower = {
    batch(batch) {
      ends.first ??= batch;
      ends.last = batch;
    },
    damage() {},
  };
  const offsets = new OffsetCheck(report, path, { baseOffset: 0, allowsGaps: false }, [keepEnds]);
  report.reading(path, () =>
    withFile(disk, path, 'read', (file) => {
      walkBatches(context, { path, kind: 'snapshot' }, file, offsets);
      offsets.finish();
      if (offsets.isDamaged) return;
      if (ends.first?.controlType !== ControlType.SNAPSHOT_HEADER)
        report.fault(path, 0, 'the snapshot does not start with its header', RESTORE);
      else if (ends.last?.controlType !== ControlType.SNAPSHOT_FOOTER)
        report.fault(path, file.size(), 'the snapshot ends without its footer', RESTORE);
    }),
  );
  return report.faultCount === faultsBefore;
}

function checkQuorumState(context: Context, path: string): void {
  const bytes = readSmallFile(context, path);
  if (!bytes || hasLeaderEpoch(bytes.toString())) return;
  const fix = 'Restore the file. On a single node, delete it: the next start makes it again.';
  context.report.fault(path, 0, 'it is not JSON with a leaderEpoch', fix);
}

function hasLeaderEpoch(json: string): boolean {
  try {
    return Number.isInteger((JSON.parse(json) as { leaderEpoch?: unknown } | null)?.leaderEpoch);
  } catch {
    return false;
  }
}
