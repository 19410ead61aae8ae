/** A principal is a string such as `User:alice`. Requests give its type and its name separately. */
import type { Peer } from '../network/peer.ts';
import { decode, encodeTo } from '../protocol/codec/codec.ts';
import { Writer } from '../protocol/codec/writer.ts';
import { DefaultPrincipalData } from '../protocol/messages/principal.ts';

export interface PrincipalParts {
  readonly principalType: string;
  readonly principalName: string;
}

export function splitPrincipal(principal: string): PrincipalParts {
  const colon = principal.indexOf(':');
  return { principalType: principal.slice(0, colon), principalName: principal.slice(colon + 1) };
}

export function joinPrincipal({ principalType, principalName }: PrincipalParts): string {
  return `${principalType}:${principalName}`;
}

/**
 * Serializes a principal for an Envelope as `| i16 version | DefaultPrincipalData |`, which Kafka's
 * DefaultKafkaPrincipalBuilder reads.
 */
export function encodePrincipal({ principal, login }: Peer): Buffer {
  const { principalType: type, principalName: name } = splitPrincipal(principal);
  const writer = new Writer();
  writer.int16(0);
  encodeTo(writer, DefaultPrincipalData, 0, { type, name, tokenAuthenticated: login === 'delegation token' });
  return writer.toBuffer();
}

export function decodePrincipal(bytes: Buffer): string {
  const { type, name } = decode(DefaultPrincipalData, 0, bytes.subarray(2));
  return `${type}:${name}`;
}
