// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Schema } from '../codec/schema.ts';

export interface DefaultPrincipalData {
  type: string;
  name: string;
  tokenAuthenticated: boolean;
}

export const DefaultPrincipalData: Schema<DefaultPrincipalData> = {
  name: 'DefaultPrincipalData',
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: 0,
  fields: [
    ['type', 'string', '0+'],
    ['name', 'string', '0+'],
    ['tokenAuthenticated', 'bool', '0+'],
  ],
};
