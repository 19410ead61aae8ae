import type { BrokerConfig } from '../config/broker-config.ts';
import { CONTROLLER_ID } from '../config/cluster.ts';
import type { Decision, StateMachine } from '../coordinator/runtime/state-machine.ts';
import type { MetadataImage } from '../metadata/image.ts';
import type { MetadataRecord } from '../metadata/records.ts';

export type ControllerDecision<Reply> = Decision<MetadataRecord, Reply>;

/** The controller's own image, which runs ahead of the brokers' by what is not committed yet. */
export class ControllerState implements StateMachine<MetadataRecord> {
  readonly image: MetadataImage;

  readonly #ownConfig: BrokerConfig | undefined;

  /** A controller that shares no broker's settings lays the cluster's over its own. */
  constructor(image: MetadataImage, ownConfig: BrokerConfig | undefined) {
    this.image = image;
    this.#ownConfig = ownConfig;
    this.#followSettings();
  }

  apply(record: MetadataRecord): void {
    this.image.apply(record);
    if (record.kind === 'ConfigRecord') this.#followSettings();
  }

  #followSettings(): void {
    this.#ownConfig?.overlay(this.image.brokerSettings(CONTROLLER_ID));
  }
}
