/** The resolved settings of a broker that joins a cluster under Kafka's own KRaft controllers. */
import type { OutboundSettings } from './security/outbound.ts';

export interface ControllerAddress {
  /** The id is undefined for an address from `controller.quorum.bootstrap.servers`. */
  readonly nodeId: number | undefined;
  readonly host: string;
  readonly port: number;
}

export interface QuorumSettings {
  readonly controllers: readonly ControllerAddress[];
  /** The setting or variable that lists the controllers, for use in messages. */
  readonly label: string;
  readonly toControllers: OutboundSettings;
  readonly toBrokers: OutboundSettings;
}
