import { shareGroupFormat } from '../../../src/coordinator/group/share/records.ts';
import { shareKeyText } from '../../../src/coordinator/share/key.ts';
import { decodeShareRecord } from '../../../src/coordinator/share/records.ts';
import { Reader } from '../../../src/protocol/codec/reader.ts';
import { DeleteGroups } from '../../../src/protocol/messages/delete-groups.ts';
import { DeleteShareGroupOffsets } from '../../../src/protocol/messages/delete-share-group-offsets.ts';
import { DeleteTopics } from '../../../src/protocol/messages/delete-topics.ts';
import { SHARE_STATE_TOPIC } from '../../../src/protocol/topic-name.ts';
import { assert } from '../../harness/assert.ts';
import type { Context } from '../../harness/context.ts';
import { scenario } from '../../harness/scenario.ts';
import { until } from '../../harness/wait.ts';
import { ourHash } from '../group/parts.ts';
import { watchLog } from '../group/log.ts';
import { ShareGroup } from './members.ts';
import { type Key, SharePartition } from './state-requests.ts';

interface Shown {
  /** The kind of record. A minus sign marks a tombstone. */
  readonly kind: string;
  readonly fields: Record<string, unknown>;
}

/** Returns a function that waits for the records that `expected` lists, and adds them to the transcript. */
function expecter(t: Context, readLog: () => Promise<Shown[]>): (expected: string) => Promise<void> {
  let seen = 0;
  return async (expected) => {
    const count = seen + expected.split(' ').length;
    const records = (await until(`the records "${expected}"`, readLog, (all) => all.length >= count)).slice(
      seen,
    );
    seen += records.length;
    assert.equal(
      t
        .note('records', records)
        .map(({ kind }) => kind)
        .join(' '),
      expected,
    );
  };
}

/** Times get a field name that the harness masks. The size reveals a tagged field that only one broker writes. */
async function watchGroup({ t, id, topic }: ShareGroup): Promise<(expected: string) => Promise<void>> {
  const show = (keyBytes: Buffer, bytes: Buffer | null): Shown => {
    const reader = new Reader(keyBytes);
    const { part, key, value } = shareGroupFormat.decodeRecord(reader.int16(), reader, bytes);
    if (!value || !bytes) return { kind: `-${part}`, fields: { ...key } };
    const {
      assignmentTimestamp: timestamp,
      metadataHash,
      ...rest
    } = value as unknown as Record<string, unknown>;
    if (metadataHash) assert.equal(metadataHash, ourHash([topic, 1]));
    const sizeBytes = bytes.length - (part === 'member' ? value.clientHost.length : 0);
    return { kind: part, fields: { ...key, ...rest, timestamp, hasHash: Boolean(metadataHash), sizeBytes } };
  };
  return expecter(t, await watchLog(t, id, show));
}

async function watchState(t: Context, key: Key): Promise<(expected: string) => Promise<void>> {
  const show = (keyBytes: Buffer, bytes: Buffer | null): Shown => {
    const record = decodeShareRecord(keyBytes, bytes)!;
    const { createTimestamp, writeTimestamp, ...rest } = { ...record.value } as Record<string, unknown>;
    const fields = { ...record.key, ...rest, timestamp: createTimestamp, maxTimestamp: writeTimestamp };
    return { kind: bytes ? record.kind : `-${record.kind}`, fields: { ...fields, sizeBytes: bytes?.length } };
  };
  return expecter(t, await watchLog(t, key.groupId, show, SHARE_STATE_TOPIC, shareKeyText(key)));
}

const SCENARIOS = [
  scenario('a share group’s life leaves Kafka’s records in both of its topics', async (t) => {
    const group = await ShareGroup.create(t, 1);
    const expectGroup = await watchGroup(group);
    const expectState = await watchState(t, { groupId: group.id, topicId: group.topic.id, partition: 0 });
    const a = group.member('a', { rackId: 'north' });
    await a.awaitAssignment('x0');
    await expectGroup(
      'member epoch target assignmentEpoch current partitions partitions epoch target assignmentEpoch current',
    );
    await expectState('snapshot');
    await a.leave();
    await expectGroup('-current -target -member epoch assignmentEpoch');
    await group.alter([3]);
    await expectGroup('partitions partitions');
    await expectState('snapshot');
    await t.call(DeleteShareGroupOffsets, 0, {
      groupId: group.id,
      topics: [{ topicName: group.topic.name }],
    });
    await expectGroup('partitions partitions');
    await expectState('-snapshot');
    await group.alter([4]);
    await expectGroup('partitions partitions');
    await t.call(DeleteGroups, 2, { groupsNames: [group.id] });
    await expectGroup('partitions -assignmentEpoch -partitions -epoch');
    await expectState('snapshot -snapshot');
  }),

  scenario('the deletion of a topic deletes its state, and takes it off the group’s list', async (t) => {
    const group = await ShareGroup.initialized(t, 1);
    const expectGroup = await watchGroup(group);
    const expectState = await watchState(t, { groupId: group.id, topicId: group.topic.id, partition: 0 });
    await t.call(DeleteTopics, 4, { topicNames: [group.topic.name], timeoutMs: 30_000 });
    await expectGroup('partitions');
    await expectState('-snapshot');
  }),

  scenario('a new leader and each write leave an update, and the write after 500 a snapshot', async (t) => {
    const state = await SharePartition.create(t);
    const expectState = await watchState(t, state.key);
    await state.initialize(1);
    await state.read(0);
    await state.read(2);
    await state.write({ leaderEpoch: 2, startOffset: 3, deliveryCompleteCount: 2 }, [
      [5, 6, 2, 1],
      [1, 4, 0, 1],
    ]);
    await expectState('snapshot update update');
    await state.writeMany(498, { leaderEpoch: 2, startOffset: -1 });
    const expectLater = await watchState(t, state.key);
    for (const startOffset of [4, 5]) await state.write({ leaderEpoch: 2, startOffset }, [[9, 9, 4, 1]]);
    await expectLater('snapshot update');
  }),
];

// The hash of a topic covers its racks, and a cluster's own cold snapshots would add records.
export default SCENARIOS.map((one) => ({ ...one, ownBroker: 'it reads both coordinators’ topics' }) as const);
