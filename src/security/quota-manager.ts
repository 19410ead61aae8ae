import type { BrokerConfig } from '../config/broker-config.ts';
import type { Clock } from '../host/clock.ts';
import type { MetadataImage } from '../metadata/image.ts';
import { DEFAULT_ENTITY, type QuotaLimits, UNSPECIFIED } from '../metadata/quotas.ts';
import { isInProcess, type Peer } from '../network/peer.ts';
import { Meters, type QuotaWindows } from './meters.ts';

const MAX_DELAY_MS = 2 ** 31 - 1;

interface Client {
  readonly peer: Peer;
  readonly clientId: string | null;
}

interface Quota {
  readonly bytesPerSecond: number;
  /** Clients with the same meter name share one quota. */
  readonly meterName: string;
}

/**
 * Finds a client's quota. The most specific quota applies, and the user takes precedence over the client id. A default
 * quota applies to each user or client id separately. As in Kafka, an empty client id matches no quota that has a
 * client id part.
 */
function findQuota(limits: QuotaLimits, { peer, clientId }: Client): Quota | undefined {
  if (limits.size === 0 || isInProcess(peer)) return undefined;
  const user = peer.principal.slice(peer.principal.indexOf(':') + 1);
  for (const userPart of [user, DEFAULT_ENTITY, UNSPECIFIED]) {
    for (const clientPart of clientId ? [clientId, DEFAULT_ENTITY, UNSPECIFIED] : [UNSPECIFIED]) {
      const bytesPerSecond = limits.get(userPart)?.get(clientPart);
      if (bytesPerSecond === undefined) continue;
      const who = userPart === UNSPECIFIED ? '' : user;
      return {
        bytesPerSecond,
        meterName: `${who.length} ${who}${clientPart === UNSPECIFIED ? '' : clientId}`,
      };
    }
  }
  return undefined;
}

/**
 * Enforces the byte rate quotas of producers and consumers (KIP-13), like Kafka's ClientQuotaManager. A client that
 * exceeds its quota gets a throttle time in the response, and its connection is muted for that long (KIP-219).
 */
export class QuotaManager {
  readonly #image: MetadataImage;
  readonly #clock: Clock;
  readonly #windows: QuotaWindows;
  readonly #produceMeters: Meters;
  readonly #fetchMeters: Meters;

  constructor(config: BrokerConfig, image: MetadataImage, clock: Clock) {
    this.#image = image;
    this.#clock = clock;
    this.#windows = {
      count: config.get('quota.window.num'),
      sizeMs: config.get('quota.window.size.seconds') * 1000,
    };
    this.#produceMeters = new Meters(this.#windows);
    this.#fetchMeters = new Meters(this.#windows);
  }

  /** Records a Produce request and returns its `throttleTimeMs`. The records are appended even if it is throttled. */
  produce(client: Client, requestBytes: number): number {
    const quota = findQuota(this.#image.quotas.producerByteRates, client);
    if (!quota) return 0;
    const nowMs = this.#clock.monotonicMs();
    const meter = this.#produceMeters.use(quota.meterName, nowMs);
    return mute(client, meter.record(requestBytes, quota.bytesPerSecond, nowMs));
  }

  /**
   * Returns the size of the largest Fetch response that the client's quota can ever allow, however long the client
   * waits. Returns Infinity if the client has no quota.
   */
  maxFetchBytes(client: Client): number {
    const quota = findQuota(this.#image.quotas.consumerByteRates, client);
    const { count, sizeMs } = this.#windows;
    return quota ? Math.floor((quota.bytesPerSecond * (count - 1) * sizeMs) / 1000) : Infinity;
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
    const delayMs = meter.record(replyBytes, quota.bytesPerSecond, nowMs);
    if (delayMs > 0) meter.unrecord(replyBytes);
    return mute(client, delayMs);
  }
}

function mute({ peer }: Client, delayMs: number): number {
  const boundedMs = Math.min(delayMs, MAX_DELAY_MS);
  peer.mute(boundedMs);
  return boundedMs;
}
