/**
 * AlterPartition (KIP-497): a partition's leader asks the controller to shrink or expand the ISR. Kafka
 * handles this in ReplicationControlManager.alterPartition.
 *
 * Only the controller changes an ISR. The request carries the leader epoch and the partition epoch that the
 * leader last saw, and the controller rejects it if either has changed since then. So a leader that has been
 * replaced cannot remove its followers from the ISR, and therefore cannot commit records alone. Every member
 * of the new ISR must be an active broker (KIP-841). An accepted change can also complete a reassignment that
 * was waiting for the new ISR member.
 */
import type { BrokerConfig } from '../config/broker-config.ts';
import type { MetadataImage, PartitionState } from '../metadata/image.ts';
import type { MetadataRecord } from '../metadata/records.ts';
import type { Init } from '../protocol/codec/schema.ts';
import { ErrorCode, KafkaError, asKafkaError } from '../protocol/errors.ts';
import type {
  AlterPartitionRequest,
  AlterPartitionResponse,
  PartitionData,
} from '../protocol/messages/alter-partition.ts';
import { NO_BROKER_EPOCH } from '../replica/isr-tracker.ts';
import { PartitionChangeBuilder, isActiveBroker, LeaderRecoveryState } from './partition-change-builder.ts';
import type { ControllerDecision } from './state.ts';

/**
 * Returns the requested ISR. Throws KafkaError unless the request comes from the current leader, is based on
 * the current partition state, and proposes a valid ISR.
 */
function validateNewIsr(
  image: MetadataImage,
  brokerId: number,
  state: PartitionState,
  requested: PartitionData,
): number[] {
  if (requested.leaderEpoch !== state.leaderEpoch) throw new KafkaError('FENCED_LEADER_EPOCH');
  if (brokerId !== state.leader) throw new KafkaError('INVALID_REQUEST');
  if (requested.partitionEpoch !== state.partitionEpoch) throw new KafkaError('INVALID_UPDATE_VERSION');
  const isr = requested.newIsrWithEpochs.map((member) => member.brokerId);
  const isValidIsr = new Set(isr).size === isr.length && isr.every((id) => state.replicas.includes(id));
  // While a leader recovers from an unclean election, it must be the only ISR member (KIP-704). Only an
  // election can set the state to RECOVERING, so a request may only keep that state or end it.
  const isRecovered = requested.leaderRecoveryState === LeaderRecoveryState.RECOVERED;
  const isStillRecovering = isr.length === 1 && requested.leaderRecoveryState === state.leaderRecoveryState;
  if (!isValidIsr || !isr.includes(brokerId) || !(isRecovered || isStillRecovering))
    throw new KafkaError('INVALID_REQUEST');
  for (const { brokerId: id, brokerEpoch } of requested.newIsrWithEpochs) {
    // The broker epoch must be the one that the leader saw in the follower's fetch (KIP-903). A broker that
    // has restarted since then may have lost the end of its log.
    const isSameIncarnation =
      brokerEpoch === NO_BROKER_EPOCH || brokerEpoch === image.brokers.get(id)?.brokerEpoch;
    if (!isActiveBroker(image, id) || !isSameIncarnation) throw new KafkaError('INELIGIBLE_REPLICA');
  }
  return isr;
}

/**
 * Ottla's brokers learn the new partition state from the metadata log, so the response holds only error
 * codes.
 */
export function alterPartition(
  image: MetadataImage,
  config: BrokerConfig,
  { brokerId, brokerEpoch, topics }: AlterPartitionRequest,
): ControllerDecision<Init<AlterPartitionResponse>> {
  if (image.brokers.get(brokerId)?.brokerEpoch !== brokerEpoch)
    return { reply: { errorCode: ErrorCode.STALE_BROKER_EPOCH } };
  const records: MetadataRecord[] = [];
  const results = topics.map(({ topicId, partitions }) => {
    const topic = image.topicById(topicId);
    const builder = topic && new PartitionChangeBuilder(image, config, topic);
    const partitionResults = partitions.map((requested) => {
      const { partitionIndex, leaderRecoveryState: recovery } = requested;
      try {
        const state = topic?.partitions[partitionIndex];
        if (!builder || !state)
          throw new KafkaError(topic ? 'UNKNOWN_TOPIC_OR_PARTITION' : 'UNKNOWN_TOPIC_ID');
        const record = builder.change(state, {
          isr: validateNewIsr(image, brokerId, state, requested),
          recovery,
        });
        if (record) records.push(record);
        // The change may have completed a reassignment that removes this leader from the replicas.
        const isLeaderRemoved =
          record?.kind === 'PartitionChangeRecord' && record.body.replicas?.includes(brokerId) === false;
        return { partitionIndex, errorCode: isLeaderRemoved ? ErrorCode.NEW_LEADER_ELECTED : ErrorCode.NONE };
      } catch (error) {
        return { partitionIndex, errorCode: asKafkaError(error).code };
      }
    });
    return { topicId, partitions: partitionResults };
  });
  return { records, reply: { topics: results } };
}
