/** Raw members of a group on the consumer protocol, each on a connection of its own. */
import type { Init } from '../../../../src/protocol/codec/schema.ts';
import {
  ConsumerGroupDescribe,
  type ConsumerGroupDescribeResponse,
  type DescribedGroup,
} from '../../../../src/protocol/messages/consumer-group-describe.ts';
import {
  ConsumerGroupHeartbeat,
  type ConsumerGroupHeartbeatRequest,
  type ConsumerGroupHeartbeatResponse,
  type TopicPartitions,
} from '../../../../src/protocol/messages/consumer-group-heartbeat.ts';
import { DescribeConfigs } from '../../../../src/protocol/messages/describe-configs.ts';
import { IncrementalAlterConfigs } from '../../../../src/protocol/messages/incremental-alter-configs.ts';
import { OffsetCommit } from '../../../../src/protocol/messages/offset-commit.ts';
import { assert } from '../../../harness/assert.ts';
import type { Connection } from '../../../harness/connection.ts';
import type { Context, Topic } from '../../../harness/context.ts';
import { advertises } from '../../../harness/target.ts';
import { until } from '../../../harness/wait.ts';

export type Fields = Init<ConsumerGroupHeartbeatRequest>;
type Reply = ConsumerGroupHeartbeatResponse;

export const UNRECORDED = { unrecorded: true };

const GROUP_RESOURCE = 32;
const [SET, DELETE] = [0, 1];
/** With these settings no assignment is delayed, and the dev profile returns the same heartbeat interval as Kafka. */
export const PROMPT = { 'consumer.assignment.interval.ms': '0', 'consumer.heartbeat.interval.ms': '6000' };

/** Returns whether the broker took the settings. Only an outside broker may refuse them. */
export async function configure(
  t: Context,
  resourceName: string,
  settings: Record<string, string>,
): Promise<boolean> {
  const resource = { resourceType: GROUP_RESOURCE, resourceName };
  // An outside broker may lack these settings, and then it has no assignment interval to turn off either.
  if (t.isOutside && !advertises(t.target.apis, IncrementalAlterConfigs, 1)) return false;
  const { main } = t;
  async function alter(configOperation: number): Promise<boolean> {
    const configs = Object.entries(settings).map(([name, value]) => ({ name, value, configOperation }));
    const request = { resources: [{ ...resource, configs }] };
    const { responses } = await main.call(IncrementalAlterConfigs, 1, request, UNRECORDED);
    if (!t.isOutside) assert.equal(responses[0]?.errorCode, 0, responses[0]?.errorMessage ?? undefined);
    return responses[0]?.errorCode === 0;
  }
  t.defer(() => alter(DELETE));
  if (!(await alter(SET))) return false;
  await t.main.callUntil(
    DescribeConfigs,
    4,
    { resources: [{ ...resource, configurationKeys: Object.keys(settings) }] },
    ({ results }) => results[0]?.configs.every(({ name, value }) => value === settings[name]) ?? false,
    UNRECORDED,
  );
  return true;
}

export class Group {
  readonly t: Context;
  readonly id: string;
  /** The group's first topic, which has the label `x`. */
  topic!: Topic;
  /** Whether the broker refused the group's settings, and so chooses the heartbeat interval itself. */
  lacksSettings = false;
  readonly #labels = new Map<string, string>();

  private constructor(t: Context, id: string) {
    this.t = t;
    this.id = id;
  }

  static async create(
    t: Context,
    partitions: number,
    settings: Record<string, string> = PROMPT,
    namePrefix = '',
  ): Promise<Group> {
    const group = new Group(t, t.name(`${namePrefix}group`));
    if (Object.keys(settings).length > 0) group.lacksSettings = !(await configure(t, group.id, settings));
    group.topic = await group.addTopic('x', partitions, `${namePrefix}x`);
    return group;
  }

  /** Attaches to a group that `create` set up on an earlier broker. */
  static async existing(t: Context): Promise<Group> {
    const group = new Group(t, t.name('group'));
    group.topic = await t.awaitTopic(t.name('x'));
    group.#labels.set(group.topic.id, 'x');
    return group;
  }

  /**
   * Kafka shows a metadata change before it passes it to the group coordinator. Once a later change is visible, the
   * coordinator has all earlier ones.
   */
  async addTopic(label: string, partitions: number, name = label): Promise<Topic> {
    const topic = await this.t.createTopic(name, { partitions });
    await configure(this.t, this.t.name(`after-${name}`), PROMPT);
    this.#labels.set(topic.id, label);
    return topic;
  }

  /**
   * Returns a consumer that subscribes to the first topic, unless `fields` say otherwise. The fields are sent in each
   * of its joins.
   */
  consumer(memberId: string, fields: Fields = {}): Consumer {
    return new Consumer(this, memberId, { subscribedTopicNames: [this.topic.name], ...fields });
  }

  /** Kafka lists topics in the order of a hash table of their random ids. */
  sorted<T extends TopicPartitions>(topics: readonly T[]): T[] {
    const label = ({ topicId }: T): string => this.#labels.get(topicId) ?? '';
    return topics
      .map((topic) => ({ ...topic, partitions: topic.partitions.toSorted((a, b) => a - b) }))
      .sort((a, b) => label(a).localeCompare(label(b)));
  }

  /** Formats partitions as in "x0 x1 y0". */
  show(topics: readonly TopicPartitions[]): string {
    return this.sorted(topics)
      .flatMap(({ topicId, partitions }) => partitions.map((each) => `${this.#labels.get(topicId)}${each}`))
      .join(' ');
  }

