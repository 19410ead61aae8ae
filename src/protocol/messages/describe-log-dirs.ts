// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface DescribableLogDirTopic {
  topic: string;
  partitions: number[];
}

export interface DescribeLogDirsRequest {
  topics: DescribableLogDirTopic[] | null;
}

export interface DescribeLogDirsPartition {
  partitionIndex: number;
  partitionSize: bigint;
  offsetLag: bigint;
  isFutureKey: boolean;
}

export interface DescribeLogDirsTopic {
  name: string;
  partitions: DescribeLogDirsPartition[];
}

export interface DescribeLogDirsResult {
  errorCode: number;
  logDir: string;
  topics: DescribeLogDirsTopic[];
  totalBytes: bigint;
  usableBytes: bigint;
  isCordoned: boolean;
}

export interface DescribeLogDirsResponse {
  throttleTimeMs: number;
  errorCode: number;
  results: DescribeLogDirsResult[];
}

export const DescribeLogDirs: Api<DescribeLogDirsRequest, DescribeLogDirsResponse> = {
  name: 'DescribeLogDirs',
  key: 35,
  request: {
    name: 'DescribeLogDirsRequest',
    minVersion: 1,
    maxVersion: 5,
    flexibleFrom: 2,
    fields: [
      [
        'topics',
        {
          array: {
            struct: [
              ['topic', 'string', '0+'],
              ['partitions', { array: 'int32' }, '0+'],
            ],
          },
        },
        '0+',
        { nullable: '0+' },
      ],
    ],
  },
  response: {
    name: 'DescribeLogDirsResponse',
    minVersion: 1,
    maxVersion: 5,
    flexibleFrom: 2,
    fields: [
      ['throttleTimeMs', 'int32', '0+'],
      ['errorCode', 'int16', '3+'],
      [
        'results',
        {
          array: {
            struct: [
              ['errorCode', 'int16', '0+'],
              ['logDir', 'string', '0+'],
              [
                'topics',
                {
                  array: {
                    struct: [
                      ['name', 'string', '0+'],
                      [
                        'partitions',
                        {
                          array: {
                            struct: [
                              ['partitionIndex', 'int32', '0+'],
                              ['partitionSize', 'int64', '0+'],
                              ['offsetLag', 'int64', '0+'],
                              ['isFutureKey', 'bool', '0+'],
                            ],
                          },
                        },
                        '0+',
                      ],
                    ],
                  },
                },
                '0+',
              ],
              ['totalBytes', 'int64', '4+', { default: -1n }],
              ['usableBytes', 'int64', '4+', { default: -1n }],
              ['isCordoned', 'bool', '5+'],
            ],
          },
        },
        '0+',
      ],
    ],
  },
};
