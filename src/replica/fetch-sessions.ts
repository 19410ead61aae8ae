/** Incremental fetch sessions (KIP-227): the broker remembers a consumer's partitions, and both sides send only changes. */
import type { BrokerConfig } from '../config/broker-config.ts';
import type { Clock } from '../host/clock.ts';
import type { Random } from '../host/random.ts';
import { KafkaError } from '../protocol/errors.ts';
import type { FetchPartition, FetchRequest, FetchTopic } from '../protocol/messages/fetch.ts';
import type { Peer } from '../network/peer.ts';

/** Over all sessions, about 100 MiB. A consumer whose session does not fit goes on with full fetches. */
export const MAX_CACHED_PARTITIONS = 400_000;
/** A session that was used more lately keeps its slot, unless its connection has closed. */
const EVICTABLE_AFTER_MS = 120_000;
/** No topic has a longer name, and one that a client makes up must not cost more to keep. */
const MAX_NAME_LENGTH = 249;
const MAX_EPOCH = 2 ** 31 - 1;

const NO_SESSION = 0;

type TopicRef = Pick<FetchTopic, 'topic' | 'topicId'>;

/** A partition that a consumer reads, and what it was last told of it. */
export interface Subscription {
  readonly from: TopicRef;
  wanted: FetchPartition;
  highWatermark: number;
  logStartOffset: number;
}

export function subscriptionsIn({ topics }: FetchRequest): Subscription[] {
  const subscriptions = [];
  for (const { topic, topicId, partitions } of topics) {
    const from = { topic, topicId };
    for (const wanted of partitions)
      subscriptions.push({ from, wanted, highWatermark: -1, logStartOffset: -1 });
  }
  return subscriptions;
}

const keyOf = ({ topic, topicId }: TopicRef, partition: number): string => `${partition} ${topic || topicId}`;
const isKeepable = ({ topic }: TopicRef): boolean => topic.length <= MAX_NAME_LENGTH;

export class FetchSession {
  readonly id: number;
  readonly usesTopicIds: boolean;
  /** What the next request must say. */
  epoch = 1;
  peer: Peer;
  usedMs: number;
  /** In the order of reading. */
  readonly #byKey = new Map<string, Subscription>();

  constructor(id: number, usesTopicIds: boolean, peer: Peer, nowMs: number) {
    this.id = id;
    this.usesTopicIds = usesTopicIds;
    this.peer = peer;
    this.usedMs = nowMs;
  }

  get size(): number {
    return this.#byKey.size;
  }

  get subscriptions(): Iterable<Subscription> {
    return this.#byKey.values();
  }

  update(added: readonly Subscription[], forgotten: FetchRequest['forgottenTopicsData']): void {
    for (const subscription of added) {
      const key = keyOf(subscription.from, subscription.wanted.partition);
      const known = this.#byKey.get(key);
      if (known) known.wanted = subscription.wanted;
      else this.#byKey.set(key, subscription);
    }
    for (const from of forgotten.filter(isKeepable))
      for (const partition of from.partitions) this.#byKey.delete(keyOf(from, partition));
  }

  /** For a partition that has returned records, so that a busy one cannot starve those behind it. */
  moveToBack(subscription: Subscription): void {
    const key = keyOf(subscription.from, subscription.wanted.partition);
    if (this.#byKey.delete(key)) this.#byKey.set(key, subscription);
  }
}

export class FetchSessions {
  readonly #config: BrokerConfig;
  readonly #clock: Clock;
  readonly #random: Random;
  readonly #byId = new Map<number, FetchSession>();
  #partitionCount = 0;

  constructor(config: BrokerConfig, clock: Clock, random: Random) {
    this.#config = config;
    this.#clock = clock;
    this.#random = random;
  }

  /** Gives the new session's id, or NO_SESSION if there is no room for it. */
  open(subscriptions: readonly Subscription[], usesTopicIds: boolean, peer: Peer): number {
    if (!subscriptions.every(({ from }) => isKeepable(from)) || !this.#makeRoom(1, subscriptions.length))
      return NO_SESSION;
    let id = NO_SESSION;
    while (id === NO_SESSION || this.#byId.has(id)) id = this.#random(4).readUInt32BE() >>> 1;
    const session = new FetchSession(id, usesTopicIds, peer, this.#clock.monotonicMs());
    session.update(subscriptions, []);
    this.#byId.set(id, session);
    this.#partitionCount += session.size;
    return id;
  }

  /** Applies a request's changes. Undefined if they leave no partition, which ends the session. Throws KafkaError. */
  resume(request: FetchRequest, usesTopicIds: boolean, peer: Peer): FetchSession | undefined {
    const session = this.#byId.get(request.sessionId);
    if (!session) throw new KafkaError('FETCH_SESSION_ID_NOT_FOUND');
    if (session.epoch !== request.sessionEpoch) throw new KafkaError('INVALID_FETCH_SESSION_EPOCH');
    if (session.usesTopicIds !== usesTopicIds) throw new KafkaError('FETCH_SESSION_TOPIC_ID_ERROR');
    session.epoch = (session.epoch % MAX_EPOCH) + 1;
    session.peer = peer;
    session.usedMs = this.#clock.monotonicMs();

    const added = subscriptionsIn(request);
    const canKeep = added.every(({ from }) => isKeepable(from));
    this.#partitionCount -= session.size;
    if (canKeep) session.update(added, request.forgottenTopicsData);
    this.#partitionCount += session.size;
    if (!canKeep || !this.#makeRoom(0, 0)) {
      this.close(session.id);
      throw new KafkaError('FETCH_SESSION_ID_NOT_FOUND');
    }
    if (session.size > 0) return session;
    this.close(session.id);
    return undefined;
  }

  /** The session that a request continues, if any. It changes nothing. */
  continuedBy({ sessionId, sessionEpoch }: FetchRequest): FetchSession | undefined {
    return sessionEpoch > 0 ? this.#byId.get(sessionId) : undefined;
  }

  close(id: number): void {
    this.#partitionCount -= this.#byId.get(id)?.size ?? 0;
    this.#byId.delete(id);
  }

  #makeRoom(sessionCount: number, partitionCount: number): boolean {
    const hasRoom = (): boolean =>
      this.#byId.size + sessionCount <= this.#config.get('max.incremental.fetch.session.cache.slots') &&
      this.#partitionCount + partitionCount <= MAX_CACHED_PARTITIONS;
    for (const { id, peer, usedMs } of this.#byId.values()) {
      if (hasRoom()) break;
      if (peer.isClosed || this.#clock.monotonicMs() - usedMs > EVICTABLE_AFTER_MS) this.close(id);
    }
    return hasRoom();
  }
}
