import type { BrokerConfig } from '../config/broker-config.ts';
import { CONTROLLER_ID } from '../config/cluster.ts';
import type { Decision, StateMachine } from '../coordinator/runtime/state-machine.ts';
import type { MetadataImage } from '../metadata/image.ts';
import type { MetadataRecord } from '../metadata/records.ts';

export type ControllerDecision<Reply> = Decision<MetadataRecord, Reply>;

/**
 * The controller's state machine. Its image is ahead of the brokers' images by the records that are not committed yet.
 */
export class ControllerState implements StateMachine<MetadataRecord> {
  readonly image: MetadataImage;

  readonly #ownConfig: BrokerConfig | undefined;

  /**
   * A local cluster's controller passes `ownConfig`, which is then kept up to date with the cluster's dynamic broker
   * settings. A lone broker's controller shares the broker's configuration, which the broker updates.
   */
  constructor(image: MetadataImage, ownConfig: BrokerConfig | undefined) {
    this.image = image;
    this.#ownConfig = ownConfig;
    this.#applyDynamicSettings();
  }

  apply(record: MetadataRecord): void {
    this.image.apply(record);
    if (record.kind === 'ConfigRecord') this.#applyDynamicSettings();
  }

  #applyDynamicSettings(): void {
    this.#ownConfig?.applyDynamicSettings(this.image.brokerSettings(CONTROLLER_ID));
  }
}
