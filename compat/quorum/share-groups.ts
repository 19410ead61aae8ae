/** Share groups in a cluster of both kinds of broker. quorum.test.ts runs these cases on its cluster. */
import { expect } from 'vitest';
import { SHARE_KEY_TYPE, shareKeyText } from '../../src/coordinator/share/key.ts';
import { ResourceType } from '../../src/metadata/image.ts';
import { AlterShareGroupOffsets } from '../../src/protocol/messages/alter-share-group-offsets.ts';
import { DeleteShareGroupOffsets } from '../../src/protocol/messages/delete-share-group-offsets.ts';
import { DescribeShareGroupOffsets } from '../../src/protocol/messages/describe-share-group-offsets.ts';
import { FindCoordinator } from '../../src/protocol/messages/find-coordinator.ts';
import { IncrementalAlterConfigs } from '../../src/protocol/messages/incremental-alter-configs.ts';
import { Metadata } from '../../src/protocol/messages/metadata.ts';
import { ReadShareGroupStateSummary } from '../../src/protocol/messages/read-share-group-state-summary.ts';
import { OFFSETS_TOPIC, SHARE_STATE_TOPIC } from '../../src/protocol/topic-name.ts';
import { until } from '../harness/wait.ts';
import { BROKER_IDS, type QuorumCluster } from './cluster.ts';
import { ShareReader } from './share-reader.ts';
import { View } from './view.ts';

/** The brokers that lead the records, the group and the share state. */
interface Leaders {
  readonly records: number;
  readonly group: number;
  readonly state: number;
}

/** A share group and a topic of the same name, with one partition. */
class Queue {
  readonly reader: ShareReader;
  readonly #cluster: QuorumCluster;
  readonly #name: string;
  readonly #topicId: string;
  readonly #coordinator: View;

  private constructor(cluster: QuorumCluster, name: string, topicId: string, coordinator: View) {
    this.#cluster = cluster;
    this.#name = name;
    this.#topicId = topicId;
    this.#coordinator = coordinator;
    this.reader = new ShareReader(name, topicId);
  }

  /** Creates the topic with its records, and starts the group at `startOffset`. */
  static async create(
    cluster: QuorumCluster,
    name: string,
    leaders: Leaders,
    count: number,
    startOffset: number,
  ): Promise<Queue> {
    const view = new View(cluster, leaders.records);
    await view.createTopic(name, [[...new Set([leaders.records, ...BROKER_IDS])]]);
    await view.produce(name, ...range(0, count).map(String));
    // An acknowledgement that fails counts as a delivery, and must not make a record reach its limit.
    const configs = [{ name: 'share.delivery.count.limit', value: '10' }];
    await view.call(IncrementalAlterConfigs, {
      resources: [{ resourceType: ResourceType.GROUP, resourceName: name, configs }],
    });
    const { topicId } = (await view.call(Metadata, { topics: [{ name }] })).topics[0]!;
    const find = {
      keyType: SHARE_KEY_TYPE,
      coordinatorKeys: [shareKeyText({ groupId: name, topicId, partition: 0 })],
    };
    await until(
      'a share coordinator',
      () => view.call(FindCoordinator, find),
      ({ coordinators }) => coordinators[0]?.errorCode === 0,
    );
    await view.makeLeader(SHARE_STATE_TOPIC, leaders.state);
    await view.makeLeader(OFFSETS_TOPIC, leaders.group);

    const queue = new Queue(cluster, name, topicId, new View(cluster, leaders.group));
    const topics = [{ topicName: name, partitions: [{ partitionIndex: 0, startOffset }] }];
    await until(
      'the offsets to be altered',
      () => queue.#coordinator.call(AlterShareGroupOffsets, { groupId: name, topics }),
      ({ errorCode, responses }) => errorCode === 0 && responses[0]?.partitions[0]?.errorCode === 0,
    );
    return queue;
  }

