/**
 * Enforces `controller_mutation_rate` (KIP-599), which limits the partitions that a client may create or delete in a
 * second. The controller keeps the count, so one allowance covers all brokers.
 */
import type { BrokerConfig } from '../config/broker-config.ts';
import type { Clock } from '../host/clock.ts';
import type { ClientQuotas } from '../metadata/quotas.ts';
import { KafkaError } from '../protocol/errors.ts';
import { Meters, TokenBucket } from '../security/meters.ts';
import { type Client, findQuota, MAX_DELAY_MS } from '../security/quota-manager.ts';
import type { ControllerDecision } from './state.ts';

/** Charges one topic's partitions to the client. Throws KafkaError if the topic must be refused. */
export type ChargePartitions = (partitionCount: number) => void;

export const NO_QUOTA: ChargePartitions = () => {};

export class MutationQuotas {
  readonly #quotas: ClientQuotas;
  readonly #clock: Clock;
  readonly #buckets: Meters<TokenBucket>;

  constructor(config: BrokerConfig, quotas: ClientQuotas, clock: Clock) {
    const count = config.get('controller.quota.window.num');
    const sizeMs = 1000 * config.get('controller.quota.window.size.seconds');
    this.#quotas = quotas;
    this.#clock = clock;
    this.#buckets = new Meters(() => new TokenBucket({ count, sizeMs }));
  }

  /**
   * Runs a decision under the client's quota, and puts the throttle time into its reply. If `isStrict`, a topic is
   * refused while the client is in debt. Older versions of the requests have no error for that, so their topics all
   * pass, and the client only has to wait afterwards.
   */
  decide<Reply>(
    client: Client,
    isStrict: boolean,
    decide: (charge: ChargePartitions) => ControllerDecision<Reply>,
  ): ControllerDecision<Reply> {
    const quota = findQuota(this.#quotas.mutationRates, client);
    if (!quota) return decide(NO_QUOTA);
    const nowMs = this.#clock.monotonicMs();
    const bucket = this.#buckets.use(quota.meterName, nowMs);
    const spend = (count: number): number => Math.min(bucket.record(count, quota.limit, nowMs), MAX_DELAY_MS);
    let throttleTimeMs = 0;
    const decision = decide((partitionCount) => {
      throttleTimeMs = spend(isStrict ? 0 : partitionCount);
      if (!isStrict) return;
      if (throttleTimeMs > 0) throw new KafkaError('THROTTLING_QUOTA_EXCEEDED');
      spend(partitionCount);
    });
    return { ...decision, reply: { ...decision.reply, throttleTimeMs } };
  }
}
