import type { LogRecord } from '../../../src/protocol/records/batch.ts';
import { assert } from '../../harness/assert.ts';
import type { Context, Topic } from '../../harness/context.ts';
import { until } from '../../harness/wait.ts';
import { batch, batchesOf } from '../support/batches.ts';
import { append, fetchRequest, only } from '../support/requests.ts';
import { Fetch } from '../../../src/protocol/messages/fetch.ts';
import { CreateTopics } from '../../../src/protocol/messages/create-topics.ts';
import { DeleteTopics } from '../../../src/protocol/messages/delete-topics.ts';
import { ACCEPT, ack, Consumer, createQueue, GAP, onOneNode, REJECT, RELEASE, UNRECORDED } from './queue.ts';
import { watchUpdates } from './stored.ts';

const TAKES_LETTERS = { 'errors.deadletterqueue.group.enable': 'true' };
const OPTIONS = { ownBroker: 'the name of a dead-letter topic must start with "dlq."' };

async function createLetterTopic(
  t: Context,
  configs: Record<string, string>,
  prefix = 'dlq.',
): Promise<Topic> {
  const name = prefix + t.name('letters');
  const settings = Object.entries(configs).map(([key, value]) => ({ name: key, value }));
  const topics = [{ name, numPartitions: 1, replicationFactor: 1, configs: settings }];
  assert.equal(only((await t.call(CreateTopics, 7, { topics }, UNRECORDED)).topics).errorCode, 0);
  t.defer(() => t.call(DeleteTopics, 6, { topics: [{ name }], timeoutMs: 30_000 }, UNRECORDED));
  return t.awaitTopic(name);
}

/** Waits for a number of letters. Kafka may write those of one request in any order, so they are sorted. */
async function letters(t: Context, topic: Topic, count: number): Promise<string[]> {
  const read = async (): Promise<LogRecord[]> => {
    const { responses } = await t.call(Fetch, 12, fetchRequest(topic), UNRECORDED);
    return batchesOf(only(only(responses).partitions)).flatMap((each) => [...each.records()]);
  };
  const records = await until('the dead letters', read, (all) => all.length >= count);
  const lines = records.map(({ key, value, headers }) => {
    const fields = headers.map(
      (header) => `${header.key.replace('__dlq.errors.', '.')}=${String(header.value)}`,
    );
    return [...fields, String(key), String(value)].join(' ').replaceAll(t.name(''), '');
  });
  return t.note('letters', lines.sort());
}

const letter = (offset: number, count: number, message: string, content: string): string =>
  `.topic=jobs .partition=0 .offset=${offset} .group=jobs-group .delivery.count=${count} .message=${message} ${content}`;
const REJECTED = 'Offset rejected by client.';
const EXHAUSTED = 'Offset delivery count exceeded the threshold.';

export default [
  onOneNode(
    'a rejected record and one at the delivery limit get a letter, between two stored states',
    async (t) => {
      const topic = await createLetterTopic(t, TAKES_LETTERS);
      const settings = { 'errors.deadletterqueue.topic.name': topic.name, 'share.delivery.count.limit': '2' };
      const queue = await createQueue(t, { batches: [4], settings });
      const a = new Consumer(t, queue);
      await a.take();
      const updates = await watchUpdates(t, queue);
      const stored = (count: number): Promise<string[]> =>
        until('the states', updates, (all) => all.length >= count);
      await a.settle(ack(0, 3, RELEASE, REJECT, ACCEPT, GAP));
      await stored(2);
      assert.deepEqual(await a.take(), ['0-0#2']);
      await a.settle(ack(0, 0, RELEASE));
      assert.deepEqual(await letters(t, topic, 2), [
        letter(0, 2, EXHAUSTED, 'null null'),
        letter(1, 1, REJECTED, 'null null'),
      ]);
      assert.deepEqual(t.note('stored', await stored(4)), [
        'from 0, 2 complete: 0-0#1=0 1-1#1=3 2-2#1=2 3-3#1=4',
        'from 0, 3 complete: 1-1#1=4',
        'from 0, 3 complete: 0-0#2=3',
        'from 0, 4 complete: 0-0#2=4',
      ]);
    },
    OPTIONS,
  ),

  onOneNode(
    'a letter can copy the key and the value, if they fit in the topic',
    async (t) => {
      const topic = await createLetterTopic(t, { ...TAKES_LETTERS, 'max.message.bytes': '1000' });
      const settings = {
        'errors.deadletterqueue.topic.name': topic.name,
        'errors.deadletterqueue.copy.record.enable': 'true',
      };
      const queue = await createQueue(t, { settings });
      const headers = [{ key: 'own', value: null }];
      await append(t, queue.topic, [
        batch(
          [
            { key: 'k0', value: 'v0', headers },
            { key: 'k1', value: null },
          ],
          { compression: 'gzip' },
        ),
        batch([{ key: 'k2', value: 'x'.repeat(2000) }, 'v3', 'v4']),
      ]);
      const a = new Consumer(t, queue);
      await a.take();
      await a.settle(ack(0, 4, REJECT));
      assert.deepEqual(
        await letters(t, topic, 5),
        ['k0 v0', 'k1 null', 'null null', 'null v3', 'null v4'].map((content, offset) =>
          letter(offset, 1, REJECTED, content),
        ),
      );
    },
    OPTIONS,
  ),

  ...(
    [
      ['is not enabled for them', {}, 'dlq.'],
      ['lacks the prefix', TAKES_LETTERS, ''],
    ] as const
  ).map(([fault, configs, prefix]) =>
    onOneNode(
      `a record is archived without a letter if the topic ${fault}`,
      async (t) => {
        const topic = await createLetterTopic(t, configs, prefix);
        const settings = { 'errors.deadletterqueue.topic.name': topic.name };
        const queue = await createQueue(t, { batches: [1], settings });
        const a = new Consumer(t, queue);
        await a.take();
        const updates = await watchUpdates(t, queue);
        await a.settle(ack(0, 0, REJECT));
        const stored = await until('the states', updates, (all) => all.length >= 2);
        assert.deepEqual(stored, ['from 0, 0 complete: 0-0#1=3', 'from 0, 1 complete: 0-0#1=4']);
        assert.deepEqual(await letters(t, topic, 0), []);
      },
      OPTIONS,
    ),
  ),
];
