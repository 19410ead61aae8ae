/** Brokers joining and leaving, and the elections that follow. */
import {
  type BrokerState,
  type MetadataImage,
  NO_ELIGIBLE_LEADERS,
  NO_LEADER,
  type PartitionState,
} from '../metadata/image.ts';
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
import type { ControllerDecision } from './state.ts';

const PRODUCER_ID_BLOCK = 1000;

function* allPartitions(image: MetadataImage): Iterable<PartitionState> {
  for (const topic of image.topics()) yield* topic.partitions;
}

function fencing({ brokerId, brokerEpoch }: BrokerState, isFenced: boolean): MetadataRecord {
  return metadataRecord('BrokerRegistrationChangeRecord', {
    brokerId,
    brokerEpoch,
    fenced: isFenced ? 1 : -1,
  });
}

/** The broker stays in the ISR of what it led, so that it is elected again when it returns. */
function* resignations(image: MetadataImage, brokerId: number): Iterable<MetadataRecord> {
  for (const { topicId, partitionId, leader } of allPartitions(image)) {
    if (leader === brokerId)
      yield metadataRecord('PartitionChangeRecord', { topicId, partitionId, leader: NO_LEADER });
  }
}

/** A sole replica has all that there is, even when Kafka 4 emptied the ISR at its stop and listed it as eligible. */
function* elections(image: MetadataImage, brokerId: number): Iterable<MetadataRecord> {
  for (const {
    topicId,
    partitionId,
    leader,
    isr,
    replicas,
    eligibleLeaderReplicas,
    lastKnownElr,
  } of allPartitions(image)) {
    if (leader !== NO_LEADER) continue;
    const change = { topicId, partitionId, leader: brokerId };
    if (isr.includes(brokerId)) {
      yield metadataRecord('PartitionChangeRecord', change);
    } else if (replicas.length === 1 && replicas[0] === brokerId) {
      const cleared = (eligibleLeaderReplicas ?? lastKnownElr) && NO_ELIGIBLE_LEADERS;
      yield metadataRecord('PartitionChangeRecord', { ...change, isr: [brokerId], ...cleared });
    }
  }
}

/** A broker registers fenced. Its former self, if that was killed, is known to be gone: it held the same lock. */
export function register(
  image: MetadataImage,
  { brokerId, incarnationId, listeners, features, rack, logDirs }: BrokerRegistrationRequest,
  nextOffset: number,
): ControllerDecision<Init<BrokerRegistrationResponse>> {
  const records = [...resignations(image, brokerId)];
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

export function heartbeat(
  image: MetadataImage,
  { brokerId, brokerEpoch, wantFence, wantShutDown }: BrokerHeartbeatRequest,
): ControllerDecision<Init<BrokerHeartbeatResponse>> {
  const broker = image.brokers.get(brokerId);
  if (broker?.brokerEpoch !== brokerEpoch) return { reply: { errorCode: ErrorCode.STALE_BROKER_EPOCH } };
  const isFenced = wantFence || wantShutDown;
  const reply = { isCaughtUp: true, isFenced, shouldShutDown: wantShutDown };
  if (isFenced === broker.fenced) return { reply };
  const records = isFenced
    ? [...resignations(image, brokerId), fencing(broker, true)]
    : [fencing(broker, false), ...elections(image, brokerId)];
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
