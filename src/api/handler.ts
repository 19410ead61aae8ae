import type { BrokerConfig } from '../config/broker-config.ts';
import type { Coordinators } from '../coordinator/table.ts';
import type { ControllerClient } from '../controller-client/client.ts';
import type { Clock } from '../host/clock.ts';
import type { Logger } from '../host/logger.ts';
import type { Random } from '../host/random.ts';
import type { MetadataImage } from '../metadata/image.ts';
import type { ChannelLookup } from '../network/channel.ts';
import type { RequestContext, RequestHandler } from '../network/dispatch.ts';
import type { FetchSessionCache } from '../replica/fetch-sessions.ts';
import type { Api } from '../protocol/codec/schema.ts';
import type { ReplicaManager } from '../replica/replica-manager.ts';
import type { Authorizer } from '../security/authorizer.ts';
import type { QuotaManager } from '../security/quota-manager.ts';
import type { SharePartitionManager } from '../share/manager.ts';
import type { DeletedTopics } from './deleted-topics.ts';
import type { BrokerEvents } from './events.ts';
import type { ClientInstances } from './telemetry/client-instances.ts';

/** The parts of a broker that request handlers act on. It includes one field for each row of `coordinator/table.ts`. */
export interface Node extends Coordinators {
  readonly nodeId: number;
  readonly clusterId: string;
  readonly config: BrokerConfig;
  readonly clock: Clock;
  readonly logger: Logger;
  readonly image: MetadataImage;
  readonly deletedTopics: DeletedTopics;
  readonly replicas: ReplicaManager;
  readonly fetchSessions: FetchSessionCache;
  /** The first ShareFetch or ShareAcknowledge loads the manager's code and creates it. `fail` stops the broker. */
  readonly sharePartitions: {
    manager: SharePartitionManager | undefined;
    readonly fail: (error: unknown) => void;
  };
  /** The authorizer is undefined if none is configured, and then every client may do everything. */
  readonly authorizer: Authorizer | undefined;
  readonly quotaManager: QuotaManager;
  /** The clients that push their metrics. `instances` is created at the first telemetry request. */
  readonly telemetry: { readonly random: Random; instances?: ClientInstances };
  readonly controller: ControllerClient;
  readonly channelTo: ChannelLookup;
  /** The listener for what no response shows. It is undefined if nothing records this broker's activity. */
  readonly events: BrokerEvents | undefined;
}

export type Context = RequestContext<Node>;
export type Handler<Request = unknown, Response = unknown> = RequestHandler<Node, Request, Response>;

/** Pairs an API with the function that handles its requests, and infers the request and response types from the API. */
export function handler<Request, Response>(
  api: Api<Request, Response>,
  handle: Handler<Request, NoInfer<Response>>['handle'],
): Handler<Request, Response> {
  return { api, handle };
}
