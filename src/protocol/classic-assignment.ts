import { decode } from './codec/codec.ts';
import { MalformedError } from './errors.ts';
import { ConsumerProtocolAssignment, type TopicPartition } from './messages/consumer-assignment.ts';

const VERSION_BYTES = 2;

/**
 * Decodes the assignment of a classic group's member with the consumer protocol's schema. The group's leader chooses
 * these bytes, so they may be empty, as during a rebalance, or in another format. The result is then empty. Version 0
 * is read, because later versions only add fields at the end.
 */
export function decodeClassicAssignment(bytes: Buffer): TopicPartition[] {
  try {
    return decode(ConsumerProtocolAssignment, 0, bytes.subarray(VERSION_BYTES)).assignedPartitions;
  } catch (error) {
    if (error instanceof MalformedError) return [];
    throw error;
  }
}
