import type { BrokerConfig } from '../config/broker-config.ts';
import type { MetadataImage, PartitionState } from '../metadata/image.ts';
import type { MetadataRecord } from '../metadata/records.ts';
import type { Init } from '../protocol/codec/schema.ts';
import { ErrorCode, KafkaError, refusal } from '../protocol/errors.ts';
import type {
  AlterPartitionRequest,
  AlterPartitionResponse,
  PartitionData,
} from '../protocol/messages/alter-partition.ts';
import { NO_BROKER_EPOCH } from '../replica/followers.ts';
import { Elections, isActive, Recovery } from './elections.ts';
import type { ControllerDecision } from './state.ts';

/** The new ISR. Throws KafkaError unless the request is from the present leader, and builds on the present state. */
function checkedIsr(
  image: MetadataImage,
  brokerId: number,
  state: PartitionState,
  wanted: PartitionData,
): number[] {
  if (wanted.leaderEpoch !== state.leaderEpoch) throw new KafkaError('FENCED_LEADER_EPOCH');
  if (brokerId !== state.leader) throw new KafkaError('INVALID_REQUEST');
  if (wanted.partitionEpoch !== state.partitionEpoch) throw new KafkaError('INVALID_UPDATE_VERSION');
  const isr = wanted.newIsrWithEpochs.map((member) => member.brokerId);
  const isSound = new Set(isr).size === isr.length && isr.every((id) => state.replicas.includes(id));
  // A leader stays alone until it has recovered from an unclean election, and only an election begins a recovery.
  const isRecovered = wanted.leaderRecoveryState === Recovery.RECOVERED;
  const mayRecover = isr.length === 1 && wanted.leaderRecoveryState === state.leaderRecoveryState;
  if (!isSound || !isr.includes(brokerId) || !(isRecovered || mayRecover))
    throw new KafkaError('INVALID_REQUEST');
  for (const { brokerId: id, brokerEpoch } of wanted.newIsrWithEpochs) {
    // A broker that has restarted since the leader saw its log may have lost the end of it.
    const isSameLife = brokerEpoch === NO_BROKER_EPOCH || brokerEpoch === image.brokers.get(id)?.brokerEpoch;
    if (!isActive(image, id) || !isSameLife) throw new KafkaError('INELIGIBLE_REPLICA');
  }
  return isr;
}

/** A leader changes its ISR. Our brokers learn the new state from the metadata log, so the reply holds only codes. */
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
    const elections = topic && new Elections(image, config, topic);
    const answers = partitions.map((wanted) => {
      const { partitionIndex, leaderRecoveryState: recovery } = wanted;
      try {
        const state = topic?.partitions[partitionIndex];
        if (!elections || !state)
          throw new KafkaError(topic ? 'UNKNOWN_TOPIC_OR_PARTITION' : 'UNKNOWN_TOPIC_ID');
        const record = elections.change(state, {
          isr: checkedIsr(image, brokerId, state, wanted),
          recovery,
        });
        if (record) records.push(record);
        // The change has ended a move away from this leader.
        const isDeposed =
          record?.kind === 'PartitionChangeRecord' && record.body.replicas?.includes(brokerId) === false;
        return { partitionIndex, errorCode: isDeposed ? ErrorCode.NEW_LEADER_ELECTED : ErrorCode.NONE };
      } catch (error) {
        return { partitionIndex, errorCode: refusal(error).code };
      }
    });
    return { topicId, partitions: answers };
  });
  return { records, reply: { topics: results } };
}
