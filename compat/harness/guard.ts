import type { AlterConfigsRequest } from '../../src/protocol/messages/alter-configs.ts';
import type { CreatePartitionsRequest } from '../../src/protocol/messages/create-partitions.ts';
import type { CreateTopicsRequest } from '../../src/protocol/messages/create-topics.ts';
import type { DeleteGroupsRequest } from '../../src/protocol/messages/delete-groups.ts';
import type { DeleteRecordsRequest } from '../../src/protocol/messages/delete-records.ts';
import type { DeleteTopicsRequest } from '../../src/protocol/messages/delete-topics.ts';
import type { ElectLeadersRequest } from '../../src/protocol/messages/elect-leaders.ts';
import type { InitProducerIdRequest } from '../../src/protocol/messages/init-producer-id.ts';
import type { MetadataRequest } from '../../src/protocol/messages/metadata.ts';
import type { ProduceRequest } from '../../src/protocol/messages/produce.ts';
import type { WriteTxnMarkersRequest } from '../../src/protocol/messages/write-txn-markers.ts';
import { topicNameProblem } from '../../src/protocol/topic-name.ts';
import type { Guard } from './connection.ts';

type Name = string | null | undefined;

export function changedTopics(api: string, request: unknown): Name[] {
  const named = (list: readonly { name: Name }[] | null = []): Name[] => list?.map(({ name }) => name) ?? [];
  if (api === 'Produce') return named((request as Partial<ProduceRequest>).topicData);
  if (api === 'CreateTopics') return named((request as Partial<CreateTopicsRequest>).topics);
  if (api === 'CreatePartitions') return named((request as Partial<CreatePartitionsRequest>).topics);
  if (api === 'WriteTxnMarkers')
    return ((request as Partial<WriteTxnMarkersRequest>).markers ?? []).flatMap(({ topics }) =>
      named(topics),
    );
  if (api === 'AlterPartitionReassignments') return named((request as { topics?: { name: Name }[] }).topics);
  if (api === 'ElectLeaders') {
    const { topicPartitions = [] } = request as Partial<ElectLeadersRequest>;
    return topicPartitions?.map(({ topic }) => topic) ?? ['all-topics'];
  }
  if (api === 'DeleteRecords') return named((request as Partial<DeleteRecordsRequest>).topics);
  if (api === 'Metadata') {
    const { topics, allowAutoTopicCreation } = request as Partial<MetadataRequest>;
    return allowAutoTopicCreation === false ? [] : named(topics);
  }
  if (api !== 'DeleteTopics') return [];
  const { topics, topicNames = [] } = request as Partial<DeleteTopicsRequest>;
  return [...named(topics), ...topicNames];
}

export function changedGroups(api: string, request: unknown): string[] {
  if (api === 'DeleteGroups') return (request as Partial<DeleteGroupsRequest>).groupsNames ?? [];
  const { groupId = '' } = request as { groupId?: string };
  return /^(JoinGroup|SyncGroup|LeaveGroup|\w+GroupHeartbeat|OffsetDelete|(Alter|Delete)ShareGroupOffsets|(Initialize|Read|Write|Delete)ShareGroupState|(Txn)?OffsetCommit)$/.test(
    api,
  )
    ? [groupId]
    : [];
}

/**
 * Returns the transactional ids and config resources that a request changes. The empty resource name means the whole
 * cluster.
 */
function otherChanges(api: string, request: unknown): string[] {
  if (api.endsWith('AlterConfigs'))
    return ((request as Partial<AlterConfigsRequest>).resources ?? []).map(
      ({ resourceName }) => resourceName,
    );
  const { transactionalId } = request as Partial<InitProducerIdRequest>;
  return api === 'InitProducerId' && transactionalId ? [transactionalId] : [];
}

/**
 * Scenarios also run on other people's brokers, so a request may change only resources whose names have the run's
 * prefix.
 */
export function ownNamesOnly(prefix: string): Guard {
  return (api, request) => {
    // No topic can have an illegal name, so those are safe to send.
    const topics = changedTopics(api, request).filter((name) => name && !topicNameProblem(name));
    // OffsetCommit treats the empty group id as a real group. The other requests refuse it.
    const groups = changedGroups(api, request).filter(
      (name) => name !== '' || /^(OffsetCommit|DeleteGroups)$/.test(api),
    );
    const foreign = [...topics, ...groups, ...otherChanges(api, request)].find(
      (name) => !name?.startsWith(prefix),
    );
    if (foreign !== undefined) {
      throw new Error(`${api} names "${foreign}", which is not from t.name(). Use that, or set ownBroker.`);
    }
  };
}
