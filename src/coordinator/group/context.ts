import type { BrokerConfig } from '../../config/broker-config.ts';
import type { Logger } from '../../host/logger.ts';
import type { Random } from '../../host/random.ts';
import type { MetadataImage } from '../../metadata/image.ts';
import type { Peer } from '../../network/peer.ts';
import type { Decision, Scheduler } from '../runtime/state-machine.ts';
import type { ConsumerSettings } from './consumer/settings.ts';
import type { TopicWatch } from './consumer/topics.ts';
import type { Deliveries } from './deliveries.ts';
import type { GroupRecord } from './records.ts';

export type GroupDecision<Reply = void> = Decision<GroupRecord, Reply>;

/** What a change of soft state leaves for the Runner to do, which is mostly nothing. */
export type Effect = GroupDecision | undefined;

/** What the groups of one partition share. */
export interface GroupContext {
  readonly config: BrokerConfig;
  readonly settings: ConsumerSettings;
  readonly image: MetadataImage;
  readonly topics: TopicWatch;
  /** Undefined under `--strict`. */
  readonly deliveries: Deliveries | undefined;
  readonly scheduler: Scheduler<GroupRecord>;
  readonly random: Random;
  readonly logger: Logger;
  /** The largest batch that the partition takes now. */
  readonly maxBatchBytes: () => number;
}

/** Who sent a request. */
export interface Caller {
  readonly peer: Peer;
  readonly version: number;
  readonly clientId: string | null;
}

/** Ends a call that may be parked. Only its first use counts. */
export type Answer<Reply> = (reply: Reply) => void;
