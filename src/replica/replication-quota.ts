import type { BrokerConfig } from '../config/broker-config.ts';
import type { Clock } from '../host/clock.ts';
import { type MetadataImage, ResourceType } from '../metadata/image.ts';
import { Meter } from '../security/meters.ts';

export interface QuotaContext {
  readonly nodeId: number;
  readonly config: BrokerConfig;
  readonly clock: Clock;
  readonly image: MetadataImage;
}

/**
 * Limits the bytes per second that a broker sends as a leader, or receives as a follower, for the replicas that a topic
 * lists as throttled (KIP-73). `kafka-reassign-partitions.sh --throttle` sets both the rates and the lists.
 *
 * The bytes of every throttled replica count towards the rate, but callers hold back only a replica that is not in sync.
 * So a throttle never delays a commit.
 */
export class ReplicationQuota {
  readonly #context: QuotaContext;
  readonly #rateName: `${'leader' | 'follower'}.replication.throttled.rate`;
  readonly #listName: string;
  readonly #meter: Meter;
  /** This broker's throttled partitions, by a topic's settings. The image replaces that map at each change. */
  readonly #throttled = new WeakMap<object, ReadonlySet<number> | 'all'>();

  constructor(role: 'leader' | 'follower', context: QuotaContext) {
    this.#context = context;
    this.#rateName = `${role}.replication.throttled.rate`;
    this.#listName = `${role}.replication.throttled.replicas`;
    this.#meter = new Meter({
      count: context.config.get('replication.quota.window.num'),
      sizeMs: context.config.get('replication.quota.window.size.seconds') * 1000,
    });
  }

  isThrottled(topic: string, index: number): boolean {
    const { config, image } = this.#context;
    if (config.get(this.#rateName) === null) return false;
    const settings = image.configs(ResourceType.TOPIC, topic);
    const throttled = this.#throttled.get(settings) ?? this.#parse(settings.get(this.#listName) ?? '');
    this.#throttled.set(settings, throttled);
    return throttled === 'all' || throttled.has(index);
  }

  /** Whether this replica must wait now, unless it is in sync. */
  holdsBack(topic: string, index: number): boolean {
    return this.isThrottled(topic, index) && this.record(0) > 0;
  }

  /** Counts bytes of a throttled replica, and returns the delay that would bring the rate back down to the quota. */
  record(bytes: number): number {
    const { config, clock } = this.#context;
    return this.#meter.record(bytes, config.get(this.#rateName) ?? Infinity, clock.monotonicMs());
  }

  /** Parses `*`, or a list of `partition:broker`. */
  #parse(text: string): ReadonlySet<number> | 'all' {
    if (text.trim() === '*') return 'all';
    const pairs = text.split(',').map((pair) => pair.split(':').map(Number));
    return new Set(pairs.flatMap(([index, brokerId]) => (brokerId === this.#context.nodeId ? index! : [])));
  }
}
