import type { BrokerConfig } from '../config/broker-config.ts';
import type { GroupCoordinator } from '../coordinator/group/coordinator.ts';
import type { ControllerClient } from '../controller/client.ts';
import type { Clock } from '../host/clock.ts';
import type { Logger } from '../host/logger.ts';
import type { MetadataImage } from '../metadata/image.ts';
import type { Peer } from '../network/peer.ts';
import type { Api, Init } from '../protocol/codec/schema.ts';
import type { Replicas } from '../replica/replicas.ts';

/** The parts of a broker that requests act on. */
export interface Node {
  readonly nodeId: number;
  readonly clusterId: string;
  readonly config: BrokerConfig;
  readonly clock: Clock;
  readonly logger: Logger;
  readonly image: MetadataImage;
  readonly replicas: Replicas;
  readonly groups: GroupCoordinator;
  readonly controller: ControllerClient;
}

export interface Context {
  readonly node: Node;
  readonly peer: Peer;
  readonly version: number;
  readonly clientId: string | null;
}

/** Sends nothing, as acks=0 asks. */
export const NO_REPLY = Symbol('no reply');
/** Closes the connection in place of a reply. */
export const DISCONNECT = Symbol('disconnect');

export type Outcome<Response> = Init<Response> | typeof NO_REPLY | typeof DISCONNECT;

export interface Handler<Request = unknown, Response = unknown> {
  readonly api: Api<Request, Response>;
  /**
   * Refusals go in the reply: anything thrown is a bug, and stops the broker.
   * A request's `records` are views into the read buffer, so they must be used before the first await.
   */
  handle(request: Request, context: Context): Outcome<Response> | Promise<Outcome<Response>>;
}

export function handler<Request, Response>(
  api: Api<Request, Response>,
  handle: Handler<Request, NoInfer<Response>>['handle'],
): Handler<Request, Response> {
  return { api, handle };
}
