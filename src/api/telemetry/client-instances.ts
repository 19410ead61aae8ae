/** The clients that have asked this broker for a telemetry subscription, like Kafka's ClientMetricsManager. */
import type { BrokerConfig } from '../../config/broker-config.ts';
import type { Clock } from '../../host/clock.ts';
import type { Logger } from '../../host/logger.ts';
import type { Random } from '../../host/random.ts';
import { type MetadataImage, ResourceType } from '../../metadata/image.ts';
import type { RequestContext } from '../../network/dispatch.ts';
import { crc32c } from '../../protocol/crc32c.ts';
import type { ErrorName } from '../../protocol/errors.ts';
import { randomUuid, type Uuid } from '../../protocol/uuid.ts';
import { toJavaAddress } from '../../security/hosts.ts';
import { NO_SERIES, type SeriesSet } from './series.ts';
import {
  type ClientAttributes,
  EVERYTHING,
  type Subscription,
  subscriptionFor,
  type SubscriptionRule,
  subscriptionRule,
  type SubscriptionSettings,
} from './subscriptions.ts';

/** The parts of the broker that the subscriptions come from. */
interface Node {
  readonly image: MetadataImage;
  readonly controller: { readonly metadataOffset: number };
  readonly config: BrokerConfig;
  readonly logger: Logger;
}

type Context = RequestContext<Node>;

/** What a client was asked for, and how it has followed that. A change of any subscription starts this anew. */
export interface Session extends Subscription {
  readonly rules: readonly SubscriptionRule[];
  readonly subscriptionId: number;
  /** When the client last asked for its subscription or pushed, on the monotonic clock. */
  acceptedAtMs: number;
  /** Whether the last accepted request was for the subscription. The first push after that may come at any time. */
  awaitsFirstPush: boolean;
  isTerminating: boolean;
  lastError: ErrorName | undefined;
}

export interface ClientInstance {
  readonly id: Uuid;
  readonly attributes: ClientAttributes;
  session: Session;
  series: SeriesSet;
  seenAtMs: number;
}

/** An instance without metrics takes about INSTANCE_BYTES, so about 16,000 of them fit. Kafka keeps as many. */
const INSTANCE_BYTES = 4096;
const MAX_HELD_BYTES = 64 * 1024 * 1024;
const MIN_EXPIRY_MS = 60_000;

function sizeOf({ attributes, series }: ClientInstance): number {
  return Object.values(attributes).reduce(
    (sum, text) => sum + (text?.length ?? 0),
    INSTANCE_BYTES + series.sizeBytes,
  );
}

function attributesOf(id: Uuid, { peer, clientId }: Context): ClientAttributes {
  return {
    client_instance_id: id,
    client_id: clientId ?? undefined,
    client_software_name: peer.software?.name ?? 'unknown',
    client_software_version: peer.software?.version ?? 'unknown',
    client_source_address: toJavaAddress(peer.remoteAddress),
    client_source_port: peer.remotePort?.toString(),
  };
}

/** The id depends only on the subscription and the client, so the client can push to any broker of the cluster. */
function newSession(id: Uuid, attributes: ClientAttributes, rules: readonly SubscriptionRule[]): Session {
  const subscription = subscriptionFor(attributes, rules);
  const subscriptionId = crc32c(Buffer.from(JSON.stringify([id, subscription]))) | 0;
  return {
    ...subscription,
    rules,
    subscriptionId,
    acceptedAtMs: -Infinity,
    awaitsFirstPush: false,
    isTerminating: false,
    lastError: undefined,
  };
}

export class ClientInstances {
  readonly #clock: Clock;
  readonly #random: Random;
  /** The instances, least recently seen first. */
  readonly #byId = new Map<Uuid, ClientInstance>();
  #heldBytes = 0;
  #settings: readonly SubscriptionSettings[] | undefined;
  #rules: readonly SubscriptionRule[] = [];
  #metadataOffset: number | undefined;

  constructor(clock: Clock, random: Random) {
    this.#clock = clock;
    this.#random = random;
  }

  /** The instances that have not expired, with the metrics that they pushed last. */
  live(): ClientInstance[] {
    return [...this.#byId.values()].filter((instance) => !this.#isExpired(instance));
  }

  newId(): Uuid {
    return randomUuid(this.#random);
  }

  /** Returns the instance with this id, and creates it if this broker does not know it. */
  use(id: Uuid, context: Context): ClientInstance {
    const rules = this.#currentRules(context.node);
    let instance = this.#byId.get(id);
    if (instance) this.#remove(instance);
    if (!instance || this.#isExpired(instance)) {
      const attributes = attributesOf(id, context);
      const session = newSession(id, attributes, rules);
      instance = { id, attributes, session, series: NO_SERIES, seenAtMs: 0 };
    }
    if (instance.session.rules !== rules) instance.session = newSession(id, instance.attributes, rules);
    instance.seenAtMs = this.#clock.monotonicMs();
    this.#add(instance);
    return instance;
  }

  setSeries(instance: ClientInstance, series: SeriesSet): void {
    this.#remove(instance);
    instance.series = series;
    this.#add(instance);
  }

  #add(instance: ClientInstance): void {
    this.#heldBytes += sizeOf(instance);
    for (const oldest of this.#byId.values()) {
      if (this.#heldBytes <= MAX_HELD_BYTES && !this.#isExpired(oldest)) break;
      this.#remove(oldest);
    }
    this.#byId.set(instance.id, instance);
  }

  #remove(instance: ClientInstance): void {
    if (this.#byId.delete(instance.id)) this.#heldBytes -= sizeOf(instance);
  }

  #isExpired({ seenAtMs, session }: ClientInstance): boolean {
    return this.#clock.monotonicMs() - seenAtMs > Math.max(MIN_EXPIRY_MS, 3 * session.intervalMs);
  }

  /** Returns the same list until a subscription changes. The image replaces a resource's settings at each change. */
  #currentRules({ image, controller, config, logger }: Node): readonly SubscriptionRule[] {
    if (this.#metadataOffset === controller.metadataOffset) return this.#rules;
    this.#metadataOffset = controller.metadataOffset;
    const names = image.configuredResourceNames(ResourceType.CLIENT_METRICS);
    const settings = names.map((name) => image.configs(ResourceType.CLIENT_METRICS, name));
    const known = this.#settings;
    if (known?.length === settings.length && settings.every((each, index) => each === known[index]))
      return this.#rules;
    this.#settings = settings;
    this.#rules =
      names.length === 0 &&
      config.policies.subscribesToAllClientMetrics &&
      config.get('client.telemetry.enable')
        ? [EVERYTHING]
        : names.map((name, index) => subscriptionRule(name, settings[index]!, logger));
    return this.#rules;
  }
}
