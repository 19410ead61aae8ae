/** Reads a seed on the client's side, and sends its topics. This file loads at the first `seed()`. */
import type { SeedTopic } from '../../admin/seed/read.ts';
import { badSeed, type SourceLocation } from '../../admin/seed/source.ts';
import { UserError } from '../../host/errors.ts';
import { readSeedArgument } from '../../testing/seeds.ts';
import type { SeedResult } from '../../testing/types.ts';
import { newRecordToJson } from '../record-json.ts';
import type { ApiClient } from './api-client.ts';

/** The broker names a mistake by its place in the request. This returns the error for its place in the user's seed. */
function relocate({ message }: UserError, seed: readonly SeedTopic[]): UserError | undefined {
  const [, topicIndex, recordIndex, setting = '', problem] =
    /^seed\.topics\[(\d+)\](?:\.records\[(\d+)\]|\.config\.(.*?))?: (.*)$/s.exec(message) ?? [];
  const topic = seed[Number(topicIndex)];
  const place: SourceLocation | undefined =
    topic?.records[Number(recordIndex)]?.place ?? topic?.settingPlaces.get(setting) ?? topic?.place;
  return place && badSeed(place, problem!);
}

export async function sendSeed(client: ApiClient, given: unknown): Promise<SeedResult> {
  const seed = readSeedArgument(given);
  const topics = seed.map(({ name, partitions, replicas, config, records }) => ({
    name,
    partitions,
    replicas,
    config,
    records: records.map(newRecordToJson),
  }));
  try {
    return await client.json({ method: 'POST', path: '/api/seed', body: { topics } });
  } catch (error) {
    throw (error instanceof UserError && relocate(error, seed)) || error;
  }
}
