import { type MetadataImage, UNASSIGNED_DIRECTORY } from '../metadata/image.ts';
import { type MetadataRecord, metadataRecord } from '../metadata/records.ts';
import type { Init } from '../protocol/codec/schema.ts';
import { KafkaError } from '../protocol/errors.ts';
import type {
  AssignReplicasToDirsRequest,
  AssignReplicasToDirsResponse,
} from '../protocol/messages/assign-replicas-to-dirs.ts';
import type { ControllerDecision } from './state.ts';

/**
 * AssignReplicasToDirs (KIP-858): a broker says which of its log directories holds a replica. Ottla's brokers learn the
 * outcome from the metadata log, so the response lists no partitions.
 */
export function assignReplicasToDirs(
  image: MetadataImage,
  { brokerId, brokerEpoch, directories }: AssignReplicasToDirsRequest,
): ControllerDecision<Init<AssignReplicasToDirsResponse>> {
  if (image.brokers.get(brokerId)?.brokerEpoch !== brokerEpoch) throw new KafkaError('STALE_BROKER_EPOCH');
  const records: MetadataRecord[] = [];
  for (const { id, topics } of directories) {
    for (const { topicId, partitions } of topics) {
      for (const { partitionIndex: partitionId } of partitions) {
        const state = image.topicById(topicId)?.partitions[partitionId];
        if (!state?.replicas.includes(brokerId)) continue;
        const assigned = state.replicas.map((replicaId, at) =>
          replicaId === brokerId ? id : (state.directories[at] ?? UNASSIGNED_DIRECTORY),
        );
        records.push(
          metadataRecord('PartitionChangeRecord', { topicId, partitionId, directories: assigned }),
        );
      }
    }
  }
  return { records, reply: {} };
}
