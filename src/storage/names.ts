/** The names of the files and directories in a data directory. */
import { type Random, randomUuidBytes } from '../host/random.ts';
import { topicNameProblem } from '../protocol/topic-name.ts';

export const PARTITION_METADATA_FILE = 'partition.metadata';
export const CLEAN_SHUTDOWN_FILE = '.kafka_cleanshutdown';
export const formatCleanShutdownFile = (brokerEpoch: bigint): string =>
  `{"version":0,"brokerEpoch":${brokerEpoch}}`;
/** Marks the newer directory while a replica's move has left the partition in two. See replica/replica-mover.ts. */
export const MOVED_HERE_FILE = 'ottla-moved-here';
export const LEADER_EPOCHS_FILE = 'leader-epoch-checkpoint';
/**
 * `quorum-state` and `ottla-takeover.json` are in the metadata log's directory. The second file is Ottla's own, and
 * Kafka ignores it.
 */
export const QUORUM_STATE_FILE = 'quorum-state';
export const TAKEOVER_FILE = 'ottla-takeover.json';

const MAX_FILE_NAME_LENGTH = 255;

export interface TopicPartition {
  readonly topic: string;
  readonly index: number;
}

export type OffsetFileKind = 'log' | 'index' | 'timeindex' | 'txnindex' | 'snapshot';

export function offsetFileName(offset: number, kind: OffsetFileKind): string {
  return `${String(offset).padStart(20, '0')}.${kind}`;
}

export function parseOffsetFileName(name: string): { offset: number; kind: OffsetFileKind } | undefined {
  const match = /^(\d{20})\.(log|index|timeindex|txnindex|snapshot)$/.exec(name);
  const offset = Number(match?.[1]);
  return Number.isSafeInteger(offset) ? { offset, kind: match?.[2] as OffsetFileKind } : undefined;
}

export function partitionName({ topic, index }: TopicPartition): string {
  return `${topic}-${index}`;
}

export function parsePartitionName(name: string): TopicPartition | undefined {
  const [, topic, index] = /^(.+)-(0|[1-9]\d{0,9})$/.exec(name) ?? [];
  return topic === undefined || topicNameProblem(topic) ? undefined : { topic, index: Number(index) };
}

/**
 * The suffix of a partition directory that is out of use. A `delete` directory is removed later, and a `stray` one is
 * kept. A `future` one is the copy of a replica that is moving between log directories.
 */
export type DirectorySuffix = 'delete' | 'stray' | 'future';

export function suffixedPartitionName(
  { topic, index }: TopicPartition,
  directorySuffix: DirectorySuffix,
  random: Random,
): string {
  const suffix = `-${index}.${randomUuidBytes(random).toString('hex')}-${directorySuffix}`;
  return topic.slice(0, MAX_FILE_NAME_LENGTH - suffix.length) + suffix;
}

/** Whether the name of the partition's `-future` directory has room for the whole topic name. */
export function fitsFutureName({ topic, index }: TopicPartition): boolean {
  return `${topic}-${index}.-future`.length + 32 <= MAX_FILE_NAME_LENGTH;
}

export function parseDirectorySuffix(name: string): DirectorySuffix | undefined {
  return /-\d+\.[\da-f]{32}-(delete|stray|future)$/.exec(name)?.[1] as DirectorySuffix | undefined;
}
