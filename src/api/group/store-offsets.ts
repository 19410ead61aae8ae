/**
 * The code that OffsetCommit and TxnOffsetCommit share. A partition gets its own error if it does not exist or its
 * metadata is too large. The other offsets are stored in one batch, so they succeed or fail together. The response
 * lists unknown partitions first.
 */
import { NO_EXPIRY, type OffsetRecord } from '../../coordinator/group/record-types.ts';
import type { Topic } from '../../metadata/image.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import type {
  OffsetCommitRequest,
  OffsetCommitRequestPartition,
  OffsetCommitResponseTopic,
} from '../../protocol/messages/offset-commit.ts';
import type { Node } from '../handler.ts';

type OffsetsRequest = Pick<OffsetCommitRequest, 'groupId' | 'topics'> & { readonly retentionTimeMs?: bigint };
type Response = { topics: OffsetCommitResponseTopic[] };

interface KnownTopic {
  readonly topic: Topic;
  readonly partitions: readonly OffsetCommitRequestPartition[];
}

const DEFAULT_RETENTION = -1n;

function resolveTopics(
  request: OffsetsRequest,
  byId: boolean,
  { image }: Node,
): { known: KnownTopic[]; unknown: OffsetCommitResponseTopic[] } {
  const known = [];
  const unknown = [];
  for (const { name, topicId, partitions } of request.topics) {
    const topic = byId ? image.topicById(topicId) : image.topic(name);
    const errorCode = !topic && byId ? ErrorCode.UNKNOWN_TOPIC_ID : ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
    const present = [];
    const missing = [];
    for (const partition of partitions) {
      if (topic?.partitions[partition.partitionIndex]) present.push(partition);
      else missing.push({ partitionIndex: partition.partitionIndex, errorCode });
    }
    if (topic && present.length > 0) known.push({ topic, partitions: present });
    if (!topic || missing.length > 0)
      unknown.push({ name: topic?.name ?? name, topicId: topic?.id ?? topicId, partitions: missing });
  }
  return { known, unknown };
}

/** Merges all entries for the same topic into one, at the position of the first. */
export function mergeByTopic<Entry extends { name: string; topicId?: string; partitions: unknown[] }>(
  entries: readonly Entry[],
): Entry[] {
  const byTopic = new Map<string, Entry>();
  for (const entry of entries) {
    const key = (entry.topicId ?? '') + entry.name;
    const first = byTopic.get(key);
    if (first) for (const partition of entry.partitions) first.partitions.push(partition);
    else byTopic.set(key, { ...entry, partitions: [...entry.partitions] });
  }
  return [...byTopic.values()];
}

function offsetRecord(
  { groupId, retentionTimeMs = DEFAULT_RETENTION }: OffsetsRequest,
  topic: Topic,
  partition: OffsetCommitRequestPartition,
  nowMs: bigint,
): OffsetRecord {
  return {
    kind: 'offset',
    key: { group: groupId, topic: topic.name, partition: partition.partitionIndex },
    value: {
      offset: partition.committedOffset,
      leaderEpoch: partition.committedLeaderEpoch,
      metadata: partition.committedMetadata ?? '',
      commitTimestamp: nowMs,
      // If a client asks for a retention near `Long.MAX_VALUE`, the sum overflows in the same way as in Java.
      expireTimestamp:
        retentionTimeMs === DEFAULT_RETENTION ? NO_EXPIRY : BigInt.asIntN(64, nowMs + retentionTimeMs),
      topicId: topic.id,
    },
  };
}

/**
 * Builds the offset records and the response. `store` writes the records and returns one error code for all of them.
 */
export function storeOffsets(
  request: OffsetsRequest,
  byId: boolean,
  node: Node,
  store: (records: OffsetRecord[]) => number | Promise<number>,
): Response | Promise<Response> {
  const { config, clock } = node;
  const { known, unknown } = resolveTopics(request, byId, node);
  if (known.length === 0) return { topics: mergeByTopic(unknown) };

  // Although the setting's name says bytes, Kafka counts UTF-16 code units.
  const maxMetadataLength = config.get('offset.metadata.max.bytes');
  const isMetadataValid = ({ committedMetadata }: OffsetCommitRequestPartition): boolean =>
    (committedMetadata?.length ?? 0) <= maxMetadataLength;
  const nowMs = BigInt(clock.nowMs());
  const records = known.flatMap(({ topic, partitions }) =>
    partitions.filter(isMetadataValid).map((partition) => offsetRecord(request, topic, partition, nowMs)),
  );

  function buildResponse(groupErrorCode: number): Response {
    const topics = known.map(({ topic, partitions }) => ({
      name: topic.name,
      topicId: topic.id,
      partitions: partitions.map((partition) => ({
        partitionIndex: partition.partitionIndex,
        errorCode:
          groupErrorCode ||
          (isMetadataValid(partition) ? ErrorCode.NONE : ErrorCode.OFFSET_METADATA_TOO_LARGE),
      })),
    }));
    return { topics: unknown.length > 0 ? mergeByTopic([...unknown, ...topics]) : topics };
  }

  const errorCode = store(records);
  return typeof errorCode === 'number' ? buildResponse(errorCode) : errorCode.then(buildResponse);
}
