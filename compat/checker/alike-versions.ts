/**
 * Most scenarios send a recent version of an API, and would get the same answer from Kafka in some older versions. This
 * table lists those versions, so that an older broker is judged by these scenarios too. `older.test.ts` checks it
 * against Kafka.
 */
import { type Api, type Field, type FieldType, includesVersion } from '../../src/protocol/codec/schema.ts';
import { CreatePartitions } from '../../src/protocol/messages/create-partitions.ts';
import { CreateTopics } from '../../src/protocol/messages/create-topics.ts';
import { DescribeConfigs } from '../../src/protocol/messages/describe-configs.ts';
import { DescribeGroups } from '../../src/protocol/messages/describe-groups.ts';
import { Fetch } from '../../src/protocol/messages/fetch.ts';
import { Heartbeat } from '../../src/protocol/messages/heartbeat.ts';
import { JoinGroup } from '../../src/protocol/messages/join-group.ts';
import { LeaveGroup } from '../../src/protocol/messages/leave-group.ts';
import { ListOffsets } from '../../src/protocol/messages/list-offsets.ts';
import { Metadata } from '../../src/protocol/messages/metadata.ts';
import { OffsetCommit } from '../../src/protocol/messages/offset-commit.ts';
import { Produce } from '../../src/protocol/messages/produce.ts';
import { SyncGroup } from '../../src/protocol/messages/sync-group.ts';
import type { Answer } from './recording.ts';

export const ALIKE_VERSIONS: readonly (readonly [api: Api<unknown, unknown>, from: number, to: number])[] = [
  [Produce, 7, 11],
  [Fetch, 10, 12],
  [ListOffsets, 4, 11],
  [Metadata, 12, 13],
  [OffsetCommit, 7, 8],
  [JoinGroup, 5, 9],
  [Heartbeat, 3, 4],
  [LeaveGroup, 3, 5],
  [SyncGroup, 3, 4],
  [DescribeGroups, 4, 5],
  [CreateTopics, 5, 7],
  [DescribeConfigs, 3, 4],
  [CreatePartitions, 0, 3],
];

/**
 * The exceptions to the table: UNSUPPORTED_VERSION, TRANSACTION_ABORTABLE (KIP-890), and the answer to a static leader
 * that returns (KIP-814). Each is matched in a response's JSON.
 */
const OF_ONE_VERSION = /"errorCode":(35|120)\b|"skipAssignment":true/;

function fieldsIn(type: FieldType): readonly Field[] {
  if (typeof type === 'string') return [];
  return 'array' in type
    ? fieldsIn(type.array)
    : type.struct.flatMap((field) => [field, ...fieldsIn(field[1])]);
}

/**
 * If a response can be compared with the recorded one, returns the names of the fields that only one of their two
 * versions has, or lets be null.
 */
export function unsharedFields(recorded: Answer, got: Answer): string[] | undefined {
  if (recorded.version === got.version) return [];
  const [low, high] = [Math.min(recorded.version, got.version), Math.max(recorded.version, got.version)];
  const row = ALIKE_VERSIONS.find(([{ name }, from, to]) => name === got.api && from <= low && high <= to);
  if (!row || OF_ONE_VERSION.test(JSON.stringify([recorded.reply, got.reply]))) return undefined;
  const isUnshared = (versions?: string): boolean =>
    includesVersion(versions, low) !== includesVersion(versions, high);
  return fieldsIn({ struct: row[0].response.fields })
    .filter(([, , versions, options]) => isUnshared(versions) || isUnshared(options?.nullable))
    .map(([name]) => name);
}
