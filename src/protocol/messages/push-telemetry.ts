// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';
import type { Uuid } from '../uuid.ts';

export interface PushTelemetryRequest {
  clientInstanceId: Uuid;
  subscriptionId: number;
  terminating: boolean;
  compressionType: number;
  metrics: Buffer;
}

export interface PushTelemetryResponse {
  throttleTimeMs: number;
  errorCode: number;
}

export const PushTelemetry: Api<PushTelemetryRequest, PushTelemetryResponse> = {
  name: 'PushTelemetry',
  key: 72,
  request: {
    name: 'PushTelemetryRequest',
    minVersion: 0,
    maxVersion: 0,
    flexibleFrom: 0,
    fields: [
      ['clientInstanceId', 'uuid', '0+'],
      ['subscriptionId', 'int32', '0+'],
      ['terminating', 'bool', '0+'],
      ['compressionType', 'int8', '0+'],
      ['metrics', 'bytes', '0+'],
    ],
  },
  response: {
    name: 'PushTelemetryResponse',
    minVersion: 0,
    maxVersion: 0,
    flexibleFrom: 0,
    fields: [
      ['throttleTimeMs', 'int32', '0+'],
      ['errorCode', 'int16', '0+'],
    ],
  },
};
