/**
 * Broker registration, fencing and controlled shutdown (KIP-631). In Kafka, this is the work of
 * ClusterControlManager and ReplicationControlManager.
 *
 * A fenced broker is hidden from clients, leads no partition and cannot join an ISR. A broker is fenced when
 * it registers. A heartbeat unfences it once it has replayed the metadata log up to its own registration. It
 * is fenced again when it asks to be, when it shuts down, or when its session expires (see
 * BrokerHeartbeatManager).
 *
 * Fencing removes the broker from the ISRs and elects new leaders for its partitions. Unfencing tries to
 * elect a leader for each partition that has none. These partition changes are written in the same batch as
 * the change to the broker, so they are committed together.
 */
import type { BrokerConfig } from '../config/broker-config.ts';
import { type BrokerState, type MetadataImage, NO_LEADER } from '../metadata/image.ts';
import { type MetadataRecord, metadataRecord } from '../metadata/records.ts';
import type { Init } from '../protocol/codec/schema.ts';
import { ErrorCode } from '../protocol/errors.ts';
import type {
  BrokerHeartbeatRequest,
  BrokerHeartbeatResponse,
} from '../protocol/messages/broker-heartbeat.ts';
import type {
  BrokerRegistrationRequest,
  BrokerRegistrationResponse,
} from '../protocol/messages/broker-registration.ts';
import { buildPartitionChanges, isActiveBroker } from './partition-change-builder.ts';
import type { ControllerDecision } from './state.ts';

/** Options for the elections that follow the registration, fencing or unfencing of a broker. */
export interface ElectionOptions {
  /** Set to false to forbid unclean elections, even for topics that enable them. */
  isUnclean?: false | undefined;
}

function fencingRecord({ brokerId, brokerEpoch }: BrokerState, isFenced: boolean): MetadataRecord {
  return metadataRecord('BrokerRegistrationChangeRecord', {
    brokerId,
    brokerEpoch,
    fenced: isFenced ? 1 : -1,
  });
}

/**
 * Returns the records that remove a broker from all leaderships and ISRs. The broker stays in an ISR only if it is the
 * last member, and either the ELR feature is off or the broker is a lone broker, which is not part of a cluster.
 */
export function removeFromLeadersAndIsrs(
  image: MetadataImage,
  config: BrokerConfig,
  brokerId: number,
  options: ElectionOptions,
  uncleanShutdownBroker?: number,
): Iterable<MetadataRecord> {
  const isAcceptableLeader = (id: number): boolean => id !== brokerId && isActiveBroker(image, id);
  return buildPartitionChanges(image, config, ({ replicas, isr }) =>
    replicas.includes(brokerId)
      ? { isAcceptableLeader, isr: isr.filter((id) => id !== brokerId), uncleanShutdownBroker, ...options }
      : undefined,
  );
}

/** Returns the records that elect leaders for partitions without one, now that this broker is available. */
function electLeadersAfterUnfencing(
  image: MetadataImage,
  config: BrokerConfig,
  brokerId: number,
  options: ElectionOptions,
): Iterable<MetadataRecord> {
  const isAcceptableLeader = (id: number): boolean => id === brokerId || isActiveBroker(image, id);
  return buildPartitionChanges(image, config, ({ leader }) =>
    leader === NO_LEADER ? { isAcceptableLeader, ...options } : undefined,
  );
}

/** Returns the records that fence a broker, and that move its leaderships to other replicas. */
export function fenceBroker(
  image: MetadataImage,
  config: BrokerConfig,
  broker: BrokerState,
  options: ElectionOptions,
): MetadataRecord[] {
  return [...removeFromLeadersAndIsrs(image, config, broker.brokerId, options), fencingRecord(broker, true)];
}

/**
 * Handles BrokerRegistration. The broker starts out fenced. Unlike Kafka, the controller does not wait for
 * the session of the broker's previous incarnation to expire. That process must be gone, because it held the
 * lock on the same data directory.
 */
export function registerBroker(
  image: MetadataImage,
  config: BrokerConfig,
  {
    brokerId,
    incarnationId,
    listeners,
    features,
    rack,
    logDirs,
    previousBrokerEpoch,
  }: BrokerRegistrationRequest,
  nextOffset: number,
  options: ElectionOptions,
): ControllerDecision<Init<BrokerRegistrationResponse>> {
  const previous = image.brokers.get(brokerId);
  if (previous?.incarnationId === incarnationId) return { reply: { brokerEpoch: previous.brokerEpoch } };
  // A broker proves a clean shutdown by sending the epoch of its previous registration (KIP-966).
  const uncleanShutdownBroker = previous?.brokerEpoch === previousBrokerEpoch ? undefined : brokerId;
  const records = [...removeFromLeadersAndIsrs(image, config, brokerId, options, uncleanShutdownBroker)];
  // As in Kafka, the broker epoch is the offset of the RegisterBrokerRecord.
  const brokerEpoch = nextOffset + records.length;
  const registration = {
    brokerId,
    incarnationId,
    brokerEpoch,
    endPoints: listeners,
    features,
    rack,
  };
  records.push(
    metadataRecord('RegisterBrokerRecord', {
      ...registration,
      logDirs: image.supportsDirectoryAssignment ? logDirs : [],
    }),
  );
  return { records, reply: { brokerEpoch } };
}

/**
 * Handles BrokerHeartbeat. A broker stays fenced until it has replayed the metadata log up to its own
 * registration. A broker that wants to shut down gives up its leaderships at once. In a local cluster it is
 * also marked as in controlled shutdown, so that a delayed earlier heartbeat cannot unfence it.
 */
export function processBrokerHeartbeat(
  image: MetadataImage,
  config: BrokerConfig,
  { brokerId, brokerEpoch, currentMetadataOffset, wantFence, wantShutDown }: BrokerHeartbeatRequest,
  options: ElectionOptions,
): ControllerDecision<Init<BrokerHeartbeatResponse>> {
  const broker = image.brokers.get(brokerId);
  if (broker?.brokerEpoch !== brokerEpoch) return { reply: { errorCode: ErrorCode.STALE_BROKER_EPOCH } };
  const isCaughtUp = currentMetadataOffset >= brokerEpoch;
  const isFenced = wantFence || wantShutDown || broker.inControlledShutdown || (broker.fenced && !isCaughtUp);
  const reply = { isCaughtUp, isFenced, shouldShutDown: wantShutDown };
  if (wantShutDown && !broker.inControlledShutdown && config.form !== 'lone') {
    const shutdownRecord = metadataRecord('BrokerRegistrationChangeRecord', {
      brokerId,
      brokerEpoch,
      inControlledShutdown: 1,
    });
    return { records: [shutdownRecord, ...fenceBroker(image, config, broker, options)], reply };
  }
  if (isFenced === broker.fenced) return { reply };
  const records = isFenced
    ? fenceBroker(image, config, broker, options)
    : [fencingRecord(broker, false), ...electLeadersAfterUnfencing(image, config, brokerId, options)];
  return { records, reply };
}
