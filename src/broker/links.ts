import type { BrokerState } from '../metadata/image.ts';
import type { Channel } from '../network/channel.ts';
import type { Dispatch } from '../network/dispatch.ts';
import type { Uuid } from '../protocol/uuid.ts';

/** How one life of a broker reaches the rest of its cluster. */
export interface Links {
  readonly controller: Channel;
  /** To another broker. */
  channelTo(broker: BrokerState): Channel | undefined;
  /** For nodes that do not come by a listener. */
  serve?(dispatch: Dispatch): void;
  /** Topics that are known to have been deleted. The directories of other unknown topics are only set aside. */
  deletedTopicIds(): ReadonlySet<Uuid>;
  /** It may be called twice. */
  close(): void;
}
