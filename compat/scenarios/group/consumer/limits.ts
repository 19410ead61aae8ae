import { setTimeout as pause } from 'node:timers/promises';
import { ConsumerGroupDescribe } from '../../../../src/protocol/messages/consumer-group-describe.ts';
import { OffsetFetch } from '../../../../src/protocol/messages/offset-fetch.ts';
import { assert } from '../../../harness/assert.ts';
import { scenario } from '../../../harness/scenario.ts';
import { offsets } from '../offsets.ts';
import { FOUNDER, GROUP_SETTINGS } from '../settings.ts';
import { Classic } from './classics.ts';
import { Group, PROMPT } from './consumers.ts';

const OPTIONS = { settings: GROUP_SETTINGS };

export default [
  scenario(
    'a full group takes only its own members back, and only the broker’s assignors are offered',
    async (t) => {
      const group = await Group.create(t, 2);
      const [a, b, c] = [
        group.consumer('a'),
        group.consumer('b', { instanceId: 'one' }),
        group.consumer('c'),
      ];
      assert.equal(await a.join({ serverAssignor: 'uniform' }), 'error 112');
      await a.join();
      await b.join();
      assert.equal(await c.join(), 'error 81');
      assert.equal(await c.beat({ memberEpoch: 3 }), 'error 81');
      assert.equal(await a.join(), '3: x1');
      await b.leave(-2);
      assert.equal(await c.join({ instanceId: 'one' }), '3: x0');
      assert.equal((await group.describe()).assignorName, 'range');
    },
    OPTIONS,
  ),

  scenario(
    'with migration disabled, a group changes protocol only when it is empty',
    async (t) => {
      const group = await Group.create(t, 1);
      const [old, fresh] = [new Classic(group, 'old', FOUNDER), group.consumer('fresh')];
      await old.lead([0]);
      assert.equal(await fresh.join(), 'error 69');
      await old.leave();
      assert.equal(await fresh.join(), '2: x0');
      assert.equal(await new Classic(group, 'late').rejoin(), 'error 23');
    },
    OPTIONS,
  ),

  scenario(
    'a member that stops its heartbeats, or stays away, is removed when its session ends',
    async (t) => {
      const timing = { 'consumer.session.timeout.ms': '2000', 'consumer.heartbeat.interval.ms': '500' };
      const group = await Group.create(t, 1, { ...PROMPT, ...timing });
      const [silent, away] = [group.consumer('silent'), group.consumer('away', { instanceId: 'one' })];
      await silent.join();
      await away.join();
      await away.leave(-2);
      await group.awaitEpoch(5);
      assert.equal(await group.status(), 'Empty 5 of 0');
      assert.equal(await silent.beat(), 'error 25');
    },
    { ...OPTIONS, slow: 'It waits out a session.' },
  ),

  scenario(
    'offsets of unsubscribed topics expire from their commit, and an empty group goes with its last',
    async (t) => {
      const group = await Group.create(t, 1);
      const y = await group.addTopic('y', 1);
      const a = group.consumer('a');
      await a.join({ subscribedTopicNames: [y.name] });
      await a.commit([0], a.epoch, 9, y);
      await a.commit([0]);
      const request = { groupId: group.id, topics: null };
      for (const waitMs of [25_000, 30_000]) {
        await pause(waitMs);
        assert.equal(await a.beat(), '2');
      }
      await t.main.callUntil(OffsetFetch, 7, request, ({ topics }) => topics.length === 1);
      assert.deepEqual(await offsets(t, group.id, [[y, [0]]]), [2n]);
      await a.leave();
      await t.main.callUntil(
        ConsumerGroupDescribe,
        1,
        { groupIds: [group.id] },
        ({ groups }) => groups[0]?.errorCode === 69,
      );
      assert.deepEqual(await offsets(t, group.id, null), []);
    },
    { ...OPTIONS, slow: 'The least retention is a minute.' },
  ),
];