  async describe(version = 1): Promise<DescribedGroup> {
    const view = ({ groups }: ConsumerGroupDescribeResponse): unknown => ({
      groups: groups.map((group) => ({
        ...group,
        members: group.members.map((member) => ({
          ...member,
          subscribedTopicNames: member.subscribedTopicNames.toSorted(),
          assignment: this.sorted(member.assignment.topicPartitions),
          targetAssignment: this.sorted(member.targetAssignment.topicPartitions),
        })),
      })),
    });
    return (await this.t.call(ConsumerGroupDescribe, version, { groupIds: [this.id] }, { view })).groups[0]!;
  }

  /** Returns text such as "Stable 3 of 2", which is the state, the group epoch and the number of members. */
  async status(): Promise<string> {
    const { groupState, groupEpoch, members } = await this.describe();
    return `${groupState} ${groupEpoch} of ${members.length}`;
  }

  /** Waits until the group has this epoch. The calls are not recorded. */
  async awaitEpoch(epoch: number): Promise<void> {
    await until(
      `the group to reach epoch ${epoch}`,
      () => this.t.call(ConsumerGroupDescribe, 1, { groupIds: [this.id] }, UNRECORDED),
      ({ groups }) => groups[0]?.groupEpoch === epoch,
    );
  }

  /** The consumers heartbeat in turn until nothing changes. Returns the partitions that each then owns. */
  async settle(...consumers: Consumer[]): Promise<string[]> {
    for (let before, after = ''; before !== after;) {
      before = after;
      for (const consumer of consumers) assert.doesNotMatch(await consumer.beat(), /^error/);
      after = consumers.map(({ epoch, owned }) => `${epoch} ${this.show(owned)}`).join();
    }
    return consumers.map(({ owned }) => this.show(owned));
  }
}

/**
 * A KIP-848 member. Its methods return text such as "3: x0 x1" for an epoch and an assignment, "3" for an epoch alone,
 * or "error 25".
 */
export class Consumer {
  readonly connection: Connection;
  memberId: string;
  epoch = 0;
  owned: TopicPartitions[] = [];
  readonly #group: Group;
  readonly #fields: Fields;

  constructor(group: Group, memberId: string, fields: Fields) {
    this.#group = group;
    this.#fields = fields;
    this.memberId = memberId;
    this.connection = group.t.connect(memberId);
  }

  join(fields: Fields = {}, version = 1): Promise<string> {
    const first = { memberEpoch: 0, rebalanceTimeoutMs: 60_000, topicPartitions: [] };
    return this.beat({ ...first, ...this.#fields, ...fields }, version);
  }

  /** Sends one heartbeat, which reports the last assignment as owned. */
  async beat(fields: Fields = {}, version = 1): Promise<string> {
    const options = { view: (reply: Reply) => this.#view(reply) };
    return this.#take(
      await this.connection.call(ConsumerGroupHeartbeat, version, this.#request(fields), options),
    );
  }

  /** Heartbeats until the response has another epoch or an error. */
  async awaitNews(): Promise<string> {
    const isNews = ({ memberEpoch }: Reply): boolean => memberEpoch !== this.epoch;
    const options = { view: (reply: Reply) => this.#view(reply) };
    return this.#take(
      await this.connection.callUntil(ConsumerGroupHeartbeat, 1, this.#request({}), isNews, options),
    );
  }

  leave(memberEpoch = -1): Promise<string> {
    return this.beat({ memberEpoch, topicPartitions: null });
  }

  /** Commits offsets, and returns each partition's error code. */
  async commit(
    partitions: number[],
    epoch = this.epoch,
    version = 9,
    topic = this.#group.topic,
  ): Promise<number[]> {
    const commits = partitions.map((partitionIndex) => ({ partitionIndex, committedOffset: epoch }));
    const { topics } = await this.connection.call(OffsetCommit, version, {
      groupId: this.#group.id,
      memberId: this.memberId,
      generationIdOrMemberEpoch: epoch,
      topics: [{ name: topic.name, topicId: topic.id, partitions: commits }],
    });
    return topics.flatMap((each) => each.partitions.map(({ errorCode }) => errorCode));
  }

  #request(fields: Fields): Fields {
    const { memberId, epoch: memberEpoch, owned: topicPartitions } = this;
    const { instanceId } = this.#fields;
    return { groupId: this.#group.id, memberId, memberEpoch, instanceId, topicPartitions, ...fields };
  }

  #view({ assignment, ...rest }: Reply): unknown {
    if (
      this.#group.lacksSettings &&
      rest.errorCode === 0 &&
      rest.memberEpoch > 0 &&
      rest.heartbeatIntervalMs > 0
    )
      rest.heartbeatIntervalMs = Number(PROMPT['consumer.heartbeat.interval.ms']);
    return { ...rest, assignment: assignment && this.#group.sorted(assignment.topicPartitions) };
  }

  #take({ errorCode, memberId, memberEpoch, assignment }: Reply): string {
    if (errorCode !== 0) return `error ${errorCode}`;
    this.memberId = memberId ?? '';
    this.epoch = memberEpoch;
    if (!assignment) return `${memberEpoch}`;
    this.owned = assignment.topicPartitions;
    return `${memberEpoch}: ${this.#group.show(this.owned)}`.trim();
  }
}
