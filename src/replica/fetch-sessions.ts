/**
 * Incremental fetch sessions (KIP-227). The broker remembers which partitions a client fetches and what it last told
 * the client about each, so that requests and responses list only what has changed.
 */
import type { BrokerConfig } from '../config/broker-config.ts';
import type { Clock } from '../host/clock.ts';
import type { Random } from '../host/random.ts';
import { KafkaError } from '../protocol/errors.ts';
import type { FetchPartition, FetchRequest, FetchTopic } from '../protocol/messages/fetch.ts';
import type { Peer } from '../network/peer.ts';

/**
 * The most partitions that all fetch sessions together may cache, which takes about 100 MiB. A client whose session
 * does not fit uses full fetches.
 */
export const MAX_CACHED_PARTITIONS = 400_000;
/** A session can be evicted when it has been unused for this long, or when its connection has closed. */
const EVICTABLE_AFTER_MS = 120_000;
/** The longest legal topic name. Longer names are not cached, so that invented names cannot use extra memory. */
const MAX_NAME_LENGTH = 249;
const MAX_EPOCH = 2 ** 31 - 1;

const NO_SESSION = 0;

type TopicRef = Pick<FetchTopic, 'topic' | 'topicId'>;

/**
 * A partition that a client fetches, with the offsets that the last response reported for it. The offsets are -1 until
 * the first response.
 */
export interface CachedPartition {
  /** The topic's name or id, as the client sent it. */
  readonly from: TopicRef;
  /** The fetch offset and limits from the latest request that listed the partition. */
  wanted: FetchPartition;
  highWatermark: number;
  logStartOffset: number;
}

export function partitionsInRequest({ topics }: FetchRequest): CachedPartition[] {
  const subscriptions = [];
  for (const { topic, topicId, partitions } of topics) {
    const from = { topic, topicId };
    for (const wanted of partitions)
      subscriptions.push({ from, wanted, highWatermark: -1, logStartOffset: -1 });
  }
  return subscriptions;
}

const cacheKey = ({ topic, topicId }: TopicRef, partition: number): string =>
  `${partition} ${topic || topicId}`;
const isCacheable = ({ topic }: TopicRef): boolean => topic.length <= MAX_NAME_LENGTH;

export class FetchSession {
  readonly id: number;
  readonly usesTopicIds: boolean;
  /** The session epoch that the next request must carry. */
  epoch = 1;
  peer: Peer;
  lastUsedMs: number;
  /** The partitions, in the order in which a fetch reads them. */
  readonly #byKey = new Map<string, CachedPartition>();

  constructor(id: number, usesTopicIds: boolean, peer: Peer, nowMs: number) {
    this.id = id;
    this.usesTopicIds = usesTopicIds;
    this.peer = peer;
    this.lastUsedMs = nowMs;
  }

  get size(): number {
    return this.#byKey.size;
  }

  get partitions(): Iterable<CachedPartition> {
    return this.#byKey.values();
  }

  update(added: readonly CachedPartition[], forgotten: FetchRequest['forgottenTopicsData']): void {
    for (const subscription of added) {
      const key = cacheKey(subscription.from, subscription.wanted.partition);
      const known = this.#byKey.get(key);
      if (known) known.wanted = subscription.wanted;
      else this.#byKey.set(key, subscription);
    }
    for (const from of forgotten.filter(isCacheable))
      for (const partition of from.partitions) this.#byKey.delete(cacheKey(from, partition));
  }

  /** Moves a partition that returned records to the end of the order, so that it cannot starve the others. */
  moveToBack(subscription: CachedPartition): void {
    const key = cacheKey(subscription.from, subscription.wanted.partition);
    if (this.#byKey.delete(key)) this.#byKey.set(key, subscription);
  }
}

/** The fetch sessions of one broker. */
export class FetchSessionCache {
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

  /** Creates a session and returns its id. Returns NO_SESSION if the cache has no room. */
  open(subscriptions: readonly CachedPartition[], usesTopicIds: boolean, peer: Peer): number {
    if (!subscriptions.every(({ from }) => isCacheable(from)) || !this.#evictToFit(1, subscriptions.length))
      return NO_SESSION;
    let id = NO_SESSION;
    while (id === NO_SESSION || this.#byId.has(id)) id = this.#random(4).readUInt32BE() >>> 1;
    const session = new FetchSession(id, usesTopicIds, peer, this.#clock.monotonicMs());
    session.update(subscriptions, []);
    this.#byId.set(id, session);
    this.#partitionCount += session.size;
    return id;
  }

  /**
   * Applies an incremental request to its session, and returns the session. If no partition is left, it closes the
   * session and returns undefined. Throws KafkaError.
   */
  resume(request: FetchRequest, usesTopicIds: boolean, peer: Peer): FetchSession | undefined {
    const session = this.#byId.get(request.sessionId);
    if (!session) throw new KafkaError('FETCH_SESSION_ID_NOT_FOUND');
    if (session.epoch !== request.sessionEpoch) throw new KafkaError('INVALID_FETCH_SESSION_EPOCH');
    if (session.usesTopicIds !== usesTopicIds) throw new KafkaError('FETCH_SESSION_TOPIC_ID_ERROR');
    session.epoch = (session.epoch % MAX_EPOCH) + 1;
    session.peer = peer;
    session.lastUsedMs = this.#clock.monotonicMs();

    const added = partitionsInRequest(request);
    const canCache = added.every(({ from }) => isCacheable(from));
    this.#partitionCount -= session.size;
    if (canCache) session.update(added, request.forgottenTopicsData);
    this.#partitionCount += session.size;
    if (!canCache || !this.#evictToFit(0, 0)) {
      this.close(session.id);
      throw new KafkaError('FETCH_SESSION_ID_NOT_FOUND');
    }
    if (session.size > 0) return session;
    this.close(session.id);
    return undefined;
  }

  /** Returns the session that an incremental request belongs to, if any, without changing it. */
  findSession({ sessionId, sessionEpoch }: FetchRequest): FetchSession | undefined {
    return sessionEpoch > 0 ? this.#byId.get(sessionId) : undefined;
  }

  close(id: number): void {
    this.#partitionCount -= this.#byId.get(id)?.size ?? 0;
    this.#byId.delete(id);
  }

  #evictToFit(sessionCount: number, partitionCount: number): boolean {
    const hasRoom = (): boolean =>
      this.#byId.size + sessionCount <= this.#config.get('max.incremental.fetch.session.cache.slots') &&
      this.#partitionCount + partitionCount <= MAX_CACHED_PARTITIONS;
    for (const { id, peer, lastUsedMs } of this.#byId.values()) {
      if (hasRoom()) break;
      if (peer.isClosed || this.#clock.monotonicMs() - lastUsedMs > EVICTABLE_AFTER_MS) this.close(id);
    }
    return hasRoom();
  }
}
