import { decode } from './codec/codec.ts';
import { MalformedError } from './errors.ts';
import { ConsumerProtocolAssignment, type TopicPartition } from './messages/consumer-assignment.ts';

const VERSION_BYTES = 2;

/** The bytes are a client's own: empty during a rebalance, and perhaps no consumer's. Later versions only add to the end. */
export function classicAssignment(bytes: Buffer): TopicPartition[] {
  try {
    return decode(ConsumerProtocolAssignment, 0, bytes.subarray(VERSION_BYTES)).assignedPartitions;
  } catch (error) {
    if (error instanceof MalformedError) return [];
    throw error;
  }
}
