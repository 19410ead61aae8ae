/**
 * Records which topics existed when Apache Kafka last ran on this data directory. `RetentionHolds` uses the
 * list to protect the records of those topics.
 *
 * Kafka holds a Raft election at each start, and so rewrites `quorum-state`. Ottla never changes an existing
 * `quorum-state`, and stores a copy of it with the list. If the file differs from that copy, Kafka has run in
 * the meantime, and the list is built again. The list is stored in the metadata log's directory, in a file
 * that Kafka ignores. A directory on which only Ottla has run has no such file.
 */
import { join } from 'node:path';
import type { Disk } from '../host/disk.ts';
import { readJson, syncFile, writeFile } from '../host/files.ts';
import type { MetadataImage } from '../metadata/image.ts';
import type { MetadataRecord } from '../metadata/records.ts';
import type { StoredMetadata } from '../metadata/stored.ts';
import { type KafkaTopics, storedRetentionLimits } from '../replica/retention-holds.ts';
import type { LogManager } from '../storage/log-manager.ts';
import { QUORUM_STATE_FILE, TAKEOVER_FILE } from '../storage/names.ts';

interface Takeover {
  /** The content of the `quorum-state` file that Kafka left, or the empty string if Kafka left none. */
  readonly quorumState: string;
  readonly topics: KafkaTopics;
}

/**
 * Returns the content of `quorum-state` if Kafka wrote it, and otherwise the empty string. Ottla writes an
 * empty `currentVoters`. In Kafka's file that field has voters or is absent.
 */
function readKafkaQuorumState(disk: Disk, directory: string): string {
  const state = readJson(disk, join(directory, QUORUM_STATE_FILE)) as
    | { currentVoters?: unknown[] }
    | undefined;
  return state === undefined || state?.currentVoters?.length === 0 ? '' : JSON.stringify(state);
}

function listKafkaTopics(
  image: MetadataImage,
  nodeId: number,
  activation: readonly MetadataRecord[],
): KafkaTopics {
  const adopted = activation.flatMap(({ kind, body }) =>
    kind === 'TopicRecord' ? { ...body, id: body.topicId } : [],
  );
  return Object.fromEntries(
    [...image.topics(), ...adopted].map(({ id, name }) => [id, storedRetentionLimits(image, nodeId, name)]),
  );
}

/**
 * Returns the topics that Kafka has had in this directory, and updates the stored list if needed. Call this
 * before the controller writes anything, with the activation records that it is about to write. The list is
 * synced to disk when the promise resolves.
 */
export async function recordKafkaTopics(
  { context: { disk }, metadataLogPath, nodeId }: LogManager,
  { image, voterIds }: StoredMetadata,
  activation: readonly MetadataRecord[],
): Promise<KafkaTopics> {
  const path = join(metadataLogPath, TAKEOVER_FILE);
  const quorumState = readKafkaQuorumState(disk, metadataLogPath);
  const isAdopting = activation.some(({ kind }) => kind === 'TopicRecord');
  const known = readJson(disk, path) as Partial<Takeover> | undefined;
  if (known?.topics && known.quorumState === quorumState && !isAdopting) return known.topics;
  // Only Kafka's controllers write voter ids to the metadata log, so voter ids also show that Kafka has run
  // here.
  if (!quorumState && !isAdopting && voterIds.length === 0 && !disk.stat(path)) return {};

  const takeover: Takeover = { quorumState, topics: listKafkaTopics(image, nodeId, activation) };
  disk.makeDirectory(metadataLogPath);
  writeFile(disk, path, `${JSON.stringify(takeover)}\n`);
  await syncFile(disk, path);
  await disk.syncDirectory(metadataLogPath);
  return takeover.topics;
}
