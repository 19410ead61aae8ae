import { type Random, randomUuidBytes } from '../host/random.ts';

/** Sixteen bytes as Kafka prints them: 22 characters of base64url. */
export type Uuid = string;

export const ZERO_UUID: Uuid = 'AAAAAAAAAAAAAAAAAAAAAA';

export function randomUuid(random: Random): Uuid {
  for (;;) {
    const id = randomUuidBytes(random).toString('base64url');
    // A leading dash would read as a flag on a command line.
    if (!id.startsWith('-')) return id;
  }
}
