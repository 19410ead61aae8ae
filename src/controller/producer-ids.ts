/**
 * AllocateProducerIds (KIP-730), as in Kafka's ProducerIdControlManager. A broker reserves a block of producer
 * ids in the metadata log, and then assigns them to producers without asking the controller.
 */
import type { MetadataImage } from '../metadata/image.ts';
import { metadataRecord } from '../metadata/records.ts';
import type { Init } from '../protocol/codec/schema.ts';
import { ErrorCode } from '../protocol/errors.ts';
import type {
  AllocateProducerIdsRequest,
  AllocateProducerIdsResponse,
} from '../protocol/messages/allocate-producer-ids.ts';
import type { ControllerDecision } from './state.ts';

const PRODUCER_ID_BLOCK_SIZE = 1000;

export function allocateProducerIds(
  image: MetadataImage,
  { brokerId, brokerEpoch }: AllocateProducerIdsRequest,
): ControllerDecision<Init<AllocateProducerIdsResponse>> {
  if (image.brokers.get(brokerId)?.brokerEpoch !== brokerEpoch) {
    return { reply: { errorCode: ErrorCode.STALE_BROKER_EPOCH } };
  }
  const producerIdStart = image.nextProducerId;
  const nextProducerId = producerIdStart + BigInt(PRODUCER_ID_BLOCK_SIZE);
  return {
    records: [metadataRecord('ProducerIdsRecord', { brokerId, brokerEpoch, nextProducerId })],
    reply: { producerIdStart, producerIdLen: PRODUCER_ID_BLOCK_SIZE },
  };
}
