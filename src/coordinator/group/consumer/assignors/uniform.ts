/** Evens out the number of partitions that members have, over all topics, and moves few to get there. */
import type { Uuid } from '../../../../protocol/uuid.ts';
import { inJavaOrder } from '../../java-order.ts';
import { type Assignment, assignmentFrom } from '../partitions.ts';
import type { AssignedTopic, Assignee, Assignor } from './assignor.ts';

/** Each pass leaves the group better balanced, and real subscriptions need two or three. */
const MAX_PASSES = 32;

/** One member's partitions, while they are dealt. */
class Hand {
  readonly member: Assignee;
  size = 0;
  readonly #byTopic = new Map<Uuid, number[]>();

  constructor(member: Assignee) {
    this.member = member;
  }

  has(topicId: Uuid): boolean {
    return Boolean(this.#byTopic.get(topicId)?.length);
  }

  add(topicId: Uuid, partition: number): void {
    const partitions = this.#byTopic.get(topicId) ?? [];
    this.#byTopic.set(topicId, partitions);
    partitions.push(partition);
    this.size++;
  }

  /** The last to come is the first to go, since it may not have been the member's before. */
  passTo(other: Hand, topicId: Uuid): void {
    const partition = this.#byTopic.get(topicId)?.pop();
    if (partition === undefined) return;
    this.size--;
    other.add(topicId, partition);
  }

  assignment(): Assignment {
    return assignmentFrom([...this.#byTopic].map(([topicId, partitions]) => ({ topicId, partitions })));
  }
}

type Card = readonly [topicId: Uuid, partition: number];

/** The part of its last target that a member could keep. */
function keepable({ target, topicNames }: Assignee, topics: readonly AssignedTopic[]): Card[] {
  return topics.flatMap(({ id, name, partitionCount }) => {
    const partitions = (topicNames.has(name) && target.get(id)) || [];
    return partitions.filter((each) => each >= 0 && each < partitionCount).map((each): Card => [id, each]);
  });
}

/** A group that came from the classic protocol has whatever its leader assigned, even one partition twice. */
function takeStock(
  hands: readonly Hand[],
  topics: readonly AssignedTopic[],
): { kept: Card[][]; free: Card[] } {
  const free = new Map(
    topics.map(({ id, partitionCount }) => [id, new Set(Array.from({ length: partitionCount }).keys())]),
  );
  const kept = hands.map(({ member }) =>
    keepable(member, topics).filter(([id, partition]) => free.get(id)?.delete(partition)),
  );
  return { kept, free: [...free].flatMap(([id, left]) => [...left].map((each): Card => [id, each])) };
}

/** When all want the same topics, each member's share is known ahead, and only what exceeds it moves. */
function dealAlike(hands: readonly Hand[], topics: readonly AssignedTopic[]): void {
  const { kept, free } = takeStock(hands, topics);
  const total = topics.reduce((sum, { partitionCount }) => sum + partitionCount, 0);
  const least = Math.floor(total / hands.length);
  let extras = total % hands.length;
  const shares = hands.map((hand, i) => {
    const cards = kept[i] ?? [];
    // The odd partitions stay with those who have them. The last members take any that remain.
    const hasExtra = extras > 0 && (cards.length > least || hands.length - i <= extras);
    if (hasExtra) extras--;
    const share = hasExtra ? least + 1 : least;
    for (const card of cards) {
      if (hand.size < share) hand.add(...card);
      else free.push(card);
    }
    return { hand, share };
  });
  let next = 0;
  for (const { hand, share } of shares)
    for (let card; hand.size < share && (card = free[next]); next++) hand.add(...card);
}

const bySize = (a: Hand, b: Hand): number => a.size - b.size;
const smallest = (hands: readonly Hand[]): Hand => hands.reduce((a, b) => (b.size < a.size ? b : a));
const largest = (hands: readonly Hand[]): Hand => hands.reduce((a, b) => (b.size >= a.size ? b : a));

/** Moves a topic's partitions until no holder has two more than another subscriber. True if any moved. */
function level(topicId: Uuid, subscribers: readonly Hand[]): boolean {
  const hands = subscribers.toSorted(bySize);
  for (let hasMoved = false; ; hasMoved = true) {
    const holders = hands.filter((hand) => hand.has(topicId));
    if (holders.length === 0) return hasMoved;
    const [from, to] = [largest(holders), smallest(hands)];
    if (from.size - to.size < 2) return hasMoved;
    from.passTo(to, topicId);
  }
}

function dealMixed(hands: readonly Hand[], topics: readonly AssignedTopic[]): void {
  const { kept, free } = takeStock(hands, topics);
  for (const [i, hand] of hands.entries()) for (const card of kept[i] ?? []) hand.add(...card);

  // Topics that leave the least choice go first, and the others fill in around them.
  const rounds = topics
    .map((topic) => ({
      ...topic,
      subscribers: hands.filter(({ member }) => member.topicNames.has(topic.name)),
      undealt: [] as number[],
    }))
    .filter(({ subscribers }) => subscribers.length > 0)
    .sort(
      (a, b) =>
        b.partitionCount / b.subscribers.length - a.partitionCount / a.subscribers.length ||
        a.subscribers.length - b.subscribers.length,
    );
  const byTopic = new Map(rounds.map((round) => [round.id, round]));
  for (const [topicId, partition] of free) byTopic.get(topicId)?.undealt.push(partition);
  for (const { id, subscribers, undealt } of rounds) {
    const order = subscribers.toSorted(bySize);
    for (const partition of undealt) smallest(order).add(id, partition);
  }
  for (let pass = 0, hasMoved = true; hasMoved && pass < MAX_PASSES; pass++)
    hasMoved = rounds.map(({ id, subscribers }) => level(id, subscribers)).includes(true);
}

export const uniform: Assignor = {
  name: 'uniform',
  assign(members, topics) {
    const hands = inJavaOrder(members, ({ id }) => id).map((member) => new Hand(member));
    const areAlike = members.every(({ topicNames }) => topics.every(({ name }) => topicNames.has(name)));
    if (areAlike) dealAlike(hands, topics);
    else dealMixed(hands, topics);
    return new Map(hands.map((hand) => [hand.member.id, hand.assignment()]));
  },
};
