import { type Random, randomUuidBytes } from '../host/random.ts';

/** A UUID in the form that Kafka prints: its 16 bytes as 22 characters of base64url. */
export type Uuid = string;

export const ZERO_UUID: Uuid = 'AAAAAAAAAAAAAAAAAAAAAA';

export function randomUuid(random: Random): Uuid {
  for (;;) {
    const id = randomUuidBytes(random).toString('base64url');
    // As in Kafka, an id never starts with a dash, because a command line would take it for a flag.
    if (!id.startsWith('-')) return id;
  }
}
