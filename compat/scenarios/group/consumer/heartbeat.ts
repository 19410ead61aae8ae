import { ConsumerGroupHeartbeat } from '../../../../src/protocol/messages/consumer-group-heartbeat.ts';
import { CreatePartitions } from '../../../../src/protocol/messages/create-partitions.ts';
import { DeleteTopics } from '../../../../src/protocol/messages/delete-topics.ts';
import { assert } from '../../../harness/assert.ts';
import { scenario } from '../../../harness/scenario.ts';
import { UNKNOWN_ID } from '../offsets.ts';
import { type Fields, Group, UNRECORDED, PROMPT } from './consumers.ts';

export default [
  scenario('every version joins, hears no news, and leaves', async (t) => {
    await t.eachVersion(ConsumerGroupHeartbeat, async (version) => {
      const group = await Group.create(t, 2, PROMPT, `v${version}-`);
      const a = group.consumer('a', { rackId: 'north' });
      assert.equal(await a.join({}, version), '2: x0 x1');
      assert.equal(await a.beat({}, version), '2');
      assert.equal(await a.beat({ topicPartitions: null }, version), '2');
      assert.equal(await group.status(), 'Stable 2 of 1');
      assert.equal(await a.beat({ memberEpoch: -1 }, version), '-1');
      assert.equal(await group.status(), 'Empty 3 of 0');
    });
  }),

  scenario('only version 0 is given a member id', async (t) => {
    const group = await Group.create(t, 1);
    const a = group.consumer('');
    assert.equal(await a.join({}, 1), 'error 42');
    assert.equal(await a.join({}, 0), '2: x0');
    t.mask(a.memberId, 'given id');
    t.pinForm(a.memberId, /^[\w-]{22}$/);
    assert.equal(await a.beat({}, 0), '2');
    assert.equal(await a.beat({ memberId: '' }, 0), 'error 42');
    assert.equal(await a.beat({ memberId: '', memberEpoch: -1 }, 0), 'error 42');
  }),

  scenario('a join that lacks something is refused, and makes no group', async (t) => {
    const group = await Group.create(t, 1);
    const a = group.consumer('a');
    const invalid: Fields[] = [
      { groupId: '' },
      { memberId: ' \t' },
      { instanceId: '' },
      { rackId: ' ' },
      { rebalanceTimeoutMs: -1 },
      { subscribedTopicNames: null },
      { topicPartitions: null },
      { topicPartitions: [{ topicId: group.topic.id, partitions: [] }] },
      { memberEpoch: -2 },
      { memberEpoch: -3 },
    ];
    for (const fields of invalid) assert.equal(await a.join(fields), 'error 42', JSON.stringify(fields));
    for (const serverAssignor of ['sticky', 'Uniform', ''])
      assert.equal(await a.join({ serverAssignor }), 'error 112');
    assert.equal(await a.beat({ memberEpoch: 1 }), 'error 69');
    assert.equal(await a.leave(), 'error 69');
    assert.equal((await group.describe()).errorCode, 69);
  }),

  scenario('a member may subscribe to nothing, to a missing or illegal name, or to one twice', async (t) => {
    const group = await Group.create(t, 1);
    const a = group.consumer('a');
    assert.equal(await a.join({ subscribedTopicNames: [] }), '1:');
    assert.equal(await group.status(), 'Stable 1 of 1');
    assert.equal(await a.beat({ subscribedTopicNames: [t.name('missing'), '', 'no spaces'] }), '2');
    assert.equal(await a.beat({ subscribedTopicNames: [group.topic.name, group.topic.name] }), '3: x0');
    assert.equal(await a.beat({ subscribedTopicNames: [group.topic.name], rackId: 'south' }), '3');
    assert.equal(await group.status(), 'Stable 3 of 1');
  }),

  scenario('a partition moves only after its owner has given it up', async (t) => {
    const group = await Group.create(t, 4);
    const [a, b] = [group.consumer('a'), group.consumer('b')];
    await a.join();
    const all = a.owned;
    assert.equal(await b.join(), '3:');
    assert.equal(await group.status(), 'Reconciling 3 of 2');
    assert.equal(await a.beat(), '2: x0 x1');
    assert.equal(await group.status(), 'Reconciling 3 of 2');
    for (const topicPartitions of [null, all]) {
      assert.equal(await a.beat({ topicPartitions }), '2');
      assert.equal(await b.beat(), '3');
    }
    assert.equal(await a.beat(), '3');
    assert.equal(await b.beat(), '3: x2 x3');
    assert.equal(await group.status(), 'Stable 3 of 2');
    await a.leave();
    assert.equal(await group.status(), 'Assigning 4 of 1');
    assert.equal(await b.beat(), '4: x0 x1 x2 x3');
  }),

  scenario('a target that changes back leaves the owner its partitions', async (t) => {
    const group = await Group.create(t, 2);
    const [a, b] = [group.consumer('a'), group.consumer('b')];
    await a.join();
    await b.join();
    assert.equal(await a.beat(), '2: x0');
    await b.leave();
    assert.equal(await a.beat({ topicPartitions: null }), '2');
    assert.equal(await a.beat(), '4: x0 x1');
  }),

  scenario('an owner that does not give a partition up is removed at its rebalance timeout', async (t) => {
    const group = await Group.create(t, 2);
    const [a, b] = [group.consumer('a', { rebalanceTimeoutMs: 200 }), group.consumer('b')];
    await a.join();
    await b.join();
    assert.equal(await a.beat(), '2: x0');
    assert.equal(await b.awaitNews(), '4: x0 x1');
    assert.equal(await a.beat(), 'error 25');
  }),

  scenario(
    'a wrong epoch is fenced, but for the previous one with the member’s own partitions',
    async (t) => {
      const group = await Group.create(t, 2);
      const [a, b, c] = [group.consumer('a'), group.consumer('b'), group.consumer('c')];
      await a.join();
      const both = a.owned;
      await b.join();
      await group.settle(a, b);
      assert.equal(await a.beat({ memberEpoch: 4 }), 'error 110');
      assert.equal(await a.beat({ memberEpoch: 1 }), 'error 110');
      for (const topicPartitions of [null, both, [{ topicId: UNKNOWN_ID, partitions: [] }]])
        assert.equal(await a.beat({ memberEpoch: 2, topicPartitions }), 'error 110');
      assert.equal(await a.beat({ memberEpoch: 2 }), '3');
      assert.equal(await a.beat({ memberEpoch: 2, topicPartitions: [] }), '3');
      assert.equal(await c.beat({ memberEpoch: 3 }), 'error 25');
      assert.equal(await c.leave(), 'error 25');
      assert.equal(await group.status(), 'Stable 3 of 2');
    },
  ),

  scenario('a member that joins again, or sends every field, is told its assignment again', async (t) => {
    const group = await Group.create(t, 2);
    const a = group.consumer('a');
    await a.join();
    assert.equal(await a.join(), '2: x0 x1');
    assert.equal(await a.join({ memberEpoch: 2, topicPartitions: a.owned }), '2: x0 x1');
    assert.equal(await a.join({ memberEpoch: 2, topicPartitions: null }), '2');
    assert.equal(await a.beat({ topicPartitions: [{ topicId: UNKNOWN_ID, partitions: [-1, 7, 7] }] }), '2');
  }),

  scenario('a member that changes its topics gives up the old before it gets the new', async (t) => {
    const group = await Group.create(t, 2);
    const y = await group.addTopic('y', 1);
    const a = group.consumer('a');
    await a.join();
    assert.equal(await a.beat({ subscribedTopicNames: [y.name] }), '2:');
    assert.equal(await a.beat(), '3: y0');
    assert.equal(await a.beat({ subscribedTopicNames: [], topicPartitions: [] }), '4:');
  }),

  scenario('a topic that appears, grows, goes or comes back starts an epoch', async (t) => {
    const group = await Group.create(t, 1);
    const name = t.name('y');
    const a = group.consumer('a', { subscribedTopicNames: [group.topic.name, name] });
    assert.equal(await a.join(), '2: x0');
    await group.addTopic('y', 1);
    assert.equal(await a.awaitNews(), '3: x0 y0');
    const topics = [{ name, count: 3, assignments: null }];
    await t.call(CreatePartitions, 3, { topics, timeoutMs: 30_000 }, UNRECORDED);
    assert.equal(await a.awaitNews(), '4: x0 y0 y1 y2');
    await t.call(DeleteTopics, 5, { topicNames: [name], timeoutMs: 30_000 }, UNRECORDED);
    a.owned = a.owned.filter(({ topicId }) => topicId === group.topic.id);
    assert.equal(await a.awaitNews(), '5: x0');
    await group.addTopic('y', 1);
    assert.equal(await a.awaitNews(), '6: x0 y0');
  }),

  scenario('a group’s own settings space its assignments out', async (t) => {
    const settings = { 'consumer.assignment.interval.ms': '15000', 'consumer.heartbeat.interval.ms': '7000' };
    const group = await Group.create(t, 2, settings);
    const [a, b] = [group.consumer('a'), group.consumer('b')];
    assert.equal(await a.join(), '2: x0 x1');
    assert.equal(await b.join(), '2:');
    assert.equal(await group.status(), 'Assigning 3 of 2');
    assert.equal(await a.beat(), '2');
    // Partitions that a member no longer subscribes to are revoked at once, without waiting for the next assignment.
    assert.equal(await a.beat({ subscribedTopicNames: [] }), '2:');
    assert.equal(await group.status(), 'Assigning 4 of 2');
    assert.equal(await a.beat(), '2');
    await a.leave();
    await b.leave();
    assert.equal(await b.join(), '7: x0 x1');
  }),

  scenario(
    'by default a member heartbeats every 5 s, and the next assignment comes after a second',
    async (t) => {
      const group = await Group.create(t, 2, {});
      const [a, b] = [group.consumer('a'), group.consumer('b')];
      const startedMs = performance.now();
      await a.join();
      const beat = { groupId: group.id, memberId: 'a', memberEpoch: 2 };
      assert.equal((await t.call(ConsumerGroupHeartbeat, 1, beat)).heartbeatIntervalMs, 5000);
      const request = { groupId: group.id, memberId: 'b', rebalanceTimeoutMs: 1000, topicPartitions: [] };
      await b.connection.call(
        ConsumerGroupHeartbeat,
        1,
        { ...request, subscribedTopicNames: [t.name('y')] },
        UNRECORDED,
      );
      assert.equal(await a.awaitNews(), '3');
      assert.ok(performance.now() - startedMs >= 990);
    },
    { strictOnly: 'The dev profile has neither wait.', slow: 'It waits for the assignment interval.' },
  ),
];
