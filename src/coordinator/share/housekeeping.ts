/**
 * Keeps `__share_group_state` small. The topic is neither compacted nor expired, so the coordinator prunes it: it raises
 * the log start offset to the oldest snapshot that a load still needs. An idle share-partition would hold that offset
 * back for ever, so its snapshot is written again from time to time. Kafka calls this a cold snapshot.
 */
import type { MetadataImage } from '../../metadata/image.ts';
import { KafkaError } from '../../protocol/errors.ts';
import type { Runner } from '../runtime/runner.ts';
import { runOn } from '../runtime/runtime.ts';
import type { ShareRecord } from './records.ts';
import type { ShareStates } from './states.ts';

export type ShareRunner = Runner<ShareRecord, ShareStates>;

/** Each record gets a batch of its own, because a snapshot can be large. The next round repeats a write that fails. */
async function writeEach(runner: ShareRunner, records: readonly ShareRecord[]): Promise<void> {
  const ignore = (): undefined => undefined;
  await Promise.all(
    records.map(async (record) => runOn(runner, () => ({ records: [record], reply: undefined }), ignore)),
  );
}

function firstNeededOffset({ machine, partition }: ShareRunner): number {
  return machine.all().reduce((min, state) => Math.min(min, state.snapshotOffset), partition.log.endOffset);
}

export async function deleteStateOfDeletedTopics(runner: ShareRunner, image: MetadataImage): Promise<void> {
  const lost = runner.machine.all().filter(({ key }) => !image.topicById(key.topicId));
  await writeEach(
    runner,
    lost.map(({ key }) => ({ kind: 'snapshot', key, value: null })),
  );
}

/** Writes the snapshots again that are at least `minAgeMs` old, unless the log already ends in nothing but snapshots. */
export async function snapshotColdStates(
  runner: ShareRunner,
  nowMs: number,
  minAgeMs: number,
): Promise<void> {
  const states = runner.machine.all();
  if (runner.partition.log.endOffset - firstNeededOffset(runner) <= states.length) return;
  const writeTimestamp = BigInt(nowMs);
  // A timestamp in the future, which a clock that was set back leaves behind, must not stop the pruning.
  const cold = states.filter(({ value }) => Math.abs(nowMs - Number(value.writeTimestamp)) >= minAgeMs);
  await writeEach(
    runner,
    cold.map(({ key, value }) => ({
      kind: 'snapshot',
      key,
      value: { ...value, snapshotEpoch: value.snapshotEpoch + 1, writeTimestamp },
    })),
  );
}

/** Raises the log start offset. The segments below it are deleted at the next retention check. */
export async function prune(runner: ShareRunner): Promise<void> {
  const { partition } = runner;
  const { leaderEpoch, log } = partition;
  const { endOffset } = log;
  // The reply comes once the snapshots that replace the pruned records are committed.
  const offset = await runOn(
    runner,
    () => ({ reply: firstNeededOffset(runner) }),
    () => 0,
  );
  if (offset <= log.startOffset || !partition.isLeader) return;
  // Those snapshots must also be on the disk. Otherwise a power cut could take both them and the pruned records.
  await log.flush();
  if (log.recoveryPoint < endOffset || !partition.isLeader || partition.leaderEpoch !== leaderEpoch) return;
  try {
    partition.maybeIncrementLogStartOffset(offset);
  } catch (error) {
    // The log has reported the failure of its disk, and the next round tries again.
    if (!(error instanceof KafkaError)) throw error;
  }
}
