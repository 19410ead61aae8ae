/** Requests that are well formed, but carry values at the ends of their types. None may stop the broker. */
import { expect, test } from 'vitest';
import { REJECT } from '../../compat/scenarios/share-fetch/queue.ts';
import { ErrorCode } from '../../src/protocol/errors.ts';
import { encodeRequest } from '../../src/protocol/frames.ts';
import { AlterShareGroupOffsets } from '../../src/protocol/messages/alter-share-group-offsets.ts';
import { DescribeShareGroupOffsets } from '../../src/protocol/messages/describe-share-group-offsets.ts';
import { ShareFetch } from '../../src/protocol/messages/share-fetch.ts';
import { ShareGroupHeartbeat } from '../../src/protocol/messages/share-group-heartbeat.ts';
import { WriteShareGroupState } from '../../src/protocol/messages/write-share-group-state.ts';
import { GROUP as QUEUE, partitionsIn, shareBroker } from '../coordinator/share/support.ts';
import { kitOn, valued } from '../testing/support.ts';
import { GROUP, initializeQueue, ONE_STATE_PARTITION, sessionOn } from './support.ts';

const INT64_MAX = 2n ** 63n - 1n;
const LONGEST_ID = 'g'.repeat(2 ** 15 - 1);

test.each([
  [INT64_MAX, -INT64_MAX],
  [2n ** 53n + 1n, -(2n ** 53n) - 1n],
  [-INT64_MAX, INT64_MAX],
  [-INT64_MAX - 1n, -INT64_MAX - 1n],
])('the start offset %s is described as it was set', async (startOffset, lag) => {
  const { client, alter } = await shareBroker();
  await alter(startOffset);
  const { groups } = await client.call(DescribeShareGroupOffsets, 1, {
    groups: [{ groupId: QUEUE, topics: null }],
  });
  expect(groups[0].topics[0].partitions[0]).toMatchObject({ errorCode: 0, startOffset, lag });
});

test('a group with the longest id can be the first to need __share_group_state', async () => {
  const { client } = await shareBroker();
  const request = { groupId: LONGEST_ID, memberId: 'a', memberEpoch: 0, subscribedTopicNames: ['jobs'] };
  expect(partitionsIn(await client.call(ShareGroupHeartbeat, 1, request))).toEqual([0, 1]);
});

test('a group with a blank id can be the first to need __share_group_state', async () => {
  const { client } = await shareBroker();
  const topics = [{ topicName: 'jobs', partitions: [{ partitionIndex: 0, startOffset: 0 }] }];
  const { responses } = await client.call(AlterShareGroupOffsets, 0, { groupId: ' ', topics });
  expect(responses[0].partitions[0].errorCode).toBe(0);
});

test('a fetch fails alone if its group id outgrows a string when its invalid UTF-8 is replaced', async () => {
  const { client, node, alter, keyOf } = await shareBroker();
  await alter(0);
  const topics = [{ topicId: keyOf(0).topicId, partitions: [{ partitionIndex: 0 }] }];
  const request = { groupId: LONGEST_ID, memberId: 'a', maxWaitMs: 0, maxRecords: 1, topics };
  const frame = encodeRequest(ShareFetch, { version: 2, correlationId: 7, clientId: 'test' }, request);
  const at = frame.indexOf(LONGEST_ID);
  client.socket.write(frame.fill(0xff, at, at + LONGEST_ID.length));
  expect((await client.reply(ShareFetch, 2)).errorCode).toBe(0);
  const key = keyOf(0, '\ufffd'.repeat(LONGEST_ID.length));
  await node.sharePartitions.manager.find(key.groupId, key)?.whenLoaded;
  expect((await (await node.shares.persister()).read(key, 0)).errorCode).toBe(ErrorCode.INVALID_GROUP_ID);
  expect((await alter(0)).errorCode).toBe(0);
});

test('a group does not take over a state epoch that it could not raise', async () => {
  const { persister, keyOf, beat, describe, deleteGroup } = await shareBroker();
  await persister.initialize(keyOf(0), 2 ** 31 - 1, 0);
  expect(partitionsIn(await beat('a', 0))).toEqual([]);
  expect((await beat('a', -1)).errorCode).toBe(0);
  expect((await describe()).groupEpoch).toBeLessThan(100);
  expect(await deleteGroup()).toBe(0);
  expect(partitionsIn(await beat('a', 0))).toEqual([0, 1]);
});

async function queueWithState(batch, startOffset = 0) {
  const { broker, dial } = await kitOn({ topics: { jobs: 1 }, config: ONE_STATE_PARTITION });
  const client = await dial();
  const topicId = await initializeQueue(client);
  await broker.produce('jobs', valued('a', 'b'));
  const partitions = [{ partition: 0, stateEpoch: 1, startOffset, stateBatches: [batch] }];
  await client.call(WriteShareGroupState, 1, { groupId: GROUP, topics: [{ topicId, partitions }] });
  return { broker, member: sessionOn(client, topicId) };
}

// A power cut can leave such a state too, if it takes the end of the log and spares `__share_group_state`.
test.each([
  ['acknowledged', 2, 3n],
  ['archiving', 3, INT64_MAX],
])('%s offsets beyond the end of the log do not hide later records', async (_, deliveryState, lastOffset) => {
  const { broker, member } = await queueWithState({
    firstOffset: 1,
    lastOffset,
    deliveryState,
    deliveryCount: 1,
  });
  expect(await member.take()).toEqual(['0-0#1']);
  await broker.produce('jobs', valued('c'));
  expect(await member.take()).toEqual(['2-2#1']);
});

test('a start offset that deliveries have moved beyond the end of the log goes back to that end', async () => {
  const batch = { firstOffset: 5, lastOffset: 6, deliveryState: 2, deliveryCount: 1 };
  const { broker, member } = await queueWithState(batch, 5);
  expect(await member.take()).toEqual([]);
  await broker.produce('jobs', valued('c'));
  expect(await member.take()).toEqual(['2-2#1']);
});

test('a record with the highest delivery count is delivered once more', async () => {
  const batch = { firstOffset: 0, lastOffset: 0, deliveryState: 0, deliveryCount: 2 ** 15 - 1 };
  const { member } = await queueWithState(batch);
  expect(await member.take()).toEqual(['0-0#32767']);
  expect(await member.acknowledge(0, 0, REJECT)).toBe('NONE');
});
