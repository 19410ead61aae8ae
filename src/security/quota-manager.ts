import type { BrokerConfig } from '../config/broker-config.ts';
import type { Clock } from '../host/clock.ts';
import type { MetadataImage } from '../metadata/image.ts';
import { DEFAULT_ENTITY, type QuotaLimits, UNSPECIFIED } from '../metadata/quotas.ts';
import { isInProcess, type Peer } from '../network/peer.ts';
import { Meter, Meters, type QuotaWindows } from './meters.ts';

export const MAX_DELAY_MS = 2 ** 31 - 1;

export interface Client {
  readonly peer: Peer;
  readonly clientId: string | null;
}

interface Quota {
  /** The quota's value, in the unit of its key. */
  readonly limit: number;
  /** Clients with the same meter name share one quota. */
  readonly meterName: string;
}

/**
 * Finds a client's quota. The most specific quota applies, and the user takes precedence over the client id. A default
 * quota applies to each user or client id separately. As in Kafka, an empty client id matches no quota that has a
 * client id part.
 */
export function findQuota(limits: QuotaLimits, { peer, clientId }: Client): Quota | undefined {
  if (limits.size === 0 || isInProcess(peer)) return undefined;
  const user = peer.principal.slice(peer.principal.indexOf(':') + 1);
  for (const userPart of [user, DEFAULT_ENTITY, UNSPECIFIED]) {
    for (const clientPart of clientId ? [clientId, DEFAULT_ENTITY, UNSPECIFIED] : [UNSPECIFIED]) {
      const limit = limits.get(userPart)?.get(clientPart);
      if (limit === undefined) continue;
      const who = userPart === UNSPECIFIED ? '' : user;
      return {
        limit,
        meterName: `${who.length} ${who}${clientPart === UNSPECIFIED ? '' : clientId}`,
      };
    }
  }
  return undefined;
}

/**
 * Enforces a broker's quotas on bytes (KIP-13), request time (KIP-124) and new connections (KIP-612), like Kafka's
 * ClientQuotaManager. A client that exceeds one of the first two gets a throttle time in the response, and its
 * connection is muted for that long (KIP-219).
 */
export class QuotaManager {
  readonly #image: MetadataImage;
  readonly #clock: Clock;
  readonly #windows: QuotaWindows;
  readonly #produceMeters = new Meters(() => new Meter(this.#windows));
  readonly #fetchMeters = new Meters(() => new Meter(this.#windows));
  readonly #requestMeters = new Meters(() => new Meter(this.#windows));
  readonly #connectionMeters = new Meters(() => new Meter(this.#windows));

  constructor(config: BrokerConfig, image: MetadataImage, clock: Clock) {
    this.#image = image;
    this.#clock = clock;
    this.#windows = {
      count: config.get('quota.window.num'),
      sizeMs: config.get('quota.window.size.seconds') * 1000,
    };
  }

  /** Records a Produce request and returns its `throttleTimeMs`. The records are appended even if it is throttled. */
  produce(client: Client, requestBytes: number): number {
    const quota = findQuota(this.#image.quotas.producerByteRates, client);
    if (!quota) return 0;
    const nowMs = this.#clock.monotonicMs();
    const meter = this.#produceMeters.use(quota.meterName, nowMs);
    return mute(client, meter.record(requestBytes, quota.limit, nowMs));
  }

  /**
   * Returns the size of the largest Fetch response that the client's quota can ever allow, however long the client
   * waits. Returns Infinity if the client has no quota.
   */
  maxFetchBytes(client: Client): number {
    const quota = findQuota(this.#image.quotas.consumerByteRates, client);
    const { count, sizeMs } = this.#windows;
    return quota ? Math.floor((quota.limit * (count - 1) * sizeMs) / 1000) : Infinity;
  }

  /**
   * Records a Fetch response and returns its `throttleTimeMs`. If that is above 0, the bytes are not recorded, and the
   * response must be sent empty.
   */
  fetch(client: Client, replyBytes: number): number {
    const quota = findQuota(this.#image.quotas.consumerByteRates, client);
    if (!quota) return 0;
    const nowMs = this.#clock.monotonicMs();
    const meter = this.#fetchMeters.use(quota.meterName, nowMs);
    const delayMs = meter.record(replyBytes, quota.limit, nowMs);
    if (delayMs > 0) meter.unrecord(replyBytes);
    return mute(client, delayMs);
  }

  /** Charges the time that the broker has spent on a request to the client's `request_percentage`. */
  recordRequestTime(client: Client, spentMs: number): void {
    this.#requestDelayMs(client, spentMs);
  }

  /** Returns the `throttleTimeMs` that the client's `request_percentage` asks for. It is at most one window. */
  throttleRequest(client: Client): number {
    const delayMs = this.#requestDelayMs(client, 0);
    return delayMs > 0 ? mute(client, delayMs) : 0;
  }

  /**
   * Records a new connection, and returns 0. If its address is over its `connection_creation_rate`, the connection is
   * not recorded, and the result says how long to hold it before it is closed.
   */
  admitConnection(address: string): number {
    const { connectionRates } = this.#image.quotas;
    const perSecond = connectionRates.get(address) ?? connectionRates.get(DEFAULT_ENTITY);
    if (perSecond === undefined) return 0;
    const nowMs = this.#clock.monotonicMs();
    const meter = this.#connectionMeters.use(address, nowMs);
    const delayMs = meter.record(1, perSecond, nowMs);
    if (delayMs > 0) meter.unrecord(1);
    return Math.min(delayMs, this.#windows.sizeMs);
  }

  #requestDelayMs(client: Client, spentMs: number): number {
    const quota = findQuota(this.#image.quotas.requestPercentages, client);
    if (!quota) return 0;
    const nowMs = this.#clock.monotonicMs();
    // One percent of a thread is 10 ms in each second.
    const delayMs = this.#requestMeters.use(quota.meterName, nowMs).record(spentMs, 10 * quota.limit, nowMs);
    return Math.min(delayMs, this.#windows.sizeMs);
  }
}

function mute({ peer }: Client, delayMs: number): number {
  const boundedMs = Math.min(delayMs, MAX_DELAY_MS);
  peer.mute(boundedMs);
  return boundedMs;
}
