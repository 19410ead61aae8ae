import type { Init } from '../protocol/codec/schema.ts';
import type { FetchRequest } from '../protocol/messages/fetch.ts';
import type { Uuid } from '../protocol/uuid.ts';

/** The session epoch that opens a session, and the one that closes it. */
const [INITIAL_EPOCH, FINAL_EPOCH] = [0, -1];
const MAX_EPOCH = 2 ** 31 - 1;

/** What a follower asks of one partition. */
export interface WantedPartition {
  readonly topicId: Uuid;
  readonly partition: number;
  readonly currentLeaderEpoch: number;
  readonly fetchOffset: number;
  readonly lastFetchedEpoch: number;
  readonly logStartOffset: number;
  readonly partitionMaxBytes: number;
}

const isSame = (one: WantedPartition, other: WantedPartition | undefined): boolean =>
  one.fetchOffset === other?.fetchOffset &&
  one.logStartOffset === other.logStartOffset &&
  one.lastFetchedEpoch === other.lastFetchedEpoch &&
  one.currentLeaderEpoch === other.currentLeaderEpoch;

/** Groups consecutive partitions by topic, which keeps their order. */
function byTopic<Item>(
  wanted: readonly WantedPartition[],
  itemOf: (partition: WantedPartition) => Item,
): { topicId: Uuid; partitions: Item[] }[] {
  const topics: { topicId: Uuid; partitions: Item[] }[] = [];
  for (const each of wanted) {
    if (topics.at(-1)?.topicId !== each.topicId) topics.push({ topicId: each.topicId, partitions: [] });
    topics.at(-1)?.partitions.push(itemOf(each));
  }
  return topics;
}

/** Returns the fields of a Fetch request that only closes a session. */
export const closingFields = (sessionId: number): Init<FetchRequest> => ({
  sessionId,
  sessionEpoch: FINAL_EPOCH,
});

/**
 * A follower's side of its fetch session with one leader (KIP-227), like Kafka's FetchSessionHandler. After a first full
 * request, each request lists only the partitions whose position has changed.
 *
 * The leader reports each high watermark only once in a session. So the next request is a full one unless the follower
 * has applied the whole response to the last, and has said so with `advance`.
 */
export class FollowerSession {
  /** The id is 0 if the leader has had no room for a session. */
  #id = 0;
  #sentEpoch = INITIAL_EPOCH;
  #nextEpoch = INITIAL_EPOCH;
  #sent: ReadonlyMap<object, WantedPartition> = new Map();

  get id(): number {
    return this.#id;
  }

  /** Returns the session fields and the partitions of the next request. `wanted` has one key for each replica. */
  nextRequest(wanted: ReadonlyMap<object, WantedPartition>): Init<FetchRequest> {
    const sessionEpoch = (this.#sentEpoch = this.#nextEpoch);
    const known = sessionEpoch === INITIAL_EPOCH ? new Map<object, WantedPartition>() : this.#sent;
    const [changed, forgotten]: [WantedPartition[], WantedPartition[]] = [[], []];
    for (const [key, partition] of wanted) if (!isSame(partition, known.get(key))) changed.push(partition);
    for (const [key, partition] of known) if (!wanted.has(key)) forgotten.push(partition);
    this.#sent = wanted;
    this.reset();
    return {
      sessionId: this.#id,
      sessionEpoch,
      topics: byTopic(changed, (partition) => partition),
      forgottenTopicsData: byTopic(forgotten, ({ partition }) => partition),
    };
  }

  /** Takes the session id from the response to the latest request. */
  advance(sessionId: number): void {
    this.#id = sessionId;
    this.#nextEpoch = sessionId === 0 ? INITIAL_EPOCH : (this.#sentEpoch % MAX_EPOCH) + 1;
  }

  /** Makes the next request a full one, which closes this session and opens another. */
  reset(): void {
    this.#nextEpoch = INITIAL_EPOCH;
  }
}
