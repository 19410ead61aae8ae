// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface TopologyDescriptionNode {
  name: string;
  nodeType: number;
  sourceTopics: string[];
  sinkTopic: string | null;
  stores: string[];
  successors: string[];
}

export interface TopologyDescriptionSubtopology {
  subtopologyId: string;
  nodes: TopologyDescriptionNode[];
}

export interface TopologyDescriptionGlobalStore {
  source: TopologyDescriptionNode;
  processor: TopologyDescriptionNode;
}

export interface TopologyDescription {
  subtopologies: TopologyDescriptionSubtopology[];
  globalStores: TopologyDescriptionGlobalStore[];
}

export interface StreamsGroupTopologyDescriptionUpdateRequest {
  groupId: string;
  memberId: string;
  topologyEpoch: number;
  topologyDescription: TopologyDescription;
}

export interface StreamsGroupTopologyDescriptionUpdateResponse {
  throttleTimeMs: number;
  errorCode: number;
  errorMessage: string | null;
}

export const StreamsGroupTopologyDescriptionUpdate: Api<
  StreamsGroupTopologyDescriptionUpdateRequest,
  StreamsGroupTopologyDescriptionUpdateResponse
> = {
  name: 'StreamsGroupTopologyDescriptionUpdate',
  key: 93,
  request: {
    name: 'StreamsGroupTopologyDescriptionUpdateRequest',
    minVersion: 0,
    maxVersion: 0,
    flexibleFrom: 0,
    fields: [
      ['groupId', 'string', '0+'],
      ['memberId', 'string', '0+'],
      ['topologyEpoch', 'int32', '0+'],
      [
        'topologyDescription',
        {
          struct: [
            [
              'subtopologies',
              {
                array: {
                  struct: [
                    ['subtopologyId', 'string', '0+'],
                    [
                      'nodes',
                      {
                        array: {
                          struct: [
                            ['name', 'string', '0+'],
                            ['nodeType', 'int8', '0+'],
                            ['sourceTopics', { array: 'string' }, '0+'],
                            ['sinkTopic', 'string', '0+', { nullable: '0+', default: null }],
                            ['stores', { array: 'string' }, '0+'],
                            ['successors', { array: 'string' }, '0+'],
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
              'globalStores',
              {
                array: {
                  struct: [
                    [
                      'source',
                      {
                        struct: [
                          ['name', 'string', '0+'],
                          ['nodeType', 'int8', '0+'],
                          ['sourceTopics', { array: 'string' }, '0+'],
                          ['sinkTopic', 'string', '0+', { nullable: '0+', default: null }],
                          ['stores', { array: 'string' }, '0+'],
                          ['successors', { array: 'string' }, '0+'],
                        ],
                      },
                      '0+',
                    ],
                    [
                      'processor',
                      {
                        struct: [
                          ['name', 'string', '0+'],
                          ['nodeType', 'int8', '0+'],
                          ['sourceTopics', { array: 'string' }, '0+'],
                          ['sinkTopic', 'string', '0+', { nullable: '0+', default: null }],
                          ['stores', { array: 'string' }, '0+'],
                          ['successors', { array: 'string' }, '0+'],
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
        '0+',
      ],
    ],
  },
  response: {
    name: 'StreamsGroupTopologyDescriptionUpdateResponse',
    minVersion: 0,
    maxVersion: 0,
    flexibleFrom: 0,
    fields: [
      ['throttleTimeMs', 'int32', '0+'],
      ['errorCode', 'int16', '0+'],
      ['errorMessage', 'string', '0+', { nullable: '0+', default: null }],
    ],
  },
};
