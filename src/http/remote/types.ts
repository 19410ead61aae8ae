// These types are published, so this file may import only types that need nothing from Node.
import type { ClusterNode, Fault, FaultOptions, TestKit } from '../../testing/types.ts';

export interface ConnectOptions {
  /** The token of a secured broker. It is not needed if the URL holds it. */
  token?: string | undefined;
}

/** A fault that was injected through `connectBroker`. The broker sends each hit before the client sees its effect. */
export interface RemoteFault extends Omit<Fault, 'remove'> {
  /** Removes the fault, and resolves once the broker has done so. */
  remove(): Promise<void>;
}

/** A fault that is on its way to the broker. Await it before a Kafka client acts. The kit's own later calls wait for it. */
export interface PendingFault extends RemoteFault, PromiseLike<RemoteFault> {}

/** The test kit of a broker or a local cluster that runs elsewhere. */
export interface RemoteBroker extends TestKit {
  /** The addresses to give a client as its bootstrap servers. */
  readonly brokers: string[];
  /** The certificate that TLS clients must trust, as PEM. It is empty unless the broker generated its own. */
  readonly ca: string;
  /** The address of the broker's HTTP API, with the token if there is one. */
  readonly url: string;
  /** The address of the schema registry, for a serializer's `schema.registry.url`. */
  readonly registryUrl: string;
  /**
   * Makes matching requests fail, wait or lose their connection. If the fault cannot be added and you have not awaited
   * it, the next call of this kit rejects.
   */
  inject(fault: FaultOptions): PendingFault;
  /** Resolves to the id of the partition's leader, or to -1 if the partition has no leader. */
  leaderOf(topic: string, partition: number): Promise<number>;
  /** Returns the controls of one broker of a local cluster. The id may be what `leaderOf()` returned. */
  node(id: number | PromiseLike<number>): ClusterNode;
  /**
   * Disconnects, once the earlier calls have finished. The broker keeps running, with its records and faults. It frees
   * the snapshots that were taken through this connection.
   */
  close(): Promise<void>;
  /** Does the same as `close()`, for `await using`. */
  [Symbol.asyncDispose](): Promise<void>;
}
