/**
 * The uniform assignor gives the members nearly equal numbers of partitions, counted over all topics. It is sticky: it
 * moves few partitions from their previous owners. Like Kafka's `UniformAssignor`, it has one algorithm for homogeneous
 * subscriptions, where all members subscribe to the same topics, and another for heterogeneous ones.
 */
import type { Uuid } from '../../../../protocol/uuid.ts';
import { inJavaHashMapOrder } from '../../java-order.ts';
import { type Assignment, toAssignment } from '../../modern/assignment.ts';
import type { Assignor, AssignorMember, AssignorTopic } from '../../modern/assignor.ts';

/** Each pass over the topics improves the balance. Realistic subscriptions need only two or three passes. */
const MAX_BALANCING_PASSES = 32;

/** One member's partitions while the assignment is being built. */
class MemberAssignment {
  readonly member: AssignorMember;
  size = 0;
  readonly #byTopic = new Map<Uuid, number[]>();

  constructor(member: AssignorMember) {
    this.member = member;
  }

  hasTopic(topicId: Uuid): boolean {
    return Boolean(this.#byTopic.get(topicId)?.length);
  }

  add(topicId: Uuid, partition: number): void {
    const partitions = this.#byTopic.get(topicId) ?? [];
    this.#byTopic.set(topicId, partitions);
    partitions.push(partition);
    this.size++;
  }

  /** Moves the topic's most recently added partition, because the member is least likely to have owned it before. */
  moveOneTo(other: MemberAssignment, topicId: Uuid): void {
    const partition = this.#byTopic.get(topicId)?.pop();
    if (partition === undefined) return;
    this.size--;
    other.add(topicId, partition);
  }

  build(): Assignment {
    return toAssignment([...this.#byTopic].map(([topicId, partitions]) => ({ topicId, partitions })));
  }
}

type TopicIdPartition = readonly [topicId: Uuid, partition: number];

/** Returns the partitions of a member's previous target that still exist and that the member still subscribes to. */
function validPreviousPartitions(
  { target, topicNames }: AssignorMember,
  topics: readonly AssignorTopic[],
): TopicIdPartition[] {
  return topics.flatMap(({ id, name, partitionCount }) => {
    const partitions = (topicNames.has(name) && target.get(id)) || [];
    return partitions
      .filter((each) => each >= 0 && each < partitionCount)
      .map((each): TopicIdPartition => [id, each]);
  });
}

/**
 * Splits all partitions into those that each member may keep and those that have no owner. After an upgrade, the
 * previous targets come from a classic leader, which may have assigned a partition twice. The first member keeps it.
 */
function splitByPreviousOwner(
  assignments: readonly MemberAssignment[],
  topics: readonly AssignorTopic[],
): { kept: TopicIdPartition[][]; unassigned: TopicIdPartition[] } {
  const unowned = new Map(
    topics.map(({ id, partitionCount }) => [id, new Set(Array.from({ length: partitionCount }).keys())]),
  );
  const kept = assignments.map(({ member }) =>
    validPreviousPartitions(member, topics).filter(([id, partition]) => unowned.get(id)?.delete(partition)),
  );
  const unassigned = [...unowned].flatMap(([id, indexes]) =>
    [...indexes].map((each): TopicIdPartition => [id, each]),
  );
  return { kept, unassigned };
}

/** With homogeneous subscriptions each member's quota is known in advance, and only partitions above it are moved. */
function assignHomogeneous(assignments: readonly MemberAssignment[], topics: readonly AssignorTopic[]): void {
  const { kept, unassigned } = splitByPreviousOwner(assignments, topics);
  const total = topics.reduce((sum, { partitionCount }) => sum + partitionCount, 0);
  const minQuota = Math.floor(total / assignments.length);
  let extraCount = total % assignments.length;
  const quotas = assignments.map((assignment, i) => {
    const previous = kept[i] ?? [];
    // If the partitions do not divide evenly, some members get one extra partition. Members that already have more than
    // the minimum quota keep one, and the last members in the list take the remaining extra partitions.
    const hasExtra = extraCount > 0 && (previous.length > minQuota || assignments.length - i <= extraCount);
    if (hasExtra) extraCount--;
    const quota = hasExtra ? minQuota + 1 : minQuota;
    for (const partition of previous) {
      if (assignment.size < quota) assignment.add(...partition);
      else unassigned.push(partition);
    }
    return { assignment, quota };
  });
  let next = 0;
  for (const { assignment, quota } of quotas)
    for (let partition; assignment.size < quota && (partition = unassigned[next]); next++)
      assignment.add(...partition);
}

const bySize = (a: MemberAssignment, b: MemberAssignment): number => a.size - b.size;
const leastLoaded = (all: readonly MemberAssignment[]): MemberAssignment =>
  all.reduce((a, b) => (b.size < a.size ? b : a));
const mostLoaded = (all: readonly MemberAssignment[]): MemberAssignment =>
  all.reduce((a, b) => (b.size >= a.size ? b : a));

/**
 * Moves a topic's partitions until none of its owners has two partitions more, in total, than another subscriber.
 * Returns true if it moved any.
 */
function balanceTopic(topicId: Uuid, subscribers: readonly MemberAssignment[]): boolean {
  const sorted = subscribers.toSorted(bySize);
  for (let hasMoved = false; ; hasMoved = true) {
    const owners = sorted.filter((each) => each.hasTopic(topicId));
    if (owners.length === 0) return hasMoved;
    const [from, to] = [mostLoaded(owners), leastLoaded(sorted)];
    if (from.size - to.size < 2) return hasMoved;
    from.moveOneTo(to, topicId);
  }
}

function assignHeterogeneous(
  assignments: readonly MemberAssignment[],
  topics: readonly AssignorTopic[],
): void {
  const { kept, unassigned } = splitByPreviousOwner(assignments, topics);
  for (const [i, assignment] of assignments.entries())
    for (const partition of kept[i] ?? []) assignment.add(...partition);

  // Topics with the most partitions per subscriber are assigned first, so that the other topics can even out the load.
  const sortedTopics = topics
    .map((topic) => ({
      ...topic,
      subscribers: assignments.filter(({ member }) => member.topicNames.has(topic.name)),
      toAssign: [] as number[],
    }))
    .filter(({ subscribers }) => subscribers.length > 0)
    .sort(
      (a, b) =>
        b.partitionCount / b.subscribers.length - a.partitionCount / a.subscribers.length ||
        a.subscribers.length - b.subscribers.length,
    );
  const byTopicId = new Map(sortedTopics.map((topic) => [topic.id, topic]));
  for (const [topicId, partition] of unassigned) byTopicId.get(topicId)?.toAssign.push(partition);
  for (const { id, subscribers, toAssign } of sortedTopics) {
    const sorted = subscribers.toSorted(bySize);
    for (const partition of toAssign) leastLoaded(sorted).add(id, partition);
  }
  for (let pass = 0, hasMoved = true; hasMoved && pass < MAX_BALANCING_PASSES; pass++)
    hasMoved = sortedTopics.map(({ id, subscribers }) => balanceTopic(id, subscribers)).includes(true);
}

export const uniform: Assignor = {
  name: 'uniform',
  assign(members, topics) {
    const assignments = inJavaHashMapOrder(members, ({ id }) => id).map(
      (member) => new MemberAssignment(member),
    );
    const isHomogeneous = members.every(({ topicNames }) => topics.every(({ name }) => topicNames.has(name)));
    if (isHomogeneous) assignHomogeneous(assignments, topics);
    else assignHeterogeneous(assignments, topics);
    return new Map(assignments.map((each) => [each.member.id, each.build()]));
  },
};
