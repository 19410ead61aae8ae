import type { BrokerConfig } from '../config/broker-config.ts';
import type { Clock } from '../host/clock.ts';
import type { MetadataImage } from '../metadata/image.ts';
import { DEFAULT, type Limits, UNNAMED } from '../metadata/quotas.ts';
import { isInProcess, type Peer } from '../network/peer.ts';
import { Meters, type Windows } from './meters.ts';

const MAX_DELAY_MS = 2 ** 31 - 1;

interface Client {
  readonly peer: Peer;
  readonly clientId: string | null;
}

interface Quota {
  readonly bytesPerSecond: number;
  /** Clients with the same name here draw on one allowance. */
  readonly meterName: string;
}

/**
 * The most specific quota wins, and the user counts before the client id. A default gives each user or client id an
 * allowance of its own. As in Kafka, an empty client id matches no quota that speaks of client ids.
 */
function quotaOf(limits: Limits, { peer, clientId }: Client): Quota | undefined {
  if (limits.size === 0 || isInProcess(peer)) return undefined;
  const user = peer.principal.slice(peer.principal.indexOf(':') + 1);
  for (const userPart of [user, DEFAULT, UNNAMED]) {
    for (const clientPart of clientId ? [clientId, DEFAULT, UNNAMED] : [UNNAMED]) {
      const bytesPerSecond = limits.get(userPart)?.get(clientPart);
      if (bytesPerSecond === undefined) continue;
      const who = userPart === UNNAMED ? '' : user;
      return { bytesPerSecond, meterName: `${who.length} ${who}${clientPart === UNNAMED ? '' : clientId}` };
    }
  }
  return undefined;
}

/** The byte quotas at work. A client over its quota is told how long to pause, and is not read from for that long. */
export class Throttles {
  readonly #image: MetadataImage;
  readonly #clock: Clock;
  readonly #windows: Windows;
  readonly #produced: Meters;
  readonly #fetched: Meters;

  constructor(config: BrokerConfig, image: MetadataImage, clock: Clock) {
    this.#image = image;
    this.#clock = clock;
    this.#windows = {
      count: config.get('quota.window.num'),
      sizeMs: config.get('quota.window.size.seconds') * 1000,
    };
    this.#produced = new Meters(this.#windows);
    this.#fetched = new Meters(this.#windows);
  }

  /** Counts a Produce request, which takes effect whatever this says. Gives the reply's `throttleTimeMs`. */
  produce(client: Client, requestBytes: number): number {
    const quota = quotaOf(this.#image.quotas.producerByteRates, client);
    if (!quota) return 0;
    const nowMs = this.#clock.monotonicMs();
    const meter = this.#produced.use(quota.meterName, nowMs);
    return pause(client, meter.record(requestBytes, quota.bytesPerSecond, nowMs));
  }

  /** A larger Fetch reply would be over the quota even after any pause. Infinity for a client without a quota. */
  maxFetchBytes(client: Client): number {
    const quota = quotaOf(this.#image.quotas.consumerByteRates, client);
    const { count, sizeMs } = this.#windows;
    return quota ? Math.floor((quota.bytesPerSecond * (count - 1) * sizeMs) / 1000) : Infinity;
  }

  /** Gives a Fetch reply's `throttleTimeMs`. Above 0 the reply must go out empty, and its bytes are not counted. */
  fetch(client: Client, replyBytes: number): number {
    const quota = quotaOf(this.#image.quotas.consumerByteRates, client);
    if (!quota) return 0;
    const nowMs = this.#clock.monotonicMs();
    const meter = this.#fetched.use(quota.meterName, nowMs);
    const delayMs = meter.record(replyBytes, quota.bytesPerSecond, nowMs);
    if (delayMs > 0) meter.takeBack(replyBytes);
    return pause(client, delayMs);
  }
}

function pause({ peer }: Client, delayMs: number): number {
  const boundedMs = Math.min(delayMs, MAX_DELAY_MS);
  peer.mute(boundedMs);
  return boundedMs;
}
