// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';
import type { Uuid } from '../uuid.ts';

export interface AcknowledgementBatch {
  firstOffset: bigint;
  lastOffset: bigint;
  acknowledgeTypes: number[];
}

export interface AcknowledgePartition {
  partitionIndex: number;
  acknowledgementBatches: AcknowledgementBatch[];
}

export interface AcknowledgeTopic {
  topicId: Uuid;
  partitions: AcknowledgePartition[];
}

export interface ShareAcknowledgeRequest {
  groupId: string | null;
  memberId: string | null;
  shareSessionEpoch: number;
  isRenewAck: boolean;
  topics: AcknowledgeTopic[];
}

export interface LeaderIdAndEpoch {
  leaderId: number;
  leaderEpoch: number;
}

export interface PartitionData {
  partitionIndex: number;
  errorCode: number;
  errorMessage: string | null;
  currentLeader: LeaderIdAndEpoch;
}

export interface ShareAcknowledgeTopicResponse {
  topicId: Uuid;
  partitions: PartitionData[];
}

export interface NodeEndpoint {
  nodeId: number;
  host: string;
  port: number;
  rack: string | null;
}

export interface ShareAcknowledgeResponse {
  throttleTimeMs: number;
  errorCode: number;
  errorMessage: string | null;
  acquisitionLockTimeoutMs: number;
  responses: ShareAcknowledgeTopicResponse[];
  nodeEndpoints: NodeEndpoint[];
}

export const ShareAcknowledge: Api<ShareAcknowledgeRequest, ShareAcknowledgeResponse> = {
  name: 'ShareAcknowledge',
  key: 79,
  request: {
    name: 'ShareAcknowledgeRequest',
    minVersion: 1,
    maxVersion: 2,
    flexibleFrom: 0,
    fields: [
      ['groupId', 'string', '0+', { nullable: '0+', default: null }],
      ['memberId', 'string', '0+', { nullable: '0+' }],
      ['shareSessionEpoch', 'int32', '0+'],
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
    ],
  },
  response: {
    name: 'ShareAcknowledgeResponse',
    minVersion: 1,
    maxVersion: 2,
    flexibleFrom: 0,
    fields: [
      ['throttleTimeMs', 'int32', '0+'],
      ['errorCode', 'int16', '0+'],
      ['errorMessage', 'string', '0+', { nullable: '0+', default: null }],
      ['acquisitionLockTimeoutMs', 'int32', '2+'],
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
