import { assert } from '../../../harness/assert.ts';
import { scenario } from '../../../harness/scenario.ts';
import { awaitGroup, describe, Member, offer, settle } from '../members.ts';
import { commit, offsets } from '../offsets.ts';
import { assigning, Classic, subscribing } from './classics.ts';
import { Group } from './consumers.ts';

export default [
  scenario('a live classic group becomes a consumer group, and a classic one again', async (t) => {
    const group = await Group.create(t, 2);
    const [old, fresh] = [new Classic(group, 'old'), group.consumer('fresh', { serverAssignor: 'range' })];
    await old.lead([0, 1]);
    assert.equal(await old.commit(group.topic), 0);

    assert.equal(await fresh.join(), '2:');
    assert.equal(await group.status(), 'Reconciling 2 of 2');
    assert.equal(await old.heartbeat(), 27);
    assert.equal(await old.rejoin(), '1: 0');
    assert.equal(await old.commit(group.topic), 0);
    assert.equal(await fresh.beat(), '2');
    assert.equal(await old.heartbeat(), 27);
    assert.equal(await old.rejoin(), '2: 0');
    assert.equal(await old.heartbeat(), 0);
    assert.equal(await old.commit(group.topic, { generationIdOrMemberEpoch: 1 }), 0);
    assert.equal(await old.commit(group.topic, { generationIdOrMemberEpoch: 0 }), 22);
    assert.equal(await fresh.beat(), '2: x1');
    assert.equal(await group.status(), 'Stable 2 of 2');

    await fresh.leave();
    assert.equal((await describe(t, group.id)).groupState, 'PreparingRebalance');
    assert.equal((await group.describe()).errorCode, 69);
    assert.equal(await old.heartbeat(), 27);
    const { generationId, leader } = await old.join();
    assert.deepEqual([generationId, leader], [3, old.memberId]);
    assert.deepEqual(await offsets(t, group.id, null), [1n]);
  }),

  scenario('a classic consumer joins a consumer group, waits for its partition, and leaves', async (t) => {
    const group = await Group.create(t, 2);
    const a = group.consumer('a', { instanceId: 'first', serverAssignor: 'range' });
    const old = new Classic(group, 'old');
    await a.join();
    assert.equal(await old.rejoin(0), '3:');
    assert.equal(await old.heartbeat(), 0);
    await group.settle(a);
    assert.equal(await old.heartbeat(), 27);
    assert.equal(await old.rejoin(0), '3: 1');
    assert.equal(await group.status(), 'Stable 3 of 2');
    assert.equal(await old.leave(), 0);
    assert.equal(await a.beat(), '4: x0 x1');
  }),

  scenario('classic calls are checked in a consumer group', async (t) => {
    const group = await Group.create(t, 1);
    const a = group.consumer('a', { instanceId: 'first', serverAssignor: 'range' });
    const old = new Classic(group, 'old', { groupInstanceId: 'second' });
    await a.join();
    await old.rejoin();

    const stranger = new Classic(group, 'stranger');
    const [{ metadata } = {}] = subscribing(group.topic).protocols ?? [];
    for (const fields of [
      { protocolType: 'connect' },
      { protocols: [] },
      { protocols: [{ name: 'sticky', metadata }] },
      { protocols: [{ name: 'range', metadata: Buffer.of(0) }] },
      { protocols: [{ name: 'range', metadata: Buffer.of(255, 255, 0, 0, 0, 0, 0, 0, 0, 0) }] },
    ])
      assert.equal((await stranger.tryJoin(fields, 3)).errorCode, 23);
    assert.equal((await stranger.tryJoin({ memberId: 'x', groupInstanceId: 'second' })).errorCode, 82);
    assert.equal((await stranger.tryJoin({ memberId: 'x', groupInstanceId: 'third' })).errorCode, 25);

    for (const [fields, errorCode] of [
      [{ generationId: 2 }, 22],
      [{ memberId: 'x' }, 82],
      [{ groupInstanceId: 'third' }, 25],
      [{ memberId: 'a', groupInstanceId: null, generationId: 2 }, 25],
    ] as const) {
      assert.equal(await old.heartbeat(fields), errorCode);
      assert.equal((await old.sync([], fields)).errorCode, errorCode);
    }
    const named = { protocolType: 'consumer', protocolName: 'range' };
    assert.equal((await old.sync([], named, 5)).errorCode, 0);
    assert.equal((await old.sync([], { ...named, protocolName: 'sticky' }, 5)).errorCode, 23);
    assert.equal((await old.sync([], { ...named, protocolType: 'connect' }, 5)).errorCode, 23);
    await a.beat({ subscribedTopicNames: [] });
    assert.equal((await old.sync()).errorCode, 27);
  }),

  scenario(
    'a classic member that does not sync, or join again, in time is removed',
    async (t) => {
      const group = await Group.create(t, 1);
      const a = group.consumer('a', { instanceId: 'first', serverAssignor: 'range' });
      const old = new Classic(group, 'old', { groupInstanceId: 'second' });
      await a.join();
      await old.join({ rebalanceTimeoutMs: 100 });
      await group.awaitEpoch(4);

      const slow = new Classic(group, 'slow', { groupInstanceId: 'third', rebalanceTimeoutMs: 3000 });
      assert.equal(await slow.rejoin(), '5:');
      await a.beat({ subscribedTopicNames: [] });
      assert.equal(await slow.heartbeatWhile(27), 25);
      assert.equal(await group.status(), 'Assigning 7 of 1');
    },
    { slow: 'It waits out a rebalance timeout.' },
  ),

  scenario('a static member changes protocol in both directions, and keeps its partitions', async (t) => {
    const group = await Group.create(t, 2);
    const old = new Classic(group, 'old', { groupInstanceId: 'one' });
    const fresh = group.consumer('fresh', { instanceId: 'one' });
    await old.lead([0, 1]);
    assert.equal(await fresh.join(), '1: x0 x1');
    assert.equal(await old.heartbeat(), 82);
    await fresh.leave(-2);
    const back = new Classic(group, 'back', { groupInstanceId: 'one' });
    assert.equal(await back.rejoin(), '1: 0 1');
    assert.equal((await describe(t, group.id)).groupState, 'Stable');
    assert.equal(await back.heartbeat(), 0);
  }),

  scenario('a join that is parked when the group changes protocol is sent back', async (t) => {
    const group = await Group.create(t, 1);
    const [old, parked] = [new Classic(group, 'old'), new Classic(group, 'parked')];
    await old.lead([0]);
    const joining = parked.join();
    await awaitGroup(t, group.id, 'PreparingRebalance', 2);
    assert.equal(await group.consumer('fresh').join(), '2:');
    assert.equal((await joining).errorCode, 27);
    assert.equal(await group.status(), 'Reconciling 2 of 3');
  }),

  scenario('a group whose members cannot be understood stays classic', async (t) => {
    const group = await Group.create(t, 1);
    const fresh = group.consumer('fresh');
    const [worker, opaque, custom] = [
      new Member(t, t.name('workers'), 'worker', { protocolType: 'connect' }),
      new Member(t, t.name('opaque'), 'opaque', { protocolType: 'consumer', protocols: offer('x', 'range') }),
      new Classic(group, 'custom'),
    ];
    await Promise.all([
      settle(t, worker),
      settle(t, opaque),
      custom.lead([0], assigning(group.topic, [0], Buffer.of(1))),
    ]);
    for (const member of [worker, opaque, custom]) {
      assert.equal(await fresh.join({ groupId: member.groupId }), 'error 69');
      assert.equal(await fresh.beat({ groupId: member.groupId, memberEpoch: 1 }), 'error 69');
      assert.equal(await member.heartbeat(), 0);
    }
  }),

  scenario('an empty group takes the protocol of whoever joins, and keeps its offsets', async (t) => {
    const group = await Group.create(t, 1);
    const a = group.consumer('a');
    const worker = new Member(t, group.id, 'worker', { protocolType: 'connect' });
    await commit(t, group.id, [[group.topic, [{ partitionIndex: 0, committedOffset: 7 }]]]);
    assert.equal(await a.join(), '2: x0');
    await a.leave();
    assert.equal((await worker.join()).generationId, 1);
    await worker.leave();
    assert.equal(await a.join(), '2: x0');
    assert.deepEqual(await offsets(t, group.id, null), [7n]);
  }),
];
