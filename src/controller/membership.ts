/** Brokers joining and leaving, and the elections that follow. */
import type { BrokerConfig } from '../config/broker-config.ts';
import { type BrokerState, type MetadataImage, NO_LEADER } from '../metadata/image.ts';
import { type MetadataRecord, metadataRecord } from '../metadata/records.ts';
import type { Init } from '../protocol/codec/schema.ts';
import { ErrorCode } from '../protocol/errors.ts';
import type {
  AllocateProducerIdsRequest,
  AllocateProducerIdsResponse,
} from '../protocol/messages/allocate-producer-ids.ts';
import type {
  BrokerHeartbeatRequest,
  BrokerHeartbeatResponse,
} from '../protocol/messages/broker-heartbeat.ts';
import type {
  BrokerRegistrationRequest,
  BrokerRegistrationResponse,
} from '../protocol/messages/broker-registration.ts';
import { changesOfAll, isActive } from './elections.ts';
import type { ControllerDecision } from './state.ts';

const PRODUCER_ID_BLOCK = 1000;

/** What holds for all the elections that a broker's coming or going calls for. */
export interface Caution {
  isUnclean?: false | undefined;
}

function fencing({ brokerId, brokerEpoch }: BrokerState, isFenced: boolean): MetadataRecord {
  return metadataRecord('BrokerRegistrationChangeRecord', {
    brokerId,
    brokerEpoch,
    fenced: isFenced ? 1 : -1,
  });
}

/** The broker leads nothing and is in no ISR afterwards, but where it is the only one that could be elected again. */
function departures(
  image: MetadataImage,
  config: BrokerConfig,
  brokerId: number,
  caution: Caution,
  suspect?: number,
): Iterable<MetadataRecord> {
  const isUp = (id: number): boolean => id !== brokerId && isActive(image, id);
  return changesOfAll(image, config, ({ replicas, isr }) =>
    replicas.includes(brokerId)
      ? { isUp, isr: isr.filter((id) => id !== brokerId), suspect, ...caution }
      : undefined,
  );
}

function arrivals(
  image: MetadataImage,
  config: BrokerConfig,
  brokerId: number,
  caution: Caution,
): Iterable<MetadataRecord> {
  const isUp = (id: number): boolean => id === brokerId || isActive(image, id);
  return changesOfAll(image, config, ({ leader }) =>
    leader === NO_LEADER ? { isUp, ...caution } : undefined,
  );
}

export function fence(
  image: MetadataImage,
  config: BrokerConfig,
  broker: BrokerState,
  caution: Caution,
): MetadataRecord[] {
  return [...departures(image, config, broker.brokerId, caution), fencing(broker, true)];
}

/** A broker registers fenced. Its former self, if that was killed, is known to be gone: it held the same lock. */
export function register(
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
  caution: Caution,
): ControllerDecision<Init<BrokerRegistrationResponse>> {
  const known = image.brokers.get(brokerId);
  if (known?.incarnationId === incarnationId) return { reply: { brokerEpoch: known.brokerEpoch } };
  const suspect = known?.brokerEpoch === previousBrokerEpoch ? undefined : brokerId;
  const records = [...departures(image, config, brokerId, caution, suspect)];
  // As in Kafka, the epoch is the offset of the registration.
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
      logDirs: image.namesDirectories ? logDirs : [],
    }),
  );
  return { records, reply: { brokerEpoch } };
}

/**
 * A broker stays fenced until it has followed the log to its own registration. One that stops hands over at once, and
 * in a cluster is marked, so that no heartbeat which was overtaken can bring it back.
 */
export function heartbeat(
  image: MetadataImage,
  config: BrokerConfig,
  { brokerId, brokerEpoch, currentMetadataOffset, wantFence, wantShutDown }: BrokerHeartbeatRequest,
  caution: Caution,
): ControllerDecision<Init<BrokerHeartbeatResponse>> {
  const broker = image.brokers.get(brokerId);
  if (broker?.brokerEpoch !== brokerEpoch) return { reply: { errorCode: ErrorCode.STALE_BROKER_EPOCH } };
  const isCaughtUp = currentMetadataOffset >= brokerEpoch;
  const isFenced = wantFence || wantShutDown || broker.inControlledShutdown || (broker.fenced && !isCaughtUp);
  const reply = { isCaughtUp, isFenced, shouldShutDown: wantShutDown };
  if (wantShutDown && !broker.inControlledShutdown && config.form !== 'lone') {
    const mark = metadataRecord('BrokerRegistrationChangeRecord', {
      brokerId,
      brokerEpoch,
      inControlledShutdown: 1,
    });
    return { records: [mark, ...fence(image, config, broker, caution)], reply };
  }
  if (isFenced === broker.fenced) return { reply };
  const records = isFenced
    ? fence(image, config, broker, caution)
    : [fencing(broker, false), ...arrivals(image, config, brokerId, caution)];
  return { records, reply };
}

export function allocateProducerIds(
  image: MetadataImage,
  { brokerId, brokerEpoch }: AllocateProducerIdsRequest,
): ControllerDecision<Init<AllocateProducerIdsResponse>> {
  if (image.brokers.get(brokerId)?.brokerEpoch !== brokerEpoch) {
    return { reply: { errorCode: ErrorCode.STALE_BROKER_EPOCH } };
  }
  const producerIdStart = image.nextProducerId;
  const nextProducerId = producerIdStart + BigInt(PRODUCER_ID_BLOCK);
  return {
    records: [metadataRecord('ProducerIdsRecord', { brokerId, brokerEpoch, nextProducerId })],
    reply: { producerIdStart, producerIdLen: PRODUCER_ID_BLOCK },
  };
}
