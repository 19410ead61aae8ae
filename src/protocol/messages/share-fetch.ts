// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';
import type { Uuid } from '../uuid.ts';

export interface AcknowledgementBatch {
  firstOffset: bigint;
  lastOffset: bigint;
  acknowledgeTypes: number[];
}

export interface FetchPartition {
  partitionIndex: number;
  partitionMaxBytes: number;
  acknowledgementBatches: AcknowledgementBatch[];
}

export interface FetchTopic {
  topicId: Uuid;
  partitions: FetchPartition[];
}

export interface ForgottenTopic {
  topicId: Uuid;
  partitions: number[];
}

export interface ShareFetchRequest {
  groupId: string | null;
  memberId: string | null;
  shareSessionEpoch: number;
  maxWaitMs: number;
  minBytes: number;
  maxBytes: number;
  maxRecords: number;
  batchSize: number;
  shareAcquireMode: number;
  isRenewAck: boolean;
  topics: FetchTopic[];
  forgottenTopicsData: ForgottenTopic[];
}

export interface LeaderIdAndEpoch {
  leaderId: number;
  leaderEpoch: number;
}

export interface AcquiredRecords {
  firstOffset: bigint;
  lastOffset: bigint;
  deliveryCount: number;
}

export interface PartitionData {
  partitionIndex: number;
  errorCode: number;
  errorMessage: string | null;
  acknowledgeErrorCode: number;
  acknowledgeErrorMessage: string | null;
  currentLeader: LeaderIdAndEpoch;
  records: Buffer | null;
  acquiredRecords: AcquiredRecords[];
}

export interface ShareFetchableTopicResponse {
  topicId: Uuid;
  partitions: PartitionData[];
}

export interface NodeEndpoint {
  nodeId: number;
  host: string;
  port: number;
  rack: string | null;
}

export interface ShareFetchResponse {
  throttleTimeMs: number;
  errorCode: number;
  errorMessage: string | null;
  acquisitionLockTimeoutMs: number;
  responses: ShareFetchableTopicResponse[];
  nodeEndpoints: NodeEndpoint[];
}

export const ShareFetch: Api<ShareFetchRequest, ShareFetchResponse> = {
  name: 'ShareFetch',
  key: 78,
  request: {
    name: 'ShareFetchRequest',
    minVersion: 1,
    maxVersion: 2,
    flexibleFrom: 0,
    fields: [
      ['groupId', 'string', '0+', { nullable: '0+', default: null }],
      ['memberId', 'string', '0+', { nullable: '0+' }],
      ['shareSessionEpoch', 'int32', '0+'],
      ['maxWaitMs', 'int32', '0+'],
      ['minBytes', 'int32', '0+'],
      ['maxBytes', 'int32', '0+', { default: 2147483647 }],
      ['maxRecords', 'int32', '1+'],
      ['batchSize', 'int32', '1+'],
      ['shareAcquireMode', 'int8', '2+'],
      ['isRenewAck', 'bool', '2+'],
      [
        'topics',
        {
          array: {
            struct: [
              ['topicId', 'uuid', '0+'],
              [
                'partitions',
                {
                  array: {
                    struct: [
                      ['partitionIndex', 'int32', '0+'],
                      ['partitionMaxBytes', 'int32', '0'],
                      [
                        'acknowledgementBatches',
                        {
                          array: {
                            struct: [
                              ['firstOffset', 'int64', '0+'],
                              ['lastOffset', 'int64', '0+'],
                              ['acknowledgeTypes', { array: 'int8' }, '0+'],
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
            ],
          },
        },
        '0+',
      ],
      [
        'forgottenTopicsData',
        {
          array: {
            struct: [
              ['topicId', 'uuid', '0+'],
              ['partitions', { array: 'int32' }, '0+'],
            ],
          },
        },
        '0+',
      ],
    ],
  },
  response: {
    name: 'ShareFetchResponse',
    minVersion: 1,
    maxVersion: 2,
    flexibleFrom: 0,
    fields: [
      ['throttleTimeMs', 'int32', '0+'],
      ['errorCode', 'int16', '0+'],
      ['errorMessage', 'string', '0+', { nullable: '0+', default: null }],
      ['acquisitionLockTimeoutMs', 'int32', '1+'],
      [
        'responses',
        {
          array: {
            struct: [
              ['topicId', 'uuid', '0+'],
              [
                'partitions',
                {
                  array: {
                    struct: [
                      ['partitionIndex', 'int32', '0+'],
                      ['errorCode', 'int16', '0+'],
                      ['errorMessage', 'string', '0+', { nullable: '0+', default: null }],
                      ['acknowledgeErrorCode', 'int16', '0+'],
                      ['acknowledgeErrorMessage', 'string', '0+', { nullable: '0+', default: null }],
                      [
                        'currentLeader',
                        {
                          struct: [
                            ['leaderId', 'int32', '0+'],
                            ['leaderEpoch', 'int32', '0+'],
                          ],
                        },
                        '0+',
                      ],
                      ['records', 'records', '0+', { nullable: '0', default: null }],
                      [
                        'acquiredRecords',
                        {
                          array: {
                            struct: [
                              ['firstOffset', 'int64', '0+'],
                              ['lastOffset', 'int64', '0+'],
                              ['deliveryCount', 'int16', '0+'],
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
            ],
          },
        },
        '0+',
      ],
      [
        'nodeEndpoints',
        {
          array: {
            struct: [
              ['nodeId', 'int32', '0+'],
              ['host', 'string', '0+'],
              ['port', 'int32', '0+'],
              ['rack', 'string', '0+', { nullable: '0+', default: null }],
            ],
          },
        },
        '0+',
      ],
    ],
  },
};
