/** What the error of a wait says when the wait times out. Each function yields the clauses of one wait's message. */
import { missingTopicClause } from '../admin/local/topics.ts';
import type { View } from '../cluster/view.ts';
import type { Topic } from '../metadata/image.ts';
import type { Faults } from './faults.ts';
import type { GroupProgress } from './group-progress.ts';
import type { OffsetBaseline } from './offset-baseline.ts';
import type { CauseSources } from './timeout-causes.ts';
import type { GroupWait } from './types.ts';
import { firstFew } from './waits.ts';

/** What the test kit knows about the broker and its clients. */
export interface Evidence extends CauseSources {
  readonly faults: Faults;
  readonly groupProgress: (groupId: string, view: View) => GroupProgress;
}

/** Yields the reasons why records that were written to the topic may not be visible. */
function* hiddenRecordReasons(topic: Topic, view: View, baseline: OffsetBaseline): Generator<string> {
  yield* firstFew(view.outages(topic).map(({ reason }) => reason));
  const partitions = view.leaderReplicas(topic);
  const underMinIsr = partitions.find(({ isUnderMinIsr }) => isUnderMinIsr);
  if (underMinIsr)
    yield `${topic.name}-${underMinIsr.index} has fewer in-sync replicas than min.insync.replicas, so its high watermark does not advance`;
  const withOpenTransaction = partitions.find(
    ({ lastStableOffset, highWatermark }) => lastStableOffset < highWatermark,
  );
  if (withOpenTransaction)
    yield `an open transaction holds back ${topic.name}-${withOpenTransaction.index} from offset ${withOpenTransaction.lastStableOffset}`;
  if (partitions.some(({ log }) => log.segments.all.some(({ aborted }) => aborted.length > 0)))
    yield 'it has aborted records, which do not count';
  if (partitions.some((partition) => baseline.startOffset(topic, partition) > partition.log.startOffset))
    yield 'clear() hid its earlier records';
}

function* groupCauses(view: View, { groupProgress }: Evidence): Generator<string> {
  for (const groupId of view.groupIds()) yield* groupProgress(groupId, view).likelyCauses();
}

/** Explains a timeout of `waitForRecords`. `progress` says how many of the topic's records have matched. */
export function* explainRecordsTimeout(
  topicName: string,
  progress: string,
  view: View,
  evidence: Evidence,
): Generator<string> {
  const topic = view.image.topic(topicName);
  yield topic ? progress : missingTopicClause(topicName, view);
  if (topic) yield* hiddenRecordReasons(topic, view, evidence.baseline);
  yield* firstFew(groupCauses(view, evidence));
  yield* evidence.faults.describeActive();
}

/** Explains a timeout of `waitForGroup`. */
export function* explainGroupTimeout(
  groupId: string,
  wait: GroupWait,
  view: View,
  evidence: Evidence,
): Generator<string> {
  const progress = evidence.groupProgress(groupId, view);
  yield* firstFew(progress.unmetConditions(wait));
  yield* progress.disconnectedMemberHints();
  yield* evidence.faults.describeActive();
}
