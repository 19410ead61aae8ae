/** Raw members of a share group, each on a connection of its own, and short forms of the group's admin requests. */
import { shareKeyText, SHARE_KEY_TYPE } from '../../../src/coordinator/share/key.ts';
import type { Init } from '../../../src/protocol/codec/schema.ts';
import {
  AlterShareGroupOffsets,
  type AlterShareGroupOffsetsResponse,
} from '../../../src/protocol/messages/alter-share-group-offsets.ts';
import {
  DescribeShareGroupOffsets,
  type DescribeShareGroupOffsetsResponsePartition as DescribedPartition,
} from '../../../src/protocol/messages/describe-share-group-offsets.ts';
import { FindCoordinator } from '../../../src/protocol/messages/find-coordinator.ts';
import { ReadShareGroupStateSummary } from '../../../src/protocol/messages/read-share-group-state-summary.ts';
import {
  type DescribedGroup,
  ShareGroupDescribe,
} from '../../../src/protocol/messages/share-group-describe.ts';
import {
  ShareGroupHeartbeat,
  type ShareGroupHeartbeatRequest,
  type ShareGroupHeartbeatResponse as Reply,
} from '../../../src/protocol/messages/share-group-heartbeat.ts';
import { assert } from '../../harness/assert.ts';
import type { Connection } from '../../harness/connection.ts';
import type { Context, Topic } from '../../harness/context.ts';
import { COORDINATOR_NOT_READY } from '../../harness/target.ts';
import { until } from '../../harness/wait.ts';
import { configure, UNRECORDED } from '../group/consumer/consumers.ts';
import { only } from '../support/requests.ts';

export type Fields = Init<ShareGroupHeartbeatRequest>;

/** With these settings no assignment is delayed, and the dev profile returns the same heartbeat interval as Kafka. */
export const PROMPT = { 'share.assignment.interval.ms': '0', 'share.heartbeat.interval.ms': '6000' };

/**
 * Waits until the share coordinators of a topic's first partitions answer. Kafka creates and loads their topic at its
 * first use, and its group coordinator would wait a second or more between its own attempts.
 */
export async function awaitShareCoordinators(
  t: Context,
  groupId: string,
  topic: Topic,
  count: number,
): Promise<void> {
  const keyOf = (partition: number): string => shareKeyText({ groupId, topicId: topic.id, partition });
  for (let partition = 0; partition < count; partition++) {
    const find = { keyType: SHARE_KEY_TYPE, coordinatorKeys: [keyOf(partition)] };
    await t.main.callUntil(
      FindCoordinator,
      6,
      find,
      (reply) => only(reply.coordinators).errorCode === 0,
      UNRECORDED,
    );
    await t.main.callUntil(
      ReadShareGroupStateSummary,
      0,
      { groupId, topics: [{ topicId: topic.id, partitions: [{ partition }] }] },
      ({ results }) => ![3, ...COORDINATOR_NOT_READY].includes(only(only(results).partitions).errorCode),
      UNRECORDED,
    );
  }
}

export class ShareGroup {
  readonly t: Context;
  readonly id: string;
  /** The group's first topic, which has the label `x`. */
  topic!: Topic;
  readonly #labels = new Map<string, string>();

  private constructor(t: Context) {
    this.t = t;
    this.id = t.name('group');
  }

  /** Creates a topic and the group's settings. The group itself does not exist yet. */
  static async create(
    t: Context,
    partitions: number,
    settings: Record<string, string> = {},
  ): Promise<ShareGroup> {
    const group = new ShareGroup(t);
    await configure(t, group.id, { ...PROMPT, ...settings });
    group.topic = await group.addTopic('x', partitions);
    return group;
  }

  /** Creates an empty group whose partitions start at offset 0, so that a member's first heartbeat gets them. */
  static async initialized(
    t: Context,
    partitions: number,
    settings?: Record<string, string>,
  ): Promise<ShareGroup> {
    const group = await ShareGroup.create(t, partitions, settings);
    await group.initialize(group.topic, partitions);
    return group;
  }

  async addTopic(label: string, partitions: number): Promise<Topic> {
    const topic = await this.t.createTopic(label, { partitions });
    await this.awaitMetadata(label);
    // In somebody else's cluster these requests may be forbidden, or belong to another node.
    if (!this.t.isOutside) await awaitShareCoordinators(this.t, this.id, topic, partitions);
    this.#labels.set(topic.id, label);
    return topic;
  }

