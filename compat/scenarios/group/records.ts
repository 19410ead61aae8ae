import { decode } from '../../../src/protocol/codec/codec.ts';
import { DeleteGroups } from '../../../src/protocol/messages/delete-groups.ts';
import { DeleteTopics } from '../../../src/protocol/messages/delete-topics.ts';
import {
  GroupMetadataValue,
  OffsetCommitKey,
  OffsetCommitValue,
} from '../../../src/protocol/messages/group-records.ts';
import { assert } from '../../harness/assert.ts';
import { scenario } from '../../harness/scenario.ts';
import { until } from '../../harness/wait.ts';
import { watchLog } from './log.ts';
import { Member, pair, settle } from './members.ts';
import { commit } from './offsets.ts';

/** Returns a summary to assert and the fields to compare. Timestamps are renamed to a field that the harness masks. */
function show(key: Buffer, value: Buffer | null): { summary: string; key: Buffer; fields: unknown } {
  const isOffset = key.readInt16BE() === OffsetCommitKey.type;
  if (!value) return { summary: `${isOffset ? 'offset' : 'group'} deleted`, key, fields: null };
  const [version, body] = [value.readInt16BE(), value.subarray(2)];
  if (isOffset) {
    const { commitTimestamp, expireTimestamp, ...rest } = decode(OffsetCommitValue, version, body);
    const keptMs = expireTimestamp === -1n ? null : expireTimestamp - commitTimestamp;
    const fields = {
      ...decode(OffsetCommitKey, 0, key.subarray(2)),
      ...rest,
      timestamp: commitTimestamp,
      keptMs,
    };
    return { summary: `offset v${version}`, key, fields };
  }
  const { currentStateTimestamp, members, ...rest } = decode(GroupMetadataValue, version, body);
  members.sort((a, b) => a.subscription.compare(b.subscription));
  return {
    summary: `group v${version}, generation ${rest.generation} of ${members.length}`,
    key,
    fields: { ...rest, timestamp: currentStateTimestamp, members },
  };
}

export default [
  scenario('a group’s life leaves Kafka’s records in __consumer_offsets', async (t) => {
    const topic = await t.createTopic();
    const [a, b] = pair(t, { rebalanceTimeoutMs: 45_000 }, { groupInstanceId: 'b' });
    const again = new Member(t, a.groupId, 'b again', { groupInstanceId: 'b', sessionTimeoutMs: 50_000 });
    const readLog = await watchLog(t, a.groupId, show);
    await settle(t, a, b);
    await a.commit(topic);
    await a.commit(topic, { retentionTimeMs: 86_400_000 }, 3);
    await again.join();
    await again.leave();
    await a.leave();
    await t.call(DeleteGroups, 2, { groupsNames: [a.groupId] });
    assert.deepEqual(
      t.note('records', await readLog()).map(({ summary }) => summary),
      [
        'group v3, generation 0 of 0',
        'group v3, generation 2 of 2',
        'offset v4',
        'offset v1',
        'group v3, generation 2 of 2',
        'group v3, generation 3 of 0',
        'offset deleted',
        'group deleted',
      ],
    );
  }),

  scenario(
    'commits, and the deletion of their topic or group, leave Kafka’s records in Kafka’s partition',
    async (t) => {
      const kept = await t.createTopic('kept', { partitions: 2 });
      const gone = await t.createTopic('gone', { partitions: 2 });
      const both = [
        { partitionIndex: 1, committedOffset: 5, committedLeaderEpoch: 0, committedMetadata: 'é' },
        { partitionIndex: 0, committedOffset: 7, committedMetadata: null },
      ];
      // Java hashes UTF-16 code units, and a hash may be negative. Each group's records are read from the partition
      // that Ottla's hash selects.
      const groupIds = ['a', 'billing', 'zürich', '日本', '🦦'].map((label) => t.name(label));
      const readers = [];
      for (const [index, groupId] of groupIds.entries()) {
        readers.push(await watchLog(t, groupId, show));
        assert.deepEqual(
          await commit(
            t,
            groupId,
            [
              [kept, both],
              [gone, both],
            ],
            6 + index,
          ),
          [0, 0, 0, 0],
        );
      }
      await t.call(DeleteTopics, 5, { topicNames: [gone.name], timeoutMs: 30_000 });
      for (const [index, readLog] of readers.entries()) {
        await until('the deleted topic’s tombstones', readLog, (records) => records.length === 6);
        await t.call(DeleteGroups, 2, { groupsNames: [groupIds[index]!] });
        const records = await readLog();
        // Kafka writes the tombstones of one deletion in the order of a hash table.
        for (const start of [4, 6]) {
          records.splice(start, 2, ...records.slice(start, start + 2).sort((x, y) => x.key.compare(y.key)));
        }
        assert.deepEqual(
          t.note(`records ${index}`, records).map(({ summary }) => summary),
          [
            ...Array<string>(4).fill('offset v4'),
            ...Array<string>(4).fill('offset deleted'),
            'group deleted',
          ],
        );
      }
    },
  ),
];
