import { expect, test } from 'vitest';
import { EVICT_MEMBER_ID } from '../../../src/protocol/evict.ts';
import { ApiVersions } from '../../../src/protocol/messages/api-versions.ts';
import { FindCoordinator } from '../../../src/protocol/messages/find-coordinator.ts';
import { IncrementalAlterConfigs } from '../../../src/protocol/messages/incremental-alter-configs.ts';
import { LeaveGroup } from '../../../src/protocol/messages/leave-group.ts';
import { ShareGroupHeartbeat } from '../../../src/protocol/messages/share-group-heartbeat.ts';
import { UpdateFeatures } from '../../../src/protocol/messages/update-features.ts';
import { dialNode } from '../../cluster/kit-support.ts';
import { eventually } from '../../support/eventually.ts';
import { copyOf, elapse, keptLog } from '../../support/fixtures.ts';
import { kitOn } from '../../testing/support.ts';
import { GROUP, ONE_PARTITION_EACH, partitionsIn, shareBroker } from './support.ts';

const memberIds = async (world) => (await world.describe()).members.map(({ memberId }) => memberId);

test('in the dev profile the first response has the partitions, also for members that join together', async () => {
  const world = await shareBroker();
  const other = await world.dial();
  const replies = await Promise.all([world.beat('a', 0), world.beat('b', 0, other)]);
  expect(replies.map((reply) => partitionsIn(reply).length > 0)).toEqual([true, true]);
  expect(replies[0].heartbeatIntervalMs).toBe(100);
  expect(await world.startOffsets()).toEqual([-1, -1]);
});

test('a test may ask for a short session, and a full group takes a member once another has timed out', async () => {
  const world = await shareBroker({ overrides: { 'group.share.max.size': 1 } });
  const configs = Object.entries({
    'share.session.timeout.ms': '500',
    'share.heartbeat.interval.ms': '50',
    'share.record.lock.duration.ms': '1000',
  }).map(([name, value]) => ({ name, value }));
  await world.client.call(IncrementalAlterConfigs, 1, {
    resources: [{ resourceType: 32, resourceName: GROUP, configs }],
  });
  const { memberEpoch, heartbeatIntervalMs } = await world.beat('a', 0);
  await elapse(world.clock, 499);
  expect([heartbeatIntervalMs, (await world.beat('b', 0)).errorCode]).toEqual([50, 81]);
  await elapse(world.clock, 1);
  expect([(await world.beat('a', memberEpoch)).errorCode, (await world.beat('b', 0)).errorCode]).toEqual([
    25, 0,
  ]);
});

test('members carry on after a kill, and an empty group never expires', async () => {
  const first = await shareBroker();
  const { memberEpoch } = await first.beat('a', 0);
  const world = await shareBroker({
    disk: copyOf(first.disk, first.root),
    overrides: { 'offsets.retention.minutes': 1, 'offsets.retention.check.interval.ms': 60_000 },
  });
  expect(await world.beat('a', memberEpoch)).toMatchObject({ errorCode: 0, memberEpoch });
  await elapse(world.clock, 45_000);
  await elapse(world.clock, 120_000);
  expect(await world.describe()).toMatchObject({ errorCode: 0, groupState: 'Empty' });
});

test('under --strict a member without a connection stays until it is evicted', async () => {
  const world = await shareBroker({ strict: true });
  const killed = await world.dial();
  await world.beat('killed', 0, killed);
  await world.beat('alive', 0);
  killed.socket.destroy();
  await eventually(async () => {
    await world.client.call(LeaveGroup, 3, { groupId: GROUP, members: [{ memberId: EVICT_MEMBER_ID }] });
    expect(await memberIds(world)).toEqual(['alive']);
  });
});

test('in the dev profile a restarted consumer replaces its killed process at once', async () => {
  const world = await shareBroker();
  const killed = await world.dial();
  await world.beat('killed', 0, killed);
  killed.socket.destroy();
  await eventually(() =>
    expect(world.node.groups.stateMachineFor(GROUP).get(GROUP).listMembers()[0].isConnected).toBe(false),
  );
  await elapse(world.clock, 0);
  expect(partitionsIn(await world.beat('again', 0))).toEqual([0, 1]);
  expect(await memberIds(world)).toEqual(['again']);
});

test('a first join is one rebalance in the activity, which ends when the partitions are assigned', async () => {
  const { notes, logger } = keptLog();
  const { broker } = await kitOn({ topics: { jobs: 2 }, config: ONE_PARTITION_EACH, logger });
  const client = await dialNode(broker.brokers[0]);
  await client.call(FindCoordinator, 0, { key: GROUP });
  await client.call(ShareGroupHeartbeat, 1, {
    groupId: GROUP,
    memberId: 'a',
    subscribedTopicNames: ['jobs'],
  });
  expect(notes.filter((note) => /rebalance/.test(note))).toEqual(['A group has rebalanced']);
});

async function announcedLevel({ client }) {
  const reply = await client.call(ApiVersions, 4, { clientSoftwareName: 'a', clientSoftwareVersion: '1' });
  return reply.finalizedFeatures.find(({ name }) => name === 'share.version')?.maxVersionLevel;
}

test('share.version is announced from the start, and stored only when a member joins', async () => {
  const world = await shareBroker();
  expect((await world.describe()).errorCode).toBe(69);
  expect([await announcedLevel(world), world.node.image.featureLevel('share.version')]).toEqual([2, 0]);
  await world.beat('a', 0);
  expect(world.node.image.featureLevel('share.version')).toBe(2);
});

test('share groups that were turned off stay off, also after a snapshot of the metadata', async () => {
  const first = await shareBroker({ overrides: { 'metadata.log.max.record.bytes.between.snapshots': 1 } });
  const featureUpdates = [{ feature: 'share.version', maxVersionLevel: 0, upgradeType: 2 }];
  expect((await first.client.call(UpdateFeatures, 2, { featureUpdates })).errorCode).toBe(0);
  await first.client.create('later');
  await first.broker.close();
  const world = await shareBroker({ disk: first.disk });
  expect(await announcedLevel(world)).toBeUndefined();
  const replies = [await world.beat('a', 0), await world.describe(), await world.alter(0)];
  expect(replies.map(({ errorCode }) => errorCode)).toEqual([35, 35, 35]);
});
