/**
 * Kafka answers an admin request before its broker has replayed the change, so these cells wait until each change is
 * visible.
 */
import assert from 'node:assert/strict';
import { ErrorCode } from '../../../src/protocol/errors.ts';
import { until } from '../../harness/wait.ts';
import { produce } from '../../scenarios/support/requests.ts';
import { ClientError } from '../program.ts';
import type { Cell } from './cell.ts';
import { awaitBalance } from './groups.ts';
import { read, send } from './messages.ts';
import { awaitCaughtUp, committedOffsets, createTopic, PARTITIONS, storedBatches } from './stored.ts';

function refusal(pattern: RegExp): (error: unknown) => boolean {
  return (error) => error instanceof ClientError && pattern.test(error.message);
}

export const topics: Cell = async (t, admin) => {
  const topic = t.name('topic');
  await admin.call('createTopic', { topic, partitions: 3 });
  await t.awaitTopic(topic);
  assert.ok((await admin.call('listTopics')).includes(topic), 'The topic is not listed');
  assert.equal(await admin.call('countPartitions', { topic }), 3);
  await assert.rejects(admin.call('createTopic', { topic, partitions: 3 }), refusal(/already.?exists/i));
  await admin.call('deleteTopic', { topic });
  await until(
    'the topic to go',
    () => admin.call('listTopics'),
    (names) => !names.includes(topic),
  );
};

export const partitions: Cell = async (t, admin, writer) => {
  const topic = await t.createTopic();
  const request = { topic: topic.name, partitions: PARTITIONS.length };
  await admin.call('growTopic', request);
  await until(
    'the new partitions',
    () => admin.call('countPartitions', { topic: topic.name }),
    (count) => count === PARTITIONS.length,
  );
  await assert.rejects(
    admin.call('growTopic', { ...request, partitions: 2 }),
    refusal(/INVALID_PARTITIONS|InvalidPartitions|number of partitions/i),
  );
  await t.awaitTopic(topic.name);
  await writer.open();
  await send(writer, topic, 'spread');
  for (const batches of await storedBatches(t, topic))
    assert.ok(batches.length > 0, 'A partition got nothing');
};

/** The changed setting must also take effect. */
export const configs: Cell = async (t, admin, writer) => {
  const topic = await createTopic(t);
  await writer.open();
  await send(writer, topic, 'large');
  const batch = Buffer.from((await storedBatches(t, topic))[0]![0]!.bytes);

  const setting = { topic: topic.name, name: 'max.message.bytes' };
  assert.equal(await admin.call('getConfig', setting), '1048588');
  await assert.rejects(admin.call('setConfig', { ...setting, value: 'many' }), refusal(/invalid/i));
  await admin.call('setConfig', { ...setting, value: '100' });
  await until(
    'the new value',
    () => admin.call('getConfig', setting),
    (value) => value === '100',
  );
  await until(
    'a large batch to be refused',
    () => produce(t, topic, batch),
    ({ errorCode }) => errorCode === ErrorCode.MESSAGE_TOO_LARGE,
  );
};

export const groups: Cell = async (t, admin, member) => {
  const topic = await createTopic(t);
  const group = t.name('group');
  const describe = async (): Promise<[string, number]> => {
    const { state, members } = await admin.call('describeGroup', { group });
    return [state.toLowerCase(), members];
  };
  await member.open({ group, topic: topic.name });
  await awaitBalance(t, { group, groupProtocol: 'classic' }, [member]);
  await read([member], await send(member, topic, 'read'));
  await member.call('commit');
  await awaitCaughtUp(t, group, topic);
  assert.ok((await admin.call('listGroups')).includes(group), 'The group is not listed');
  assert.deepEqual(await describe(), ['stable', 1]);
  await assert.rejects(admin.call('deleteGroup', { group }), refusal(/no[nt].?empty/i));

  await member.close();
  await until('an empty group', describe, ([state, members]) => state === 'empty' && members === 0);
  await admin.call('deleteGroup', { group });
  assert.ok(!(await admin.call('listGroups')).includes(group), 'The group is still listed');
  assert.deepEqual(
    await committedOffsets(t, group, topic),
    PARTITIONS.map(() => -1n),
  );
};
