/** Reads a group's committed offsets and lag over the wire, and resets its offsets. */
import { quote } from '../../host/wording.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import { OffsetCommit } from '../../protocol/messages/offset-commit.ts';
import { OffsetFetch } from '../../protocol/messages/offset-fetch.ts';
import type { ClusterClient } from '../../client/cluster-client.ts';
import { ClientError, throwIfError } from '../../client/errors.ts';
import { type GroupDescription, partitionOwners } from '../groups.ts';
import { type PartitionLag, partitionLag } from '../lag.ts';
import { compareNames } from '../names.ts';
import type { OffsetChange, Position } from '../position.ts';
import { describeGroup, groupHasMembersError, unknownGroupError } from './groups.ts';
import { LATEST_TIMESTAMP, listOffsets, resolvePosition, partitionIndexes } from './offsets.ts';
import { alterStartOffsets, fetchShareOffsets } from './share-groups.ts';

export interface AssignedPartitionLag extends PartitionLag {
  /** The member to which the partition is assigned, or null if there is none. */
  readonly memberId: string | null;
}

export interface ResetOptions {
  readonly to: Position;
  /** The topics to reset. The default is every topic in which the group has a committed offset. */
  readonly topics?: readonly string[];
  readonly partition?: number;
  /** Only computes the changes. */
  readonly dryRun?: boolean;
}

/** A value for each partition, by topic name and then by partition index. */
type ByPartition<T> = Map<string, Map<number, T>>;

function setByPartition<T>(map: ByPartition<T>, topic: string, partition: number, value: T): void {
  map.set(topic, (map.get(topic) ?? new Map<number, T>()).set(partition, value));
}

export function fetchCommittedOffsets(cluster: ClusterClient, groupId: string): Promise<ByPartition<number>> {
  const action = `read the offsets of group ${quote(groupId)}`;
  return cluster.withRetries(async () => {
    const response = await (await cluster.coordinator(groupId)).call(OffsetFetch, { groupId, topics: null });
    throwIfError(action, response);
    const offsets: ByPartition<number> = new Map();
    for (const { name, partitions } of response.topics) {
      for (const each of partitions) {
        throwIfError(action, each);
        if (each.committedOffset >= 0)
          setByPartition(offsets, name, each.partitionIndex, Number(each.committedOffset));
      }
    }
    return offsets;
  });
}

/** Returns the lag in each partition that has a committed offset or is assigned to a member, sorted by partition. */
export async function listLags(
  cluster: ClusterClient,
  group: GroupDescription,
): Promise<AssignedPartitionLag[]> {
  const offsets = await fetchCommittedOffsets(cluster, group.group);
  const owners = partitionOwners(group);
  const names = [...new Set([...offsets.keys(), ...owners.keys()])].sort(compareNames);
  const { topics } = await cluster.withRetries(() => cluster.metadata(names));

  const lags: AssignedPartitionLag[] = [];
  for (const topic of names) {
    const indexes = new Set([...(offsets.get(topic)?.keys() ?? []), ...(owners.get(topic)?.keys() ?? [])]);
    const states = topics.find(({ name }) => name === topic)?.partitions ?? [];
    const partitions = [...indexes].filter((index) => (states[index]?.leaderId ?? -1) >= 0);
    const highWatermarks =
      partitions.length > 0 ? await listOffsets(cluster, { topic, partitions }, LATEST_TIMESTAMP) : undefined;
    for (const index of [...indexes].sort((a, b) => a - b)) {
      const lag = partitionLag(
        { topic, index },
        offsets.get(topic)?.get(index) ?? null,
        highWatermarks?.get(index) ?? null,
      );
      lags.push({ ...lag, memberId: owners.get(topic)?.get(index) ?? null });
    }
  }
  return lags;
}

async function fetchStartOffsets(cluster: ClusterClient, group: string): Promise<ByPartition<number | null>> {
  const offsets: ByPartition<number | null> = new Map();
  for (const { topic, partition, startOffset } of await fetchShareOffsets(cluster, group))
    setByPartition(offsets, topic, partition, startOffset);
  return offsets;
}

/** Resets the offsets, and returns the changes. If `topics` is given, the group need not exist yet. */
export async function resetOffsets(
  cluster: ClusterClient,
  group: string,
  reset: ResetOptions,
): Promise<OffsetChange[]> {
  const found = await describeGroup(cluster, group);
  if (!found && !reset.topics) throw await unknownGroupError(cluster, group);
  if (found?.members.length) throw groupHasMembersError(group, 'reset');
  const isShare = found?.type === 'share';
  const offsets = await (isShare ? fetchStartOffsets : fetchCommittedOffsets)(cluster, group);
  // The application writes its repartition topics anew from its sources, so a reset of both would process each record twice.
  const repartitioned = new Set(found?.topology?.flatMap((each) => each.repartitionSourceTopics));
  const sources = [...offsets.keys()].filter((name) => !repartitioned.has(name));
  const topics = [...new Set(reset.topics ?? sources)].sort(compareNames);
  if (topics.length === 0)
    throw new ClientError('group-has-no-offsets', `Group ${quote(group)} has no offsets`);

  const changes: OffsetChange[] = [];
  for (const topic of topics) {
    const partitions = await partitionIndexes(cluster, topic, reset.partition);
    for (const { partition, offset } of await resolvePosition(cluster, { topic, partitions }, reset.to))
      changes.push({ topic, partition, previous: offsets.get(topic)?.get(partition) ?? null, offset });
  }
  if (!reset.dryRun) await (isShare ? alterStartOffsets : commitOffsetChanges)(cluster, group, changes);
  return changes;
}

export function commitOffsetChanges(
  cluster: ClusterClient,
  groupId: string,
  changes: readonly OffsetChange[],
): Promise<void> {
  const offsets: ByPartition<number> = new Map();
  for (const { topic, partition, offset } of changes) setByPartition(offsets, topic, partition, offset);
  const topics = [...offsets].map(([name, partitionOffsets]) => ({
    name,
    partitions: [...partitionOffsets].map(([partitionIndex, committedOffset]) => ({
      partitionIndex,
      committedOffset,
    })),
  }));
  return cluster.withRetries(async () => {
    const response = await (await cluster.coordinator(groupId)).call(OffsetCommit, { groupId, topics });
    for (const result of response.topics.flatMap(({ partitions }) => partitions)) {
      // A member has joined the group since the caller found it empty.
      if (result.errorCode === ErrorCode.UNKNOWN_MEMBER_ID) throw groupHasMembersError(groupId, 'reset');
      throwIfError(`reset group ${quote(groupId)}`, result);
    }
  });
}
