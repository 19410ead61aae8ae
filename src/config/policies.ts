/**
 * The behaviours that depend on `--strict` and `--from`. Without `--strict`, the broker runs the dev profile, which
 * shortens Kafka's waits. Each policy is resolved once, here, so that other code tests for a named behaviour and does
 * not need to know which flag chose it.
 */
export interface Policies {
  /**
   * A request that auto-creates a topic or a coordinator waits for it. Kafka returns an error, and the client retries.
   */
  readonly awaitsAutoCreation: boolean;
  /** The response to an admin request waits until every live broker has replayed the change. */
  readonly awaitsMetadataPropagation: boolean;
  /** A broker of a local cluster is fenced as soon as it is killed or isolated, and not when its session times out. */
  readonly fencesBrokersOnDisconnect: boolean;
  /** A group member that closes its connections with all its records committed is replaced before its session times out. */
  readonly replacesDisconnectedMembers: boolean;
  /** KIP-848 groups heartbeat, assign and resolve regular expressions more often than Kafka's defaults say. */
  readonly shortensGroupIntervals: boolean;
  /** A member that joins a share group gets its partitions in the first response. In Kafka it waits for a heartbeat. */
  readonly awaitsShareState: boolean;
  /** Under `client.telemetry.enable`, every client is asked for all its metrics until a subscription is stored. */
  readonly subscribesToAllClientMetrics: boolean;
  /** The first retention check comes after `log.initial.task.delay.ms`, and not after a whole check interval. */
  readonly usesInitialTaskDelay: boolean;
  /** Retention, compaction, and the expiry of offsets, producer ids and transactional ids all run. */
  readonly expiresData: boolean;
  /**
   * The data directory may come from one broker of a larger cluster, so it may lack the metadata log and the other
   * brokers' partitions.
   */
  readonly acceptsPartialDirectory: boolean;
}

/** The fields of `BrokerConfig` that decide the policies. */
export interface PolicyInputs {
  readonly strict: boolean;
  readonly isScratchCopy: boolean;
}

export function resolvePolicies({ strict, isScratchCopy }: PolicyInputs): Policies {
  const isDevProfile = !strict;
  return {
    awaitsAutoCreation: isDevProfile,
    awaitsMetadataPropagation: isDevProfile,
    fencesBrokersOnDisconnect: isDevProfile,
    replacesDisconnectedMembers: isDevProfile,
    shortensGroupIntervals: isDevProfile,
    awaitsShareState: isDevProfile,
    subscribesToAllClientMetrics: isDevProfile,
    usesInitialTaskDelay: strict,
    expiresData: !isScratchCopy,
    acceptsPartialDirectory: isScratchCopy,
  };
}
