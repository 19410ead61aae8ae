import type { ForwardListener } from '../controller-client/client.ts';
import type { GroupEvents } from '../coordinator/group/events.ts';
import type { Topic } from '../metadata/image.ts';
import type { ConnectionEvents } from '../network/events.ts';
import type { Peer } from '../network/peer.ts';
import type { KafkaError } from '../protocol/errors.ts';
import type { RecordBatch } from '../protocol/records/batch.ts';
import type { Partition } from '../replica/partition.ts';
import type { CachedPartition } from '../replica/fetch-sessions.ts';
import type { ShareEvents } from '../share/events.ts';
import type { LogAppendInfo } from '../storage/unified-log.ts';

interface BoundAddress {
  readonly host: string;
  readonly port: number;
}

export interface HttpAddress {
  /** This is undefined if only the registry has a port. */
  readonly api: BoundAddress | undefined;
  /** See `REGISTRY_LOOKUP`. */
  readonly registry: BoundAddress & { readonly instance: string; readonly path: string };
}

/** The state of one partition in a Fetch, which changes until the response is built. */
export interface FetchedPartition {
  readonly subscription: CachedPartition;
  /** The topic, or undefined if it does not exist or the client may not read it. */
  readonly topic: Topic | undefined;
  readonly sentBytes: number;
}

/** A consumer's Fetch. Its partitions include those of its fetch session. */
export interface FetchInProgress {
  readonly statuses: readonly FetchedPartition[];
  /** Returns the number of offsets from the fetch offset to the end of a partition's records in the response. */
  sentOffsetCount(status: FetchedPartition): number;
}

/**
 * What a broker knows and no request or response shows. `activity/` implements this interface. A broker without a
 * listener, as in the simulators, reports nothing. A listener must not throw, and must not change its arguments.
 */
export interface BrokerEvents extends ConnectionEvents, ForwardListener {
  readonly groups: GroupEvents;
  readonly shares?: ShareEvents;
  /**
   * A Produce request has appended a batch, or has repeated one that the log already has. The batch's bytes are valid
   * only during this call.
   */
  onAppend(peer: Peer, topic: Topic, partition: Partition, batch: RecordBatch, result: LogAppendInfo): void;
  /** A Produce request's batch was refused. The topic's name is empty if the request gave an unknown topic id. */
  onRefusedBatch(peer: Peer, topicName: string, index: number, error: KafkaError): void;
  /** A consumer's Fetch has begun. */
  onFetch(peer: Peer, fetch: FetchInProgress): void;
  /** Returns the address of the HTTP server that serves what this listener records, if there is one. */
  httpAddress(): HttpAddress | undefined;
}
