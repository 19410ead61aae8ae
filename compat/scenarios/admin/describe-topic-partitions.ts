import type { Init } from '../../../src/protocol/codec/schema.ts';
import {
  DescribeTopicPartitions,
  type DescribeTopicPartitionsRequest,
  type DescribeTopicPartitionsResponse,
} from '../../../src/protocol/messages/describe-topic-partitions.ts';
import { assert } from '../../harness/assert.ts';
import type { Context } from '../../harness/context.ts';
import { scenario } from '../../harness/scenario.ts';
import { pinCases } from '../support/requests.ts';

type Page = [labels: string[], limit?: number, cursor?: [label: string, partitionIndex: number]];

/**
 * Summarizes the response as in `a:0,1 b!3 > c:0`, which shows partitions, a topic's error code, and the next cursor.
 */
function summary(t: Context, { topics, nextCursor }: DescribeTopicPartitionsResponse): string {
  const parts = topics.map(({ name, errorCode, partitions }) =>
    errorCode
      ? `${name}!${errorCode}`
      : `${name}:${partitions.map(({ partitionIndex }) => partitionIndex).join()}`,
  );
  if (nextCursor) parts.push(`> ${nextCursor.topicName}:${nextCursor.partitionIndex}`);
  return parts.join(' ').replaceAll(t.name(''), '');
}

function requestOf(
  t: Context,
  [labels, responsePartitionLimit, cursor]: Page,
): Init<DescribeTopicPartitionsRequest> {
  return {
    topics: labels.map((label) => ({ name: t.name(label) })),
    responsePartitionLimit,
    cursor: cursor && { topicName: t.name(cursor[0]), partitionIndex: cursor[1] },
  };
}

export default [
  scenario('topics come sorted, a page at a time, with a cursor to the next', async (t) => {
    await t.createTopic('a', { partitions: 3 });
    await t.createTopic('c', { partitions: 2 });
    await pinCases<Page, string>(
      {
        'out of order and repeated': [[['c', 'a', 'c']], 'a:0,1,2 c:0,1'],
        'unknown and illegal': [[['b', 'c', 'a b']], 'a b!17 b!3 c:0,1'],
        'a limit inside a topic': [[['a', 'c'], 2], 'a:0,1 > a:2'],
        'a limit between topics': [[['a', 'b', 'c'], 3], 'a:0,1,2 > b:0'],
        'a limit at the end': [[['a', 'c'], 5], 'a:0,1,2 c:0,1'],
        'a limit of 0': [[['a'], 0], 'a:0 > a:1'],
        'a negative limit': [[['a'], -5], 'a:0 > a:1'],
        'the largest limit': [[['a'], 2 ** 31 - 1], 'a:0,1,2'],
        'a cursor inside a topic': [[['a', 'c'], 2, ['a', 2]], 'a:2 c:0 > c:1'],
        'a cursor at a later topic': [[['a', 'c'], 9, ['c', 1]], 'c:1'],
        'a cursor past the partitions': [[['a', 'c'], 9, ['a', 7]], 'a: c:0,1'],
        'a cursor at a topic that is not listed': [[['c', 'a'], 9, ['b', 0]], 'c!42 a!42'],
        'a negative cursor': [[['a'], 9, ['a', -1]], 'a!42'],
        'all topics from a cursor': [[[], 3, ['a', 1]], 'a:1,2 c:0 > c:1'],
        'all topics from a name that none has': [[[], 1, ['b', 5]], 'c:0 > c:1'],
        'all topics from a negative cursor': [[[], 1, ['a', -1]], ''],
      },
      async (page) => summary(t, await t.call(DescribeTopicPartitions, 0, requestOf(t, page))),
    );
  }),

  scenario('the offsets topic is marked as internal', async (t) => {
    const view = ({ topics }: DescribeTopicPartitionsResponse): unknown =>
      topics.map(({ isInternal }) => isInternal);
    const request = { topics: [{ name: '__consumer_offsets' }] };
    assert.deepEqual(view(await t.call(DescribeTopicPartitions, 0, request, { view })), [true]);
  }),
];
