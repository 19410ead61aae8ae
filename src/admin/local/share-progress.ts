/**
 * Reads how far a share group (KIP-932) has got in a partition. While members fetch it, the partition's leader has the
 * current state, with the locks. At other times only the share coordinator has it.
 */
import type { Outage, View } from '../../cluster/view.ts';
import type { ShareGroup } from '../../coordinator/group/share/group.ts';
import { coordinatorPartitionFor } from '../../coordinator/runtime/partition-for.ts';
import { type SharePartitionKey, shareKeyText } from '../../coordinator/share/key.ts';
import type { ShareState } from '../../coordinator/share/states.ts';
import type { Topic } from '../../metadata/image.ts';
import { KafkaError } from '../../protocol/errors.ts';
import { SHARE_STATE_TOPIC } from '../../protocol/topic-name.ts';
import type { Partition } from '../../replica/partition.ts';
import type { SharePartitionLeader } from '../../share/leader.ts';
import { resetOffset, type ShareSettings, shareSettings } from '../../share/settings.ts';
import { type InFlightRange, STATE_NAMES, viewOf } from '../../share/view.ts';
import { compareNames } from '../names.ts';
import type { OffsetSpan } from './log-chunks.ts';

export interface SharePartitionProgress {
  readonly topic: Topic;
  readonly partition: Partition;
  readonly settings: ShareSettings;
  /** Every record below this offset is finished with. It is null until a member has fetched the partition. */
  readonly startOffset: number | null;
  /** This is the start offset, or else the one that the group would get if a member fetched now. */
  readonly resumeOffset: number;
  /** Whether the start offset is stored. Until the first record leaves its lock, `share.auto.offset.reset` decides it. */
  readonly isStored: boolean;
  /** The delivered records from the start offset on, in order. */
  readonly inFlight: readonly InFlightRange[];
  /** The offsets up to the high watermark that are neither accepted nor archived, in order. */
  readonly unfinished: readonly OffsetSpan[];
  /** This is undefined while no member has a share session with the partition's leader. */
  readonly leader: SharePartitionLeader | undefined;
}

const isFinished = ({ state }: InFlightRange): boolean => state === 'acknowledged' || state === 'archived';

export const readShareSettings = (groupId: string, view: View): ShareSettings =>
  shareSettings(view.nodes[0] ?? view.forwardingNode, groupId);

/** Returns the existing topics that a share group subscribes to or has state for, by name. */
export function shareTopics(groupId: string, view: View): Topic[] {
  const group = view.stateMachineFor(groupId)?.get(groupId) as ShareGroup | undefined;
  if (group?.type !== 'share') return [];
  const topics = [
    ...Array.from(group.subscribedTopics(), (name) => view.image.topic(name)),
    ...Array.from(group.stored.statePartitions.initialized.keys(), (id) => view.image.topicById(id)),
  ];
  return [...new Set(topics)].filter((each) => !!each).sort((a, b) => compareNames(a.name, b.name));
}

function readStored(key: SharePartitionKey, view: View): ShareState | Outage | undefined {
  const topic = view.image.topic(SHARE_STATE_TOPIC);
  if (!topic) return undefined;
  const index = coordinatorPartitionFor(shareKeyText(key), topic.partitions.length);
  const outage = view.outage(topic, index);
  const states = view.leaderNode(topic, index)?.shares.stateMachineAt(index);
  if (states && !outage) return states.get(key);
  return outage ?? { reason: `partition ${SHARE_STATE_TOPIC}-${index} is being loaded`, isPassing: true };
}

/** Returns where the group would start if a member fetched the partition now. */
function firstFetchOffset({ autoOffsetReset }: ShareSettings, partition: Partition, nowMs: number): number {
  try {
    return resetOffset(autoOffsetReset, partition, nowMs);
  } catch (error) {
    if (error instanceof KafkaError) return partition.highWatermark;
    throw error;
  }
}

function unfinishedSpans(from: number, to: number, inFlight: readonly InFlightRange[]): OffsetSpan[] {
  const spans = [];
  for (const { firstOffset, lastOffset } of inFlight.filter(isFinished)) {
    spans.push({ from, to: firstOffset });
    from = lastOffset + 1;
  }
  return [...spans, { from, to }].filter((span) => span.from < span.to);
}

/** Returns an outage if the partition's leader or its share coordinator cannot be read now. */
export function readSharePartition(
  groupId: string,
  topic: Topic,
  index: number,
  view: View,
): SharePartitionProgress | Outage {
  const [node, partition] = [view.leaderNode(topic, index), view.partition(topic, index)];
  const outage = view.outage(topic, index);
  if (outage || !node || !partition)
    return outage ?? { reason: `partition ${topic.name}-${index} has no leader yet`, isPassing: true };
  const key = { groupId, topicId: topic.id, partition: index };
  const leader = node.sharePartitions.manager?.find(groupId, key);
  const live =
    leader?.sharePartition &&
    viewOf(key, topic.name, leader.sharePartition.inFlight, node.clock.monotonicMs());
  const found = readStored(key, view);
  if (found && 'reason' in found && !live) return found;
  const stored = found && 'value' in found ? found.value : undefined;
  const isStored = found !== undefined && (stored?.startOffset ?? 0n) >= 0n;

  const settings = shareSettings(node, groupId);
  const known = live?.startOffset ?? (isStored ? Number(stored!.startOffset) : undefined);
  const ranges =
    live?.inFlight ??
    stored?.stateBatches.map(({ firstOffset, lastOffset, deliveryState, deliveryCount }) => ({
      firstOffset: Number(firstOffset),
      lastOffset: Number(lastOffset),
      state: STATE_NAMES[deliveryState] ?? 'available',
      deliveryCount,
    }));
  // The stored start offset trails by one write, and a purge moves no start offset before the next fetch.
  let start = Math.max(
    known ?? firstFetchOffset(settings, partition, node.clock.nowMs()),
    partition.log.startOffset,
  );
  const inFlight: InFlightRange[] = [];
  for (const range of ranges ?? []) {
    if (range.lastOffset < start || (range.deliveryCount === 0 && !isFinished(range))) continue;
    if (range.firstOffset <= start && isFinished(range)) start = range.lastOffset + 1;
    else inFlight.push({ ...range, firstOffset: Math.max(range.firstOffset, start) });
  }
  const unfinished = unfinishedSpans(start, partition.highWatermark, inFlight);
  const startOffset = known === undefined ? null : start;
  return {
    topic,
    partition,
    settings,
    startOffset,
    resumeOffset: start,
    isStored,
    inFlight,
    unfinished,
    leader,
  };
}

export const countOffsets = (spans: readonly OffsetSpan[]): number =>
  spans.reduce((sum, { from, to }) => sum + to - from, 0);

/** Returns the lag of every share group in offsets, in each partition in which it has a start offset. */
export function* listShareLags(
  view: View,
): Generator<{ group: string; topic: string; partition: number; lag: number }> {
  for (const group of view.groupIds()) {
    for (const topic of shareTopics(group, view)) {
      for (const partition of topic.partitions.keys()) {
        const progress = readSharePartition(group, topic, partition, view);
        if ('reason' in progress || progress.startOffset === null) continue;
        yield { group, topic: topic.name, partition, lag: countOffsets(progress.unfinished) };
      }
    }
  }
}
