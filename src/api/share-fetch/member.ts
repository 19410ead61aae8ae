/** What ShareFetch and ShareAcknowledge have in common: who is asking, the acknowledgements, and the leader hints. */
import { asKafkaError, ErrorCode, KafkaError } from '../../protocol/errors.ts';
import type { AcknowledgementBatch, LeaderIdAndEpoch } from '../../protocol/messages/share-fetch.ts';
import type { Uuid } from '../../protocol/uuid.ts';
import { isWellFormed } from '../../share/acknowledgements.ts';
import { SharePartitionManager } from '../../share/manager.ts';
import { partitionId, type TopicIdPartition } from '../../share/session.ts';
import { accessFor } from '../access.ts';
import { isFeatureAvailable } from '../feature-gate.ts';
import type { Context } from '../handler.ts';
import type { LeaderHints } from '../leader-hints.ts';
import { memoizeByKey } from '../memoize.ts';

const MAX_MEMBER_ID_LENGTH = 36;

export interface Member {
  readonly groupId: string;
  readonly memberId: string;
  readonly manager: SharePartitionManager;
  /** Whether the client may read a topic. The authorizer is asked once for each request and topic. */
  mayRead(topicName: string): boolean;
}

interface AcknowledgingRequest {
  readonly isRenewAck: boolean;
  readonly topics: readonly {
    readonly topicId: Uuid;
    readonly partitions: readonly {
      partitionIndex: number;
      acknowledgementBatches: AcknowledgementBatch[];
    }[];
  }[];
}

interface Entry extends TopicIdPartition {
  readonly batches: AcknowledgementBatch[];
}

export interface AcknowledgeResult extends TopicIdPartition {
  readonly errorCode: number;
  readonly errorMessage: string | null;
}

/** Validates and authorizes the ids of a request. Throws KafkaError. */
export function identify(ids: { groupId: string | null; memberId: string | null }, context: Context): Member {
  const { groupId, memberId } = ids;
  const { node } = context;
  const access = accessFor(context);
  if (!isFeatureAvailable(node, 'share.version')) throw new KafkaError('UNSUPPORTED_VERSION');
  if (groupId === null) throw new KafkaError('INVALID_REQUEST');
  if (access && !access.authorize('READ', 'GROUP', groupId))
    throw new KafkaError('GROUP_AUTHORIZATION_FAILED');
  if (!memberId || memberId.length > MAX_MEMBER_ID_LENGTH) throw new KafkaError('INVALID_REQUEST');
  const { fail } = node.sharePartitions;
  const manager = (node.sharePartitions.manager ??= new SharePartitionManager({ ...node, fail }));
  const once = memoizeByKey<boolean>();
  const mayRead = (name: string): boolean =>
    !access || once(name, () => access.authorize('READ', 'TOPIC', name));
  return { groupId, memberId, manager, mayRead };
}

/** Starts the acknowledgements of all partitions at once, and resolves when each is committed or has failed. */
export async function acknowledgeAll(
  { topics, isRenewAck }: AcknowledgingRequest,
  member: Member,
): Promise<AcknowledgeResult[]> {
  // If a partition is listed twice, its last entry counts.
  const entries = new Map<string, Entry>();
  for (const { topicId, partitions } of topics)
    for (const { partitionIndex: partition, acknowledgementBatches: batches } of partitions)
      entries.set(partitionId({ topicId, partition }), { topicId, partition, batches });

  const checked = [...entries.values()].map((entry) => ({
    ...entry,
    refusal: refusalOf(entry, isRenewAck, member),
  }));
  // Kafka lists a partition without acknowledgements only beside one whose acknowledgements it tries.
  const triesAny = checked.some(({ refusal, batches }) => !refusal && batches.length > 0);
  const results = checked
    .filter(({ refusal }) => refusal || triesAny)
    .map(async ({ topicId, partition, batches, refusal }): Promise<AcknowledgeResult> => {
      try {
        if (!refusal && batches.length > 0) await acknowledge({ topicId, partition, batches }, member);
        return { topicId, partition, errorCode: refusal, errorMessage: null };
      } catch (error) {
        const { code, message } = asKafkaError(error);
        return { topicId, partition, errorCode: code, errorMessage: message };
      }
    });
  return Promise.all(results);
}

function refusalOf({ topicId, partition, batches }: Entry, isRenewAck: boolean, member: Member): number {
  const topic = member.manager.context.image.topicById(topicId);
  if (!topic) return ErrorCode.UNKNOWN_TOPIC_ID;
  if (!isWellFormed(batches, isRenewAck)) return ErrorCode.INVALID_REQUEST;
  if (!member.mayRead(topic.name)) return ErrorCode.TOPIC_AUTHORIZATION_FAILED;
  return topic.partitions[partition] ? ErrorCode.NONE : ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
}

function acknowledge(entry: Entry, { groupId, memberId, manager }: Member): Promise<void> {
  const leader = manager.find(groupId, entry);
  if (leader?.sharePartition) return leader.sharePartition.acknowledge(memberId, entry.batches);
  throw new KafkaError(
    leader ? 'INVALID_RECORD_STATE' : 'UNKNOWN_TOPIC_OR_PARTITION',
    'This broker holds no locks for the partition. After a change of leader, fetch the records again.',
  );
}

/** Returns the leader that a client should turn to after this error, if it is about leadership (KIP-951). */
export function leaderAfter(
  errorCode: number,
  { topicId, partition }: TopicIdPartition,
  hints: LeaderHints,
  { node }: Context,
): LeaderIdAndEpoch | undefined {
  if (errorCode !== ErrorCode.NOT_LEADER_OR_FOLLOWER) return undefined;
  return hints.currentLeader(node.image.topicById(topicId), partition) ?? { leaderId: -1, leaderEpoch: -1 };
}

/** Groups the partitions of a response by topic. */
export function byTopic<Data>(rows: Iterable<[Uuid, Data]>): { topicId: Uuid; partitions: Data[] }[] {
  const topics = new Map<Uuid, Data[]>();
  for (const [topicId, data] of rows) if (!topics.get(topicId)?.push(data)) topics.set(topicId, [data]);
  return [...topics].map(([topicId, partitions]) => ({ topicId, partitions }));
}
