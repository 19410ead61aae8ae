import type { Handler } from '../api/handler.ts';
import type { Remote } from '../controller-client/client.ts';
import type { MetadataReader } from '../controller-client/metadata-reader.ts';
import type { Deliveries } from '../coordinator/group/deliveries.ts';
import type { BrokerState, MetadataImage, Topic } from '../metadata/image.ts';
import type { Channel } from '../network/channel.ts';
import type { Dispatch } from '../network/dispatch.ts';
import type { Uuid } from '../protocol/uuid.ts';
import type { KafkaTopics } from '../replica/retention-holds.ts';

/** Where Kafka's controllers differ from Ottla's own. */
export interface QuorumLinks extends Remote {
  readonly read: MetadataReader;
  /** All that the broker serves. */
  readonly handlers: readonly Handler[];
  /** Throws UserError if the cluster has finalized what this broker lacks. */
  checkFeatures(image: MetadataImage): void;
  /** For topics whose replicas have just been placed on this broker's disks. */
  reportDirectories(topics: Iterable<Topic>, image: MetadataImage, brokerEpoch: bigint): Promise<void>;
}

/** How one life of a broker reaches the rest of its cluster. */
export interface Links {
  readonly controller: Channel;
  /** To another broker. */
  channelTo(broker: BrokerState): Channel | undefined;
  /** For nodes that do not come by a listener. */
  serve?(dispatch: Dispatch): void;
  /** In a local cluster: another broker that is connected, even if this one is not. See `Isolation`. */
  readonly standIn?: () => Dispatch | undefined;
  /** The topics that may hold records which a Kafka broker wrote. */
  readonly kafkaTopics: KafkaTopics | 'all';
  /** More topics that have been deleted than the broker has read of. The directories of other unknown topics are only set aside. */
  deletedTopicIds?(): ReadonlySet<Uuid>;
  /** Whether the whole cluster is stopping, so that there is nobody to hand over to. */
  isDisbanding?(): boolean;
  /** In a local cluster: what all its nodes have sent to the members of groups. */
  readonly deliveries?: Deliveries;
  readonly quorum?: QuorumLinks;
  /** It may be called twice. */
  close(): void;
}