  /** Takes records from this leader until `count` have been accepted. */
  async acceptUpTo(leaderId: number, count: number): Promise<void> {
    const take = (): Promise<void> => this.reader.take(this.#cluster.address(leaderId), 7);
    await until(`${count} accepted records`, take, () => this.reader.accepted.size >= count);
  }

  /** Returns the lag that the group's coordinator reports, or undefined if it cannot. */
  async lag(): Promise<bigint | undefined> {
    const { groups } = await this.#coordinator.call(DescribeShareGroupOffsets, {
      groups: [{ groupId: this.#name, topics: null }],
    });
    const found = groups[0]?.topics[0]?.partitions[0];
    return found?.errorCode === 0 ? found.lag : undefined;
  }

  /** Asks the share coordinator itself. */
  async storedStartOffset(stateLeaderId: number): Promise<bigint | undefined> {
    const topics = [{ topicId: this.#topicId, partitions: [{ partition: 0 }] }];
    const { results } = await new View(this.#cluster, stateLeaderId).call(ReadShareGroupStateSummary, {
      groupId: this.#name,
      topics,
    });
    return results[0]?.partitions[0]?.errorCode === 0 ? results[0].partitions[0].startOffset : undefined;
  }

  async deleteOffsets(): Promise<number | undefined> {
    const request = { groupId: this.#name, topics: [{ topicName: this.#name }] };
    return (await this.#coordinator.call(DeleteShareGroupOffsets, request)).responses[0]?.errorCode;
  }
}

const range = (from: number, to: number): number[] =>
  Array.from({ length: to - from }, (_, index) => from + index);
const sorted = (offsets: ReadonlySet<number>): number[] => [...offsets].sort((a, b) => a - b);

/** Makes one broker send each of the five share state requests to another. */
export async function shareStateAcross(
  cluster: QuorumCluster,
  callerId: number,
  state: number,
): Promise<void> {
  // InitializeShareGroupState
  const queue = await Queue.create(
    cluster,
    `queue-${callerId}`,
    { records: callerId, group: callerId, state },
    20,
    3,
  );
  expect(await queue.storedStartOffset(state)).toBe(3n);
  // ReadShareGroupStateSummary
  await until(
    'the first lag',
    () => queue.lag(),
    (lag) => lag === 17n,
  );
  // ReadShareGroupState and WriteShareGroupState
  await queue.acceptUpTo(callerId, 17);
  expect([sorted(queue.reader.accepted), queue.reader.cameBack, await queue.lag()]).toEqual([
    range(3, 20),
    [],
    0n,
  ]);
  // DeleteShareGroupState
  expect([await queue.deleteOffsets(), await queue.storedStartOffset(state)]).toEqual([0, -1n]);
}

/** Kills the Ottla broker that leads the share state, while a Java broker and another Ottla broker write to it. */
export async function killShareCoordinator(
  cluster: QuorumCluster,
  { victim, other, java }: Record<'victim' | 'other' | 'java', number>,
  restart: () => Promise<void>,
): Promise<void> {
  const count = 300;
  const readers = [];
  for (const [first, second] of [
    [java, other],
    [other, java],
  ] as const) {
    const name = `tasks-${first}`;
    const queue = await Queue.create(
      cluster,
      name,
      { records: first, group: other, state: victim },
      count,
      0,
    );
    readers.push({ name, queue, first, second });
  }
  const view = new View(cluster, other);
  // The Java broker is the next in line, and so must load what Ottla wrote.
  await view.makeLeader(SHARE_STATE_TOPIC, java);
  await view.makeLeader(SHARE_STATE_TOPIC, victim);
  await Promise.all(readers.map(({ queue, first }) => queue.acceptUpTo(first, 50)));
  const reading = Promise.all(readers.map(({ queue, first }) => queue.acceptUpTo(first, 200)));
  await cluster.node(victim).kill();
  const restarting = restart();
  await reading;
  expect((await view.partitions(SHARE_STATE_TOPIC)).map(({ leaderId }) => leaderId)).toEqual([
    java,
    java,
    java,
  ]);
  await restarting;

  // A new leader of the records knows only what the share coordinator has stored.
  for (const { name, queue, second } of readers) {
    await view.makeLeader(name, second);
    const takeMore = async (): Promise<bigint | undefined> => {
      await queue.reader.take(cluster.address(second), 20);
      return queue.lag();
    };
    await until('every record to be accepted', takeMore, (lag) => lag === 0n);
    expect([sorted(queue.reader.delivered), queue.reader.cameBack]).toEqual([range(0, count), []]);
    await view.makeLeader(SHARE_STATE_TOPIC, victim);
  }
}
