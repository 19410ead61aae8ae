// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Schema } from '../codec/schema.ts';

export interface TopicPartition {
  topic: string;
  partitions: number[];
}

export interface ConsumerProtocolAssignment {
  assignedPartitions: TopicPartition[];
  userData: Buffer | null;
}

export const ConsumerProtocolAssignment: Schema<ConsumerProtocolAssignment> = {
  name: 'ConsumerProtocolAssignment',
  minVersion: 0,
  maxVersion: 3,
  flexibleFrom: Infinity,
  fields: [
    [
      'assignedPartitions',
      {
        array: {
          struct: [
            ['topic', 'string', '0+'],
            ['partitions', { array: 'int32' }, '0+'],
          ],
        },
      },
      '0+',
    ],
    ['userData', 'bytes', '0+', { nullable: '0+', default: null }],
  ],
};
