/**
 * A share group whose one member never leaves. In each turn it gets the two records that it released on the last broker,
 * and none of those that it accepted or rejected there.
 */
import { expect } from 'vitest';
import { DescribeShareGroupOffsets } from '../../../src/protocol/messages/describe-share-group-offsets.ts';
import { ShareGroupHeartbeat } from '../../../src/protocol/messages/share-group-heartbeat.ts';
import type { Context } from '../../harness/context.ts';
import { COORDINATOR_NOT_READY } from '../../harness/target.ts';
import { until } from '../../harness/wait.ts';
import {
  ACCEPT,
  ack,
  appendBatches,
  Consumer,
  type Queue,
  REJECT,
  RELEASE,
} from '../../scenarios/share-fetch/queue.ts';
import { configure } from '../../scenarios/group/consumer/consumers.ts';
import { awaitShareCoordinators } from '../../scenarios/share/members.ts';
import { createLog, only } from '../../scenarios/support/requests.ts';

/** The member's session outlasts the slowest start of a broker. */
export const SHARE_SETTINGS = {
  'share.coordinator.state.topic.num.partitions': '2',
  'group.share.session.timeout.ms': '600000',
  'group.share.max.session.timeout.ms': '600000',
};

const [MEMBER_ID, RECORDS_PER_TURN, RELEASED] = ['worker', 10, 2];

const deliveries = (first: number, count: number, deliveryCount: number): string[] =>
  Array.from({ length: count }, (_, i) => `${first + i}#${deliveryCount}`);

export class Jobs {
  readonly #queue: Queue;
  #memberEpoch = 0;
  #endOffset = 0;

  static async start(t: Context): Promise<Jobs> {
    const queue = { groupId: 'queue', topic: await createLog(t, 'jobs') };
    const { groupId, topic } = queue;
    await configure(t, groupId, {
      'share.auto.offset.reset': 'earliest',
      'share.assignment.interval.ms': '0',
    });
    await awaitShareCoordinators(t, groupId, topic, 1);
    const jobs = new Jobs(queue);
    await until(
      'the assignment',
      () => jobs.#heartbeat(t),
      (partitions) => partitions.length > 0,
    );
    await jobs.#work(t, []);
    return jobs;
  }

  private constructor(queue: Queue) {
    this.#queue = queue;
  }

  async goOn(t: Context): Promise<void> {
    await awaitShareCoordinators(t, this.#queue.groupId, this.#queue.topic, 1);
    const lastEpoch = this.#memberEpoch;
    // An unchanged epoch shows that this broker computes the same hash of the topics, and finds nothing to initialize.
    expect([await this.#heartbeat(t), this.#memberEpoch]).toEqual([[0], lastEpoch]);
    expect(await this.#lag(t)).toBe(RELEASED);
    await this.#work(t, deliveries(this.#endOffset - RECORDS_PER_TURN, RELEASED, 2));
  }

  async #work(t: Context, redelivered: string[]): Promise<void> {
    const first = this.#endOffset;
    await appendBatches(t, this.#queue.topic, [RECORDS_PER_TURN]);
    this.#endOffset += RECORDS_PER_TURN;
    const expected = [...redelivered, ...deliveries(first, RECORDS_PER_TURN, 1)];
    const consumer = new Consumer(t, this.#queue, MEMBER_ID);
    const received: string[] = [];
    while (!received.includes(expected.at(-1)!)) {
      for (const range of await consumer.takeSoon()) {
        const [from, to, count] = range.split(/[-#]/).map(Number) as [number, number, number];
        received.push(...deliveries(from, to - from + 1, count));
      }
    }
    expect(received).toEqual(expected);
    const earlier = first - RECORDS_PER_TURN;
    await consumer.settle(
      ...(first > 0 ? [ack(earlier, earlier + RELEASED - 1, ACCEPT)] : []),
      ack(first, first + RELEASED - 1, RELEASE),
      ack(first + RELEASED, this.#endOffset - 2, ACCEPT),
      ack(this.#endOffset - 1, this.#endOffset - 1, REJECT),
    );
    expect(await this.#lag(t)).toBe(RELEASED);
  }

  async #heartbeat(t: Context): Promise<number[]> {
    const { groupId, topic } = this.#queue;
    const reply = await t.main.callUntil(
      ShareGroupHeartbeat,
      1,
      { groupId, memberId: MEMBER_ID, memberEpoch: this.#memberEpoch, subscribedTopicNames: [topic.name] },
      ({ errorCode }) => !COORDINATOR_NOT_READY.includes(errorCode),
    );
    expect(reply.errorCode).toBe(0);
    this.#memberEpoch = reply.memberEpoch;
    return reply.assignment!.topicPartitions.flatMap(({ partitions }) => partitions);
  }

  async #lag(t: Context): Promise<number> {
    const request = { groups: [{ groupId: this.#queue.groupId, topics: null }] };
    const { groups } = await t.call(DescribeShareGroupOffsets, 1, request);
    return Number(only(only(only(groups).topics).partitions).lag);
  }
}
