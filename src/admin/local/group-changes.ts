/** Resets a group's offsets, and deletes groups. */
import { OutageError, type View } from '../../cluster/view.ts';
import { UserError } from '../../host/errors.ts';
import type { Topic } from '../../metadata/image.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import { AlterShareGroupOffsets } from '../../protocol/messages/alter-share-group-offsets.ts';
import { DeleteGroups } from '../../protocol/messages/delete-groups.ts';
import { OffsetCommit } from '../../protocol/messages/offset-commit.ts';
import { compareNames, quoteIfNeeded } from '../names.ts';
import { groupBy } from '../group-by.ts';
import { type OffsetChange, type Position, toStartOffsets } from '../position.ts';
import { countPartition, type Reading } from './counts.ts';
import { committedOffset, committedTopics } from './group-offsets.ts';
import { describeGroup, findCoordinator, groupCoordinator, requireGroupCoordinator } from './groups.ts';
import { resolvePosition, selectPartitions } from './positions.ts';
import { callNode, throwIfRefused } from './requests.ts';
import { readSharePartition, readShareSettings, shareTopics } from './share-progress.ts';
import { repartitionTopics } from './streams-status.ts';
import { requireTopic } from './topics.ts';

/** The last version of OffsetCommit that names topics by name. */
const OFFSET_COMMIT_VERSION = 9;

export interface Reset {
  readonly group: string;
  /** A shift moves each commit by that many offsets, and leaves partitions without a commit alone. */
  readonly to: Position | { readonly shift: number };
  /** The default is every topic in which the group has a commit. If topics are given, the group need not exist yet. */
  readonly topics?: readonly string[] | undefined;
  readonly partitions?: readonly number[] | undefined;
}

export interface ResetPlan {
  /** `lag` is what the group would have left to read. */
  readonly changes: (OffsetChange & { readonly lag: number | null })[];
  /** The reset is refused unless this is 0. */
  readonly members: number;
}

function groupIsLiveError(action: string): UserError {
  return new UserError(
    'OTTLA_GROUP_IS_LIVE',
    `Cannot ${action} while it has members; stop its consumers, and evict any that were killed.`,
  );
}

const isShareGroup = (group: string, view: View): boolean =>
  view.stateMachineFor(group)?.get(group)?.type === 'share';

/** Returns the group's committed offset, or a share group's start offset. Throws OutageError. */
function currentOffset(group: string, topic: Topic, index: number, view: View): number | null {
  if (!isShareGroup(group, view)) return committedOffset(group, topic, index, view);
  const progress = readSharePartition(group, topic, index, view);
  if ('reason' in progress) throw new OutageError(progress);
  return progress.startOffset;
}

function topicsWithOffsets(group: string, view: View): string[] {
  if (isShareGroup(group, view)) return shareTopics(group, view).map(({ name }) => name);
  // The application writes its repartition topics anew from its sources, so a reset of both would process each record twice.
  const repartitioned = repartitionTopics(group, view);
  return [...committedTopics(group, view)].filter(
    (name) => view.image.topic(name) && !repartitioned.has(name),
  );
}

/** Computes the new offsets of a reset, and commits nothing. Throws UserError. */
export async function planReset(reading: Reading, reset: Reset): Promise<ResetPlan> {
  const { paced } = reading;
  const { group, to } = reset;
  const { members, topics, readsUncommitted } = await paced.check((view) => {
    (reset.topics ? groupCoordinator : requireGroupCoordinator)(group, view);
    const names = reset.topics ?? topicsWithOffsets(group, view);
    return {
      readsUncommitted:
        isShareGroup(group, view) && readShareSettings(group, view).isolation !== 'TXN_COMMITTED',
      members: describeGroup(group, view)?.members.length ?? 0,
      topics: [...new Set(names)].sort(compareNames).map((name) => {
        const topic = requireTopic(name, view);
        const indexes = selectPartitions(topic, reset.partitions);
        return {
          topic,
          commits: new Map(indexes.map((index) => [index, currentOffset(group, topic, index, view)])),
        };
      }),
    };
  });

  const isShift = typeof to === 'object' && 'shift' in to;
  const changes: ResetPlan['changes'] = [];
  for (const { topic, commits } of topics) {
    const position = isShift ? 'earliest' : to;
    const resolved = await resolvePosition(
      paced,
      topic,
      [...commits.keys()],
      position,
      (each) => each.highWatermark,
    );
    for (const [partition, { start, end, offset: found }] of resolved) {
      const previous = commits.get(partition) ?? null;
      if (isShift && previous === null) continue;
      const offset = isShift ? Math.max(start, Math.min(end, previous! + to.shift)) : found;
      const { records: lag } = await countPartition(
        reading,
        topic,
        partition,
        offset,
        Infinity,
        readsUncommitted,
      );
      changes.push({ topic: topic.name, partition, previous, offset, lag });
    }
  }
  if (changes.length > 0) return { changes, members };
  const fix = isShift ? 'to shift; reset it to an offset or a time' : 'yet; name the topics to reset';
  throw new UserError('OTTLA_NO_OFFSETS', `Group ${quoteIfNeeded(group)} has no offsets ${fix}.`);
}

/** The group also forgets its delivery counts, and which records it has accepted. */
async function alterStartOffsets(
  view: View,
  groupId: string,
  changes: readonly OffsetChange[],
  action: string,
): Promise<void> {
  const request = { groupId, topics: toStartOffsets(changes) };
  const response = await callNode(requireGroupCoordinator(groupId, view), AlterShareGroupOffsets, request);
  if (response.errorCode === ErrorCode.NON_EMPTY_GROUP) throw groupIsLiveError(action);
  for (const result of [response, ...response.responses.flatMap(({ partitions }) => partitions)])
    throwIfRefused(action, result);
}

export async function commitOffsetChanges(
  view: View,
  group: string,
  changes: readonly OffsetChange[],
): Promise<void> {
  const action = `reset group ${quoteIfNeeded(group)}`;
  if (describeGroup(group, view)?.members.length) throw groupIsLiveError(action);
  if (isShareGroup(group, view)) return alterStartOffsets(view, group, changes, action);
  const byTopic = [...groupBy(changes, ({ topic }) => topic)];
  const request = {
    groupId: group,
    topics: byTopic.map(([name, own]) => ({
      name,
      partitions: own.map(({ partition, offset }) => ({
        partitionIndex: partition,
        committedOffset: offset,
      })),
    })),
  };
  const { topics } = await callNode(
    await findCoordinator(group, view),
    OffsetCommit,
    request,
    OFFSET_COMMIT_VERSION,
  );
  for (const result of topics.flatMap(({ partitions }) => partitions)) {
    if (result.errorCode === ErrorCode.UNKNOWN_MEMBER_ID) throw groupIsLiveError(action);
    throwIfRefused(action, result);
  }
}

export async function deleteGroup(view: View, group: string): Promise<void> {
  const action = `delete group ${quoteIfNeeded(group)}`;
  const { results } = await callNode(requireGroupCoordinator(group, view), DeleteGroups, {
    groupsNames: [group],
  });
  if (results[0]!.errorCode === ErrorCode.NON_EMPTY_GROUP) throw groupIsLiveError(action);
  throwIfRefused(action, results[0]!);
}
