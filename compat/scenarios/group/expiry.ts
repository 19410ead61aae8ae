import { setTimeout as pause } from 'node:timers/promises';
import { encode } from '../../../src/protocol/codec/codec.ts';
import { ConsumerProtocolSubscription } from '../../../src/protocol/messages/consumer-protocol.ts';
import { OffsetCommit } from '../../../src/protocol/messages/offset-commit.ts';
import { OffsetFetch } from '../../../src/protocol/messages/offset-fetch.ts';
import { assert } from '../../harness/assert.ts';
import type { Context, Topic } from '../../harness/context.ts';
import { scenario } from '../../harness/scenario.ts';
import { awaitGroup, describe, type JoinFields, Member, settle } from './members.ts';
import { commit, offsets } from './offsets.ts';
import { FOUNDER, GROUP_SETTINGS } from './settings.ts';

const RETENTION_MS = 60_000;
/** This gap separates two moments from which retention might be counted. */
const GAP_MS = 3000;
const OPTIONS = { settings: GROUP_SETTINGS, slow: 'The least retention is a minute.' };

const AT_ONE = [{ partitionIndex: 0, committedOffset: 1 }];

function subscribed({ name }: Topic, protocolType: string): JoinFields {
  const subscription = encode(ConsumerProtocolSubscription, 0, { topics: [name] });
  const protocols = [{ name: 'range', metadata: Buffer.concat([Buffer.alloc(2), subscription]) }];
  return { ...FOUNDER, protocolType, protocols, sessionTimeoutMs: 600_000 };
}

async function awaitExpiry(t: Context, groupId: string, { name }: Topic): Promise<void> {
  const request = { groupId, topics: [{ name, partitionIndexes: [0] }] };
  await t.main.callUntil(
    OffsetFetch,
    7,
    request,
    ({ topics }) => topics[0]?.partitions[0]?.committedOffset === -1n,
  );
}

export default [
  scenario(
    'offsets expire by the state of their group, and an empty group goes with its last',
    async (t) => {
      const [read, dropped] = await Promise.all([t.createTopic('read'), t.createTopic('dropped')]);
      const both: [Topic, number[]][] = [
        [read, [0]],
        [dropped, [0]],
      ];
      const opaque = new Member(t, t.name('opaque'), 'opaque', subscribed(read, 'connect'));
      const stable = new Member(t, t.name('stable'), 'stable', subscribed(read, 'consumer'));
      const leaver = new Member(t, t.name('leaver'), 'leaver', subscribed(read, 'consumer'));
      const members = [opaque, stable, leaver];
      await Promise.all(members.map((member) => settle(t, member)));
      const [tool, brief, lasting] = [t.name('tool'), t.name('brief'), t.name('lasting')];
      for (const [groupId, retentionTimeMs] of [
        [brief, 1],
        [lasting, 600_000],
      ] as const)
        await t.call(OffsetCommit, 4, {
          groupId,
          retentionTimeMs,
          topics: [{ name: read.name, partitions: AT_ONE }],
        });
      for (const member of members)
        assert.deepEqual([await member.commit(read), await member.commit(dropped)], [0, 0]);
      assert.deepEqual(await commit(t, tool, [[read, AT_ONE]]), [0]);
      await awaitGroup(t, brief, 'Dead', 0);

      await pause(GAP_MS);
      const leftMs = Date.now();
      assert.equal(await leaver.leave(), 0);
      await pause(RETENTION_MS - 2 * GAP_MS);
      await awaitExpiry(t, leaver.groupId, read);
      assert.ok(Date.now() - leftMs >= RETENTION_MS, 'An emptied group counts from when it emptied');

      await awaitExpiry(t, stable.groupId, dropped);
      for (const groupId of [leaver.groupId, tool]) await awaitGroup(t, groupId, 'Dead', 0);
      assert.deepEqual(await offsets(t, stable.groupId, both), [1n, -1n]);
      assert.deepEqual(await offsets(t, opaque.groupId, both), [1n, 1n]);
      assert.deepEqual(await offsets(t, lasting, both), [1n, -1n]);
      assert.equal((await describe(t, lasting)).groupState, 'Empty');
    },
    OPTIONS,
  ),
];
