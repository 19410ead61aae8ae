// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';
import type { Uuid } from '../uuid.ts';

export interface PartitionProduceData {
  index: number;
  records: Buffer | null;
}

export interface TopicProduceData {
  name: string;
  topicId: Uuid;
  partitionData: PartitionProduceData[];
}

export interface ProduceRequest {
  transactionalId: string | null;
  acks: number;
  timeoutMs: number;
  topicData: TopicProduceData[];
}

export interface BatchIndexAndErrorMessage {
  batchIndex: number;
  batchIndexErrorMessage: string | null;
}

export interface LeaderIdAndEpoch {
  leaderId: number;
  leaderEpoch: number;
}

export interface PartitionProduceResponse {
  index: number;
  errorCode: number;
  baseOffset: bigint;
  logAppendTimeMs: bigint;
  logStartOffset: bigint;
  recordErrors: BatchIndexAndErrorMessage[];
  errorMessage: string | null;
  currentLeader: LeaderIdAndEpoch;
}

export interface TopicProduceResponse {
  name: string;
  topicId: Uuid;
  partitionResponses: PartitionProduceResponse[];
}

export interface NodeEndpoint {
  nodeId: number;
  host: string;
  port: number;
  rack: string | null;
}

export interface ProduceResponse {
  responses: TopicProduceResponse[];
  throttleTimeMs: number;
  nodeEndpoints: NodeEndpoint[];
}

export const Produce: Api<ProduceRequest, ProduceResponse> = {
  name: 'Produce',
  key: 0,
  request: {
    name: 'ProduceRequest',
    minVersion: 3,
    maxVersion: 13,
    flexibleFrom: 9,
    fields: [
      ['transactionalId', 'string', '3+', { nullable: '3+', default: null }],
      ['acks', 'int16', '0+'],
      ['timeoutMs', 'int32', '0+'],
      [
        'topicData',
        {
          array: {
            struct: [
              ['name', 'string', '0-12'],
              ['topicId', 'uuid', '13+'],
              [
                'partitionData',
                {
                  array: {
                    struct: [
                      ['index', 'int32', '0+'],
                      ['records', 'records', '0+', { nullable: '0+', default: null }],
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
    name: 'ProduceResponse',
    minVersion: 3,
    maxVersion: 13,
    flexibleFrom: 9,
    fields: [
      [
        'responses',
        {
          array: {
            struct: [
              ['name', 'string', '0-12'],
              ['topicId', 'uuid', '13+'],
              [
                'partitionResponses',
                {
                  array: {
                    struct: [
                      ['index', 'int32', '0+'],
                      ['errorCode', 'int16', '0+'],
                      ['baseOffset', 'int64', '0+'],
                      ['logAppendTimeMs', 'int64', '2+', { default: -1n }],
                      ['logStartOffset', 'int64', '5+', { default: -1n }],
                      [
                        'recordErrors',
                        {
                          array: {
                            struct: [
                              ['batchIndex', 'int32', '8+'],
                              ['batchIndexErrorMessage', 'string', '8+', { nullable: '8+', default: null }],
                            ],
                          },
                        },
                        '8+',
                      ],
                      ['errorMessage', 'string', '8+', { nullable: '8+', default: null }],
                      [
                        'currentLeader',
                        {
                          struct: [
                            ['leaderId', 'int32', '10+', { default: -1 }],
                            ['leaderEpoch', 'int32', '10+', { default: -1 }],
                          ],
                        },
                        '10+',
                        { tag: 0 },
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
      ['throttleTimeMs', 'int32', '1+'],
      [
        'nodeEndpoints',
        {
          array: {
            struct: [
              ['nodeId', 'int32', '10+'],
              ['host', 'string', '10+'],
              ['port', 'int32', '10+'],
              ['rack', 'string', '10+', { nullable: '10+', default: null }],
            ],
          },
        },
        '10+',
        { tag: 0 },
      ],
    ],
  },
};
