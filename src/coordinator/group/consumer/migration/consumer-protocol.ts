/**
 * Classic consumers send their subscriptions and assignments as bytes: an i16 version, then the fields. This file
 * converts those bytes, like Kafka's `ConsumerProtocol`.
 */
import type { MetadataImage } from '../../../../metadata/image.ts';
import { decode, encodeTo } from '../../../../protocol/codec/codec.ts';
import { Reader } from '../../../../protocol/codec/reader.ts';
import type { Schema } from '../../../../protocol/codec/schema.ts';
import { Writer } from '../../../../protocol/codec/writer.ts';
import { MalformedError } from '../../../../protocol/errors.ts';
import { ConsumerProtocolAssignment } from '../../../../protocol/messages/consumer-assignment.ts';
import type { TopicPartition } from '../../../../protocol/messages/consumer-protocol.ts';
import type { Assignment, PartitionList } from '../../modern/assignment.ts';

/**
 * Returns undefined if the bytes are malformed. Later versions only append fields, so an unknown version is read as the
 * latest known one.
 */
export function deserialize<T>(schema: Schema<T>, bytes: Buffer): T | undefined {
  try {
    const reader = new Reader(bytes);
    return decode(schema, Math.min(reader.int16(), schema.maxVersion), reader);
  } catch (error) {
    if (error instanceof MalformedError) return undefined;
    throw error;
  }
}

/** Replaces topic names with topic ids, and leaves out the topics that do not exist. */
export function resolveTopicIds(topics: readonly TopicPartition[], image: MetadataImage): PartitionList {
  return topics.flatMap(({ topic, partitions }) => {
    const topicId = image.topic(topic)?.id;
    return topicId === undefined ? [] : [{ topicId, partitions }];
  });
}

/** Encodes the assignment at the version of the member's own subscription, so that the member can read it. */
export function serializeAssignment(
  assignment: Assignment,
  subscription: Buffer,
  image: MetadataImage,
): Buffer {
  const memberVersion = subscription.length >= 2 ? subscription.readInt16BE() : 0;
  const version = Math.min(Math.max(memberVersion, 0), ConsumerProtocolAssignment.maxVersion);
  const assignedPartitions = [...assignment].flatMap(([topicId, partitions]) => {
    const topic = image.topicById(topicId)?.name;
    return topic === undefined ? [] : [{ topic, partitions }];
  });
  const writer = new Writer();
  writer.int16(version);
  encodeTo(writer, ConsumerProtocolAssignment, version, { assignedPartitions });
  return writer.toBuffer();
}