  /** Kafka shows a metadata change before it passes it to the coordinators. Once a later one shows, they have it. */
  async awaitMetadata(label: string): Promise<void> {
    await configure(this.t, this.t.name(`after-${label}`), PROMPT);
  }

  /** Starts a topic's first partitions at offset 0. Kafka answers before it has listed them as initialized. */
  async initialize(topic: Topic, count: number): Promise<void> {
    assert.equal((await this.alter(Array<number>(count).fill(0), topic)).errorCode, 0);
    await this.awaitInitialized(topic, count);
  }

  async awaitInitialized({ name }: Topic, count: number): Promise<void> {
    await this.t.main.callUntil(
      DescribeShareGroupOffsets,
      0,
      { groups: [{ groupId: this.id, topics: null }] },
      ({ groups }) =>
        only(groups).topics.find(({ topicName }) => topicName === name)?.partitions.length === count,
      UNRECORDED,
    );
  }

  /** Sets the start offsets of a topic's first partitions. */
  alter(startOffsets: number[], topic: Topic = this.topic): Promise<AlterShareGroupOffsetsResponse> {
    const partitions = startOffsets.map((startOffset, partitionIndex) => ({ partitionIndex, startOffset }));
    return this.t.call(AlterShareGroupOffsets, 0, {
      groupId: this.id,
      topics: [{ topicName: topic.name, partitions }],
    });
  }

  async offsets(partitions: number[], version = 1, topic: Topic = this.topic): Promise<DescribedPartition[]> {
    const groups = [{ groupId: this.id, topics: [{ topicName: topic.name, partitions }] }];
    const reply = await this.t.call(DescribeShareGroupOffsets, version, { groups });
    return only(only(reply.groups).topics).partitions.toSorted((a, b) => a.partitionIndex - b.partitionIndex);
  }

  /** Returns a member that subscribes to the first topic, unless `fields` say otherwise. They are sent in its joins. */
  member(memberId: string, fields: Fields = {}): Member {
    return new Member(this, memberId, { subscribedTopicNames: [this.topic.name], ...fields });
  }

  /** Formats partitions as in "x0 x1 y0". Kafka lists them in the order of a hash table of random ids. */
  show(topics: readonly { topicId: string; partitions: number[] }[]): string {
    return topics
      .flatMap(({ topicId, partitions }) => partitions.map((each) => `${this.#labels.get(topicId)}${each}`))
      .sort()
      .join(' ');
  }

  async describe(options: { unrecorded?: boolean } = {}): Promise<DescribedGroup> {
    return only((await this.t.call(ShareGroupDescribe, 1, { groupIds: [this.id] }, options)).groups);
  }
}

export class Member {
  readonly id: string;
  readonly connection: Connection;
  epoch = 0;
  /** The last assignment that the member got, as `ShareGroup.show` formats it. */
  assigned = '';
  readonly #group: ShareGroup;
  readonly #joinFields: Fields;

  constructor(group: ShareGroup, id: string, joinFields: Fields) {
    this.#group = group;
    this.id = id;
    this.#joinFields = joinFields;
    this.connection = group.t.connect(id);
  }

  async beat(fields: Fields = {}, options: { unrecorded?: boolean } = {}): Promise<Reply> {
    const group = this.#group;
    const request = { groupId: group.id, memberId: this.id, memberEpoch: this.epoch, ...fields };
    const view = ({ assignment, ...rest }: Reply): unknown => ({
      ...rest,
      assignment: assignment && group.show(assignment.topicPartitions),
    });
    const reply = await this.connection.call(ShareGroupHeartbeat, 1, request, { view, ...options });
    if (reply.errorCode === 0) this.epoch = reply.memberEpoch;
    if (reply.assignment) this.assigned = group.show(reply.assignment.topicPartitions);
    return reply;
  }

  join(options: { unrecorded?: boolean } = {}): Promise<Reply> {
    return this.beat({ ...this.#joinFields, memberEpoch: 0 }, options);
  }

  leave(): Promise<Reply> {
    return this.beat({ memberEpoch: -1 });
  }

  /** Sends heartbeats until the member has this assignment. Their number and their epochs are not compared. */
  async awaitAssignment(expected: string): Promise<void> {
    const beat = (): Promise<Reply> => (this.epoch === 0 ? this.join(UNRECORDED) : this.beat({}, UNRECORDED));
    await until(`the assignment "${expected}"`, beat, () => this.assigned === expected);
  }
}
