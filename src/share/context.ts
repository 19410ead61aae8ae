import type { BrokerConfig } from '../config/broker-config.ts';
import type { ControllerClient } from '../controller-client/client.ts';
import type { Persister } from '../coordinator/share/persister.ts';
import type { Clock } from '../host/clock.ts';
import type { Logger } from '../host/logger.ts';
import type { MetadataImage } from '../metadata/image.ts';
import type { ChannelLookup } from '../network/channel.ts';
import type { ReplicaManager } from '../replica/replica-manager.ts';
import type { ShareEvents } from './events.ts';

/** The parts of a broker that its share partitions use. */
export interface ShareContext {
  readonly config: BrokerConfig;
  readonly clock: Clock;
  readonly logger: Logger;
  readonly image: MetadataImage;
  readonly replicas: Pick<ReplicaManager, 'leader'>;
  readonly controller: Pick<ControllerClient, 'forward'>;
  readonly channelTo: ChannelLookup;
  readonly shares: { persister(): Promise<Pick<Persister, 'read' | 'write'>> };
  readonly events: { readonly shares?: ShareEvents } | undefined;
  /** Stops the broker, for a bug in work that no request waits for. */
  readonly fail: (error: unknown) => void;
}
