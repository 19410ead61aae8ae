import { CreatePartitions } from '../../../src/protocol/messages/create-partitions.ts';
import { DeleteTopics } from '../../../src/protocol/messages/delete-topics.ts';
import { IncrementalAlterConfigs } from '../../../src/protocol/messages/incremental-alter-configs.ts';
import { assert } from '../../harness/assert.ts';
import { scenario } from '../../harness/scenario.ts';
import { UNRECORDED } from '../group/consumer/consumers.ts';
import { only, pinCases } from '../support/requests.ts';
import { type Fields, type Member, ShareGroup } from './members.ts';

const counts = (members: Member[]): number[] =>
  members.map(({ assigned }) => assigned.split(' ').length).sort((a, b) => a - b);

export default [
  scenario('a member gets its assignment when it changes, or when it sends its topics again', async (t) => {
    const group = await ShareGroup.initialized(t, 2);
    const a = group.member('a', { rackId: 'north' });
    const joined = await a.join();
    assert.deepEqual([joined.memberEpoch, joined.heartbeatIntervalMs, a.assigned], [2, 6000, 'x0 x1']);
    assert.equal((await a.beat()).assignment, null);
    assert.notEqual((await a.beat({ subscribedTopicNames: [group.topic.name] })).assignment, null);
    assert.equal((await a.join()).memberEpoch, 2);
    const { groupState, assignorName, members } = await group.describe();
    assert.deepEqual([groupState, assignorName, only(members).rackId], ['Stable', 'simple', 'north']);
    assert.equal((await a.leave()).memberEpoch, -1);
    const emptied = await group.describe();
    assert.deepEqual([emptied.groupState, emptied.groupEpoch, emptied.assignmentEpoch], ['Empty', 3, 3]);
  }),

  scenario(
    'a new group’s first assignment is empty, and its partitions come with the next epoch',
    async (t) => {
      const group = await ShareGroup.create(t, 2);
      const a = group.member('a');
      assert.deepEqual([(await a.join()).memberEpoch, a.assigned], [2, '']);
      await group.awaitInitialized(group.topic, 2);
      assert.deepEqual([(await a.beat()).memberEpoch, a.assigned], [3, 'x0 x1']);
    },
    { strictOnly: 'the dev profile holds the first response until the partitions can be assigned' },
  ),

  scenario('a topic starts by the reset setting, and a partition that is added later at 0', async (t) => {
    const group = await ShareGroup.create(t, 1);
    const a = group.member('a');
    await a.awaitAssignment('x0');
    const topics = [{ name: group.topic.name, count: 2, assignments: null }];
    await t.call(CreatePartitions, 3, { topics, timeoutMs: 30_000 });
    await a.awaitAssignment('x0 x1');
    assert.deepEqual(
      (await group.offsets([0, 1], 0)).map(({ startOffset }) => startOffset),
      [-1n, 0n],
    );
  }),

  scenario('an assignment follows the subscription, and the creation and deletion of topics', async (t) => {
    const group = await ShareGroup.initialized(t, 1);
    const a = group.member('a', { subscribedTopicNames: [t.name('y'), group.topic.name] });
    await a.join();
    assert.equal(a.assigned, 'x0');
    const y = await group.addTopic('y', 1);
    await a.awaitAssignment('x0 y0');
    await a.beat({ subscribedTopicNames: [y.name] }, UNRECORDED);
    assert.equal(a.assigned, 'y0');
    await t.call(DeleteTopics, 4, { topicNames: [y.name], timeoutMs: 30_000 });
    await a.awaitAssignment('');
    assert.equal((await a.beat({ subscribedTopicNames: [] }, UNRECORDED)).errorCode, 0);
  }),

  scenario('partitions are spread over the members, and shared once there are more members', async (t) => {
    const group = await ShareGroup.initialized(t, 3);
    const members: Member[] = [];
    const spreads = [[3], [1, 2], [1, 1, 1], [1, 1, 2, 2], [1, 1, 1, 1, 2], [1, 1, 1, 1, 1, 1]];
    for (const [i, expected] of spreads.entries()) {
      members.push(group.member(`m${i}`));
      await members[i]!.join(UNRECORDED);
      for (const member of members) await member.beat({}, UNRECORDED);
      assert.deepEqual(t.note('counts', counts(members)), expected);
      assert.equal(new Set(members.flatMap(({ assigned }) => assigned.split(' '))).size, 3);
    }
  }),

  scenario('members with different topics share each topic among its own subscribers', async (t) => {
    const group = await ShareGroup.initialized(t, 1);
    const y = await group.addTopic('y', 2);
    await group.initialize(y, 2);
    const [a, b] = [
      group.member('a'),
      group.member('b', { subscribedTopicNames: [group.topic.name, y.name] }),
    ];
    await a.join();
    await b.join();
    await a.beat();
    assert.deepEqual([a.assigned, b.assigned, a.epoch], ['x0', 'x0 y0 y1', 3]);
  }),

  scenario('the current and the previous epoch are accepted, and any other gives 110', async (t) => {
    const group = await ShareGroup.initialized(t, 1);
    const a = group.member('a');
    await a.join();
    for (const other of ['b', 'c']) {
      await group.member(other).join();
      await a.beat();
    }
    await pinCases<Fields, number>(
      {
        current: [{ memberEpoch: 4 }, 0],
        previous: [{ memberEpoch: 3, subscribedTopicNames: [group.topic.name] }, 0],
        older: [{ memberEpoch: 2 }, 110],
        newer: [{ memberEpoch: 5 }, 110],
        'an unknown member': [{ memberId: 'nobody' }, 25],
        'an unknown member that leaves': [{ memberId: 'nobody', memberEpoch: -1 }, 25],
        'an unknown group': [{ groupId: t.name('none') }, 69],
        'leaving an unknown group': [{ groupId: t.name('none'), memberEpoch: -1 }, 69],
      },
      async (fields) => (await a.beat(fields)).errorCode,
    );
  }),

  scenario('a blank or missing field gives 42', async (t) => {
    const group = await ShareGroup.initialized(t, 1);
    const a = group.member('a');
    await pinCases<Fields, number>(
      {
        'no member id': [{ memberId: '' }, 42],
        'a blank member id': [{ memberId: ' ' }, 42],
        'a member id of 37': [{ memberId: 'm'.repeat(37) }, 42],
        'no group id': [{ groupId: '' }, 42],
        'a blank rack': [{ rackId: ' ' }, 42],
        'no topics': [{ subscribedTopicNames: null }, 42],
        'an empty list of topics': [{ subscribedTopicNames: [] }, 42],
        'epoch -2': [{ memberEpoch: -2 }, 42],
        'a member id of 36': [{ memberId: 'm'.repeat(36) }, 0],
      },
      async (fields) =>
        (await a.beat({ memberEpoch: 0, subscribedTopicNames: [group.topic.name], ...fields })).errorCode,
    );
  }),

  scenario('a member that joins within the assignment interval waits for the next assignment', async (t) => {
    const group = await ShareGroup.initialized(t, 1, { 'share.assignment.interval.ms': '15000' });
    const [a, b] = [group.member('a'), group.member('b')];
    await a.join();
    assert.deepEqual([(await b.join()).memberEpoch, b.assigned], [2, '']);
    const { groupState, groupEpoch, assignmentEpoch } = await group.describe();
    assert.deepEqual([groupState, groupEpoch, assignmentEpoch], ['Stable', 3, 2]);
  }),

  scenario(
    'a group’s heartbeat interval, session and locks cannot go below the broker’s floors',
    async (t) => {
      await pinCases<[string, string], number>(
        {
          'the shortest session': [['share.session.timeout.ms', '45000'], 0],
          'a shorter session': [['share.session.timeout.ms', '44999'], 40],
          'a quick heartbeat': [['share.heartbeat.interval.ms', '4999'], 40],
          'a short lock': [['share.record.lock.duration.ms', '14999'], 40],
        },
        async ([name, value]) => {
          const resources = [{ resourceType: 32, resourceName: t.name('group'), configs: [{ name, value }] }];
          return only((await t.call(IncrementalAlterConfigs, 1, { resources, validateOnly: true })).responses)
            .errorCode;
        },
      );
    },
    { strictOnly: 'the dev profile lowers these floors' },
  ),
];
