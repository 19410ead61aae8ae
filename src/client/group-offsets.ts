/** How far a group has read, and moving that. */
import { quote } from '../host/wording.ts';
import { UserError } from '../host/errors.ts';
import { ErrorCode } from '../protocol/errors.ts';
import { OffsetCommit } from '../protocol/messages/offset-commit.ts';
import { OffsetFetch } from '../protocol/messages/offset-fetch.ts';
import type { Cluster } from './cluster.ts';
import { check } from './errors.ts';
import { findGroup, type Group, groupIsLive, noSuchGroup } from './groups.ts';
import { LATEST, listOffsets, locate, partitionsOf, type Position } from './offsets.ts';
import { compareNames } from './topics.ts';

export interface PartitionLag {
  readonly topic: string;
  readonly partition: number;
  readonly committed: number | null;
  /** Null if the partition has no leader, or is gone. */
  readonly end: number | null;
  readonly lag: number | null;
  readonly memberId: string | null;
}

export interface Reset {
  readonly to: Position;
  /** The default is each topic in which the group has an offset. */
  readonly topics?: readonly string[];
  readonly partition?: number;
}

export interface Move {
  readonly topic: string;
  readonly partition: number;
  readonly previous: number | null;
  readonly offset: number;
}

/** By topic, then by partition. */
type ByPartition<T> = Map<string, Map<number, T>>;

function put<T>(map: ByPartition<T>, topic: string, partition: number, value: T): void {
  map.set(topic, (map.get(topic) ?? new Map<number, T>()).set(partition, value));
}

function committedOffsets(cluster: Cluster, groupId: string): Promise<ByPartition<number>> {
  const action = `read the offsets of group ${quote(groupId)}`;
  return cluster.retrying(async () => {
    const reply = await (await cluster.coordinator(groupId)).call(OffsetFetch, { groupId, topics: null });
    check(action, reply);
    const offsets: ByPartition<number> = new Map();
    for (const { name, partitions } of reply.topics) {
      for (const each of partitions) {
        check(action, each);
        if (each.committedOffset >= 0) put(offsets, name, each.partitionIndex, Number(each.committedOffset));
      }
    }
    return offsets;
  });
}

/** Each partition that has a committed offset or a member. */
export async function lagsOf(cluster: Cluster, { group, members }: Group): Promise<PartitionLag[]> {
  const offsets = await committedOffsets(cluster, group);
  const owners: ByPartition<string> = new Map();
  for (const { memberId, assignment } of members) {
    for (const { topic, partitions } of assignment)
      for (const partition of partitions) put(owners, topic, partition, memberId);
  }
  const names = [...new Set([...offsets.keys(), ...owners.keys()])].sort(compareNames);
  const { topics } = await cluster.retrying(() => cluster.metadata(names));

  const lags: PartitionLag[] = [];
  for (const topic of names) {
    const known = new Set([...(offsets.get(topic)?.keys() ?? []), ...(owners.get(topic)?.keys() ?? [])]);
    const states = topics.find(({ name }) => name === topic)?.partitions ?? [];
    const partitions = [...known].filter((index) => (states[index]?.leaderId ?? -1) >= 0);
    const ends =
      partitions.length > 0 ? await listOffsets(cluster, { topic, partitions }, LATEST) : undefined;
    for (const partition of [...known].sort((a, b) => a - b)) {
      const committed = offsets.get(topic)?.get(partition) ?? null;
      const end = ends?.get(partition) ?? null;
      const lag = committed === null || end === null ? null : end - committed;
      lags.push({
        topic,
        partition,
        committed,
        end,
        lag,
        memberId: owners.get(topic)?.get(partition) ?? null,
      });
    }
  }
  return lags;
}

/** Changes nothing. With its topics named, a group need not exist yet. */
export async function planReset(cluster: Cluster, group: string, reset: Reset): Promise<Move[]> {
  const found = await findGroup(cluster, group);
  if (!found && !reset.topics) throw await noSuchGroup(cluster, group);
  if (found?.members.length) throw groupIsLive(group, 'reset');
  const offsets = await committedOffsets(cluster, group);
  const topics = [...new Set(reset.topics ?? offsets.keys())].sort(compareNames);
  if (topics.length === 0)
    throw new UserError(
      'OTTLA_NO_OFFSETS',
      `Group ${quote(group)} has no offsets; name a topic with --topic.`,
    );

  const moves: Move[] = [];
  for (const topic of topics) {
    const partitions = await partitionsOf(cluster, topic, reset.partition);
    for (const { partition, offset } of await locate(cluster, { topic, partitions }, reset.to))
      moves.push({ topic, partition, previous: offsets.get(topic)?.get(partition) ?? null, offset });
  }
  return moves;
}

export function commitMoves(cluster: Cluster, groupId: string, moves: readonly Move[]): Promise<void> {
  const offsets: ByPartition<number> = new Map();
  for (const { topic, partition, offset } of moves) put(offsets, topic, partition, offset);
  const topics = [...offsets].map(([name, own]) => ({
    name,
    partitions: [...own].map(([partitionIndex, committedOffset]) => ({ partitionIndex, committedOffset })),
  }));
  return cluster.retrying(async () => {
    const reply = await (await cluster.coordinator(groupId)).call(OffsetCommit, { groupId, topics });
    for (const result of reply.topics.flatMap(({ partitions }) => partitions)) {
      // A member has joined since the plan was made.
      if (result.errorCode === ErrorCode.UNKNOWN_MEMBER_ID) throw groupIsLive(groupId, 'reset');
      check(`reset group ${quote(groupId)}`, result);
    }
  });
}
