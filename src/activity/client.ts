import { quote } from '../host/wording.ts';
import { nameBytes } from './bounds.ts';
import type { RecordWriter } from './types.ts';

interface ClientFields {
  readonly source: RecordWriter['source'];
  readonly nodeId: number;
  readonly connectionId: number | null;
  readonly clientId: string | null;
  readonly principal: string | null;
  readonly software: string | null;
  readonly softwareVersion: string | null;
  readonly address: string | null;
}

/**
 * Who did something. Entries and offset ranges refer to this object and not to the connection, so they keep little
 * memory alive. It never changes: a connection gets a new one when its client id or its principal does.
 */
export interface Client extends ClientFields {
  /** An upper bound for the memory of this object and its names. */
  readonly bytes: number;
}

const CLIENT_OBJECT_BYTES = 100;

/** The names must have passed through `clipName`. */
export function createClient(nodeId: number, fields: Partial<ClientFields>): Client {
  const { source = 'client', connectionId = null, clientId = null, principal = null } = fields;
  const { software = null, softwareVersion = null, address = null } = fields;
  const names = [clientId, principal, software, softwareVersion, address];
  const bytes = names.reduce((sum, name) => sum + nameBytes(name), CLIENT_OBJECT_BYTES);
  return { source, nodeId, connectionId, clientId, principal, software, softwareVersion, address, bytes };
}

const OWN_SUBJECTS = {
  kit: 'The test kit or the HTTP API',
  start: "The broker's start",
  broker: "The broker's dead-letter writer",
};

/** Names the client as the subject of a sentence, such as `Client "billing"`. */
export function clientSubject({ source, clientId, address }: Client): string {
  if (source !== 'client') return OWN_SUBJECTS[source];
  if (clientId) return `Client ${quote(clientId)}`;
  return address ? `A client at ${address}` : 'A client';
}
