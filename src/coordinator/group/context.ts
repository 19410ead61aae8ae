import type { BrokerConfig } from '../../config/broker-config.ts';
import type { Logger } from '../../host/logger.ts';
import type { Random } from '../../host/random.ts';
import type { MetadataImage } from '../../metadata/image.ts';
import type { Peer } from '../../network/peer.ts';
import type { Decision, Scheduler } from '../runtime/state-machine.ts';
import type { ConsumerSettings } from './consumer/settings.ts';
import type { TopicHashes } from './modern/topic-hashes.ts';
import type { DeliveryTracker } from './deliveries.ts';
import type { GroupEvents } from './events.ts';
import type { GroupRecord } from './record-types.ts';

/** The records to append and the response to send. Kafka calls this a `CoordinatorResult`. */
export type GroupDecision<Reply = void> = Decision<GroupRecord, Reply>;

/** The records that a timer or a change in memory needs to append, or undefined if there are none. */
export type OptionalDecision = GroupDecision | undefined;

/** The services that all the groups in one partition of `__consumer_offsets` share. */
export interface GroupContext {
  readonly nodeId: number;
  readonly config: BrokerConfig;
  readonly settings: ConsumerSettings;
  readonly image: MetadataImage;
  readonly topics: TopicHashes;
  /** Only the dev profile tracks the records that members fetch, so this is undefined under `--strict`. */
  readonly deliveries: DeliveryTracker | undefined;
  readonly events: GroupEvents | undefined;
  readonly scheduler: Scheduler<GroupRecord>;
  readonly random: Random;
  readonly logger: Logger;
  /** Returns the partition's current `max.message.bytes`. */
  readonly maxBatchBytes: () => number;
}

/** The connection and the header of a request. Kafka calls this a `RequestContext`. */
export interface Caller {
  readonly peer: Peer;
  readonly version: number;
  readonly clientId: string | null;
}

/** Sends the response to a request that may wait, such as a JoinGroup. Calls after the first have no effect. */
export type ResponseCallback<Reply> = (response: Reply) => void;
