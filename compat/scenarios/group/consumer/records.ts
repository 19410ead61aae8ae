import { PART_SCHEMAS } from '../../../../src/coordinator/group/consumer/records.ts';
import { TopicHashes } from '../../../../src/coordinator/group/modern/topic-hashes.ts';
import { MetadataImage } from '../../../../src/metadata/image.ts';
import { metadataRecord } from '../../../../src/metadata/records.ts';
import { decode } from '../../../../src/protocol/codec/codec.ts';
import { DeleteGroups } from '../../../../src/protocol/messages/delete-groups.ts';
import { GroupMetadataValue } from '../../../../src/protocol/messages/group-records.ts';
import { assert } from '../../../harness/assert.ts';
import type { Topic } from '../../../harness/context.ts';
import { scenario } from '../../../harness/scenario.ts';
import { watchLog } from '../log.ts';
import { Classic } from './classics.ts';
import { Group } from './consumers.ts';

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
function show(key: Buffer, value: Buffer | null): Shown {
  const [part, schemas] =
    Object.entries(PART_SCHEMAS).find(([, [{ type }]]) => type === key.readInt16BE()) ?? [];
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
async function watch(group: Group, hashes: Record<string, bigint>): Promise<() => Promise<string>> {
  const readLog = await watchLog(group.t, group.id, show);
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

const SCENARIOS = [
  scenario('a group’s life leaves Kafka’s records in __consumer_offsets', async (t) => {
    const group = await Group.create(t, 2);
    const stored = await watch(group, { x: ourHash([group.topic, 2]), none: 0n });
    const a = group.consumer('a', { rackId: 'north', serverAssignor: 'range', instanceId: 'one' });
    const [b, again] = [group.consumer('b'), group.consumer('again', { instanceId: 'one' })];
    await a.join();
    assert.equal(await stored(), 'member epoch target assignmentEpoch current');
    await a.beat();
    assert.equal(await stored(), '');
    await b.join();
    assert.equal(await stored(), 'member epoch target target assignmentEpoch current');
    await group.settle(b, a);
    assert.equal(await stored(), 'current current current current');
    await a.leave(-2);
    await again.join();
    assert.equal(await stored(), 'current -current -target -member member target current current');
    await again.leave();
    await b.leave();
    assert.equal(
      await stored(),
      '-current -target -member epoch -current -target -member epoch assignmentEpoch',
    );
    await t.call(DeleteGroups, 2, { groupsNames: [group.id] });
    assert.equal(await stored(), '-assignmentEpoch -topics -epoch');
  }),

  scenario('a pattern’s topics are stored, and hashed as Kafka hashes them', async (t) => {
    const group = await Group.create(t, 1);
    const y = await group.addTopic('y'.repeat(100), 9);
    const stored = await watch(group, { both: ourHash([group.topic, 1], [y, 9]), none: 0n });
    const a = group.consumer('a', { subscribedTopicNames: [], subscribedTopicRegex: t.name('.+') });
    await a.join();
    await group.awaitEpoch(2);
    assert.equal(await stored(), 'member current pattern epoch');
    await a.leave();
    assert.equal(await stored(), '-current -target -member -pattern epoch assignmentEpoch');
  }),

  scenario('a change of protocol deletes the group in one form, and writes it in the other', async (t) => {
    const group = await Group.create(t, 2);
    const [old, fresh] = [new Classic(group, 'old'), group.consumer('fresh', { serverAssignor: 'range' })];
    await old.lead([0, 1]);
    const stored = await watch(group, { x: ourHash([group.topic, 2]) });
    await fresh.join();
    assert.equal(
      await stored(),
      '-classic member epoch target assignmentEpoch current member epoch target target assignmentEpoch current',
    );
    await old.rejoin();
    assert.equal(await stored(), 'member current');
    await fresh.leave();
    assert.equal(
      await stored(),
      '-current -current -target -target -assignmentEpoch -member -member -topics -epoch classic',
    );
  }),
];

// The hash of a topic covers the racks of its replicas.
export default SCENARIOS.map((one) => ({ ...one, needs: 'no rack' }) as const);
