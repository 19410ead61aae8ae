// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Schema } from '../codec/schema.ts';

export interface TopicPartition {
  topic: string;
  partitions: number[];
}

export interface ConsumerProtocolSubscription {
  topics: string[];
  userData: Buffer | null;
  ownedPartitions: TopicPartition[];
  generationId: number;
  rackId: string | null;
}

export const ConsumerProtocolSubscription: Schema<ConsumerProtocolSubscription> = {
  name: 'ConsumerProtocolSubscription',
  minVersion: 0,
  maxVersion: 3,
  flexibleFrom: Infinity,
  fields: [
    ['topics', { array: 'string' }, '0+'],
    ['userData', 'bytes', '0+', { nullable: '0+', default: null }],
    [
      'ownedPartitions',
      {
        array: {
          struct: [
            ['topic', 'string', '1+'],
            ['partitions', { array: 'int32' }, '1+'],
          ],
        },
      },
      '1+',
    ],
    ['generationId', 'int32', '2+', { default: -1 }],
    ['rackId', 'string', '3+', { nullable: '3+', default: null }],
  ],
};
