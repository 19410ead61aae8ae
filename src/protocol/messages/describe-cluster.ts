// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface DescribeClusterRequest {
  includeClusterAuthorizedOperations: boolean;
  endpointType: number;
  includeFencedBrokers: boolean;
}

export interface DescribeClusterBroker {
  brokerId: number;
  host: string;
  port: number;
  rack: string | null;
  isFenced: boolean;
}

export interface DescribeClusterResponse {
  throttleTimeMs: number;
  errorCode: number;
  errorMessage: string | null;
  endpointType: number;
  clusterId: string;
  controllerId: number;
  brokers: DescribeClusterBroker[];
  clusterAuthorizedOperations: number;
}

export const DescribeCluster: Api<DescribeClusterRequest, DescribeClusterResponse> = {
  name: 'DescribeCluster',
  key: 60,
  request: {
    name: 'DescribeClusterRequest',
    minVersion: 0,
    maxVersion: 2,
    flexibleFrom: 0,
    fields: [
      ['includeClusterAuthorizedOperations', 'bool', '0+'],
      ['endpointType', 'int8', '1+', { default: 1 }],
      ['includeFencedBrokers', 'bool', '2+'],
    ],
  },
  response: {
    name: 'DescribeClusterResponse',
    minVersion: 0,
    maxVersion: 2,
    flexibleFrom: 0,
    fields: [
      ['throttleTimeMs', 'int32', '0+'],
      ['errorCode', 'int16', '0+'],
      ['errorMessage', 'string', '0+', { nullable: '0+', default: null }],
      ['endpointType', 'int8', '1+', { default: 1 }],
      ['clusterId', 'string', '0+'],
      ['controllerId', 'int32', '0+', { default: -1 }],
      [
        'brokers',
        {
          array: {
            struct: [
              ['brokerId', 'int32', '0+'],
              ['host', 'string', '0+'],
              ['port', 'int32', '0+'],
              ['rack', 'string', '0+', { nullable: '0+', default: null }],
              ['isFenced', 'bool', '2+'],
            ],
          },
        },
        '0+',
      ],
      ['clusterAuthorizedOperations', 'int32', '0+', { default: -2147483648 }],
    ],
  },
};
