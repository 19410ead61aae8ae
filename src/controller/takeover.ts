/**
 * Remembers which topics of a directory Kafka has had, for `RetentionHolds`.
 *
 * Kafka rewrites `quorum-state` at each of its starts, since it holds an election, and Ottla leaves that file alone. So
 * Kafka has run since Ottla last looked if the file differs from the copy that Ottla keeps beside the list. The list
 * lies in the metadata log's directory, in a file that Kafka ignores. A directory that only Ottla has run on has none.
 */
import { join } from 'node:path';
import type { Disk } from '../host/disk.ts';
import { readJson, syncFile, writeFile } from '../host/files.ts';
import type { MetadataImage } from '../metadata/image.ts';
import type { MetadataRecord } from '../metadata/records.ts';
import type { StoredMetadata } from '../metadata/stored.ts';
import { type KafkaTopics, storedLimitsOf } from '../replica/retention-holds.ts';
import type { LogStore } from '../storage/log-store.ts';
import { QUORUM_STATE_FILE, TAKEOVER_FILE } from '../storage/names.ts';

interface Takeover {
  /** The `quorum-state` that Kafka left, or nothing if it left none. */
  readonly quorumState: string;
  readonly topics: KafkaTopics;
}

/** Empty unless Kafka wrote the file. Ottla's own lists no voters, and Kafka's has some or lacks the field. */
function kafkaQuorumState(disk: Disk, directory: string): string {
  const state = readJson(disk, join(directory, QUORUM_STATE_FILE)) as
    | { currentVoters?: unknown[] }
    | undefined;
  return state === undefined || state?.currentVoters?.length === 0 ? '' : JSON.stringify(state);
}

function topicsIn(image: MetadataImage, nodeId: number, activation: readonly MetadataRecord[]): KafkaTopics {
  const adopted = activation.flatMap(({ kind, body }) =>
    kind === 'TopicRecord' ? { ...body, id: body.topicId } : [],
  );
  return Object.fromEntries(
    [...image.topics(), ...adopted].map(({ id, name }) => [id, storedLimitsOf(image, nodeId, name)]),
  );
}

/** Call it before the controller writes, with the records that it is about to write. The list is synced when this ends. */
export async function recordTakeover(
  { context: { disk }, metadataLogPath, nodeId }: LogStore,
  { image, voterIds }: StoredMetadata,
  activation: readonly MetadataRecord[],
): Promise<KafkaTopics> {
  const path = join(metadataLogPath, TAKEOVER_FILE);
  const quorumState = kafkaQuorumState(disk, metadataLogPath);
  const isAdopting = activation.some(({ kind }) => kind === 'TopicRecord');
  const known = readJson(disk, path) as Partial<Takeover> | undefined;
  if (known?.topics && known.quorumState === quorumState && !isAdopting) return known.topics;
  // Only Kafka's controllers write the names of voters to the log.
  if (!quorumState && !isAdopting && voterIds.length === 0 && !disk.stat(path)) return {};

  const takeover: Takeover = { quorumState, topics: topicsIn(image, nodeId, activation) };
  disk.makeDirectory(metadataLogPath);
  writeFile(disk, path, `${JSON.stringify(takeover)}\n`);
  await syncFile(disk, path);
  await disk.syncDirectory(metadataLogPath);
  return takeover.topics;
}
