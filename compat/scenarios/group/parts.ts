/** Compares the records that a consumer or Streams group leaves in `__consumer_offsets`. */
import type { PartSchemas } from '../../../src/coordinator/group/modern/parts.ts';
import { TopicHashes } from '../../../src/coordinator/group/modern/topic-hashes.ts';
import { MetadataImage } from '../../../src/metadata/image.ts';
import { metadataRecord } from '../../../src/metadata/records.ts';
import { decode } from '../../../src/protocol/codec/codec.ts';
import { GroupMetadataValue } from '../../../src/protocol/messages/group-records.ts';
import { assert } from '../../harness/assert.ts';
import type { Context, Topic } from '../../harness/context.ts';
import { watchLog } from './log.ts';

type Fields = Record<string, unknown>;

interface Shown {
  /** The kind of record. A minus sign marks a tombstone. */
  readonly part: string;
  readonly name: string;
  readonly fields: Fields;
}

/**
 * Topic ids are random, so the hash that a broker stores is compared with the one that Ottla computes for the same ids.
 */
export function ourHash(...topics: [Topic, number][]): bigint {
  const image = new MetadataImage();
  for (const [{ name, id: topicId }, partitionCount] of topics) {
    image.apply(metadataRecord('TopicRecord', { name, topicId }));
    for (let partitionId = 0; partitionId < partitionCount; partitionId++)
      image.apply(metadataRecord('PartitionRecord', { topicId, partitionId }));
  }
  return new TopicHashes(image).computeGroupHash(topics.map(([{ name }]) => name));
}

/**
 * Timestamps are renamed to a field that the harness masks. The value's size is included, to reveal a tagged field that
 * only one broker writes. The size leaves out the members' hosts, because a broker in a container sees another address.
 */
function show(parts: PartSchemas<unknown>, key: Buffer, value: Buffer | null): Shown {
  const [part, schemas] = Object.entries(parts).find(([, [{ type }]]) => type === key.readInt16BE()) ?? [];
  const [keySchema, valueSchema] = schemas ?? [undefined, GroupMetadataValue];
  const named = keySchema && decode(keySchema, 0, key.subarray(2));
  const name = named?.memberId ?? named?.regularExpression ?? '';
  if (!value) return { part: `-${part ?? 'classic'}`, name, fields: {} };
  const all = decode<object>(valueSchema, value.readInt16BE(), value.subarray(2)) as Fields;
  const { assignmentTimestamp, currentStateTimestamp, timestamp, version, ...rest } = all;
  const members = (all.members ?? [all]) as { clientHost?: string }[];
  const hostBytes = members.reduce((sum, { clientHost = '' }) => sum + clientHost.length, 0);
  const fields = {
    ...rest,
    timestamp: assignmentTimestamp ?? currentStateTimestamp ?? timestamp,
    hasMetadataOffset: Boolean(version),
    sizeBytes: value.length - hostBytes,
  };
  return { part: part ?? 'classic', name, fields };
}

/** Returns a function that adds the records since its last call to the transcript, and returns their kinds. */
export async function watch(
  parts: PartSchemas<unknown>,
  group: { t: Context; id: string },
  hashes: Record<string, bigint>,
): Promise<() => Promise<string>> {
  const readLog = await watchLog(group.t, group.id, (key, value) => show(parts, key, value));
  let seen = 0;
  return async () => {
    const records = (await readLog()).slice(seen);
    seen += records.length;
    // Kafka writes the records of one kind for several members in the order of a hash table.
    let run = 0;
    const ordered = records
      .map((record, i) => ({ record, run: record.part === records[i - 1]?.part ? run : ++run }))
      .sort((a, b) => a.run - b.run || a.record.name.localeCompare(b.record.name))
      .map(({ record }) => record);
    for (const { fields } of ordered.filter(({ part }) => part === 'epoch')) {
      fields.metadataHash = Object.keys(hashes).find((label) => hashes[label] === fields.metadataHash);
      assert.ok(fields.metadataHash, 'The stored hash is not ours');
    }
    return group.t
      .note('records', ordered)
      .map(({ part }) => part)
      .join(' ');
  };
}
