/** The resolved settings of a broker that joins a cluster under Kafka's own KRaft controllers. */
import type { Outward } from './security/outward.ts';

export interface ControllerAddress {
  /** Undefined for a bootstrap server. */
  readonly nodeId: number | undefined;
  readonly host: string;
  readonly port: number;
}

export interface QuorumSettings {
  readonly controllers: readonly ControllerAddress[];
  /** What the user typed to name them. */
  readonly label: string;
  readonly toControllers: Outward;
  readonly toBrokers: Outward;
}
