// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';
import type { Uuid } from '../uuid.ts';

export interface GetTelemetrySubscriptionsRequest {
  clientInstanceId: Uuid;
}

export interface GetTelemetrySubscriptionsResponse {
  throttleTimeMs: number;
  errorCode: number;
  clientInstanceId: Uuid;
  subscriptionId: number;
  acceptedCompressionTypes: number[];
  pushIntervalMs: number;
  telemetryMaxBytes: number;
  deltaTemporality: boolean;
  requestedMetrics: string[];
}

export const GetTelemetrySubscriptions: Api<
  GetTelemetrySubscriptionsRequest,
  GetTelemetrySubscriptionsResponse
> = {
  name: 'GetTelemetrySubscriptions',
  key: 71,
  request: {
    name: 'GetTelemetrySubscriptionsRequest',
    minVersion: 0,
    maxVersion: 0,
    flexibleFrom: 0,
    fields: [['clientInstanceId', 'uuid', '0+']],
  },
  response: {
    name: 'GetTelemetrySubscriptionsResponse',
    minVersion: 0,
    maxVersion: 0,
    flexibleFrom: 0,
    fields: [
      ['throttleTimeMs', 'int32', '0+'],
      ['errorCode', 'int16', '0+'],
      ['clientInstanceId', 'uuid', '0+'],
      ['subscriptionId', 'int32', '0+'],
      ['acceptedCompressionTypes', { array: 'int8' }, '0+'],
      ['pushIntervalMs', 'int32', '0+'],
      ['telemetryMaxBytes', 'int32', '0+'],
      ['deltaTemporality', 'bool', '0+'],
      ['requestedMetrics', { array: 'string' }, '0+'],
    ],
  },
};
