import { AddRaftVoter } from '../../protocol/messages/add-raft-voter.ts';
import { AlterPartitionReassignments } from '../../protocol/messages/alter-partition-reassignments.ts';
import { AlterReplicaLogDirs } from '../../protocol/messages/alter-replica-log-dirs.ts';
import { CreatePartitions } from '../../protocol/messages/create-partitions.ts';
import { CreateTopics } from '../../protocol/messages/create-topics.ts';
import { DeleteTopics } from '../../protocol/messages/delete-topics.ts';
import { ElectLeaders } from '../../protocol/messages/elect-leaders.ts';
import { ListPartitionReassignments } from '../../protocol/messages/list-partition-reassignments.ts';
import { RemoveRaftVoter } from '../../protocol/messages/remove-raft-voter.ts';
import { UnregisterBroker } from '../../protocol/messages/unregister-broker.ts';
import { UnregisterController } from '../../protocol/messages/unregister-controller.ts';
import { UpdateFeatures } from '../../protocol/messages/update-features.ts';
import * as cluster from '../guards/cluster.ts';
import * as configs from '../guards/configs.ts';
import { ANYONE, type Guarded, guarded, IN_HANDLER } from '../guards/guard.ts';
import * as topics from '../guards/topics.ts';
import { lazyHandlers } from '../lazy-handlers.ts';
import { createAcls, deleteAcls, describeAcls } from './acls.ts';
import { alterConfigs, incrementalAlterConfigs } from './alter-configs.ts';
import { deleteRecords } from './delete-records.ts';
import { describeCluster } from './describe-cluster.ts';
import { describeConfigs } from './describe-configs.ts';
import { describeLogDirs } from './describe-log-dirs.ts';
import { describeQuorum } from './describe-quorum.ts';
import { describeTopicPartitions } from './describe-topic-partitions.ts';
import { forwarded } from './forwarded.ts';
import { listConfigResources } from './list-config-resources.ts';
import { offsetForLeaderEpoch } from './offset-for-leader-epoch.ts';

export const adminHandlers: Guarded[] = [
  guarded(forwarded(CreateTopics), topics.createTopics),
  guarded(forwarded(DeleteTopics), topics.deleteTopics),
  guarded(forwarded(CreatePartitions), topics.createPartitions),
  guarded(forwarded(UpdateFeatures), cluster.updateFeatures),
  guarded(forwarded(ElectLeaders), cluster.electLeaders),
  guarded(forwarded(AlterPartitionReassignments), cluster.alterPartitionReassignments),
  guarded(forwarded(ListPartitionReassignments), cluster.listPartitionReassignments),
  guarded(alterConfigs, configs.alterConfigs),
  guarded(incrementalAlterConfigs, configs.alterConfigs),
  guarded(createAcls, cluster.createAcls),
  guarded(deleteAcls, cluster.deleteAcls),
  guarded(deleteRecords, topics.deleteRecords),
  guarded(describeAcls, cluster.describeAcls),
  guarded(describeCluster, ANYONE),
  guarded(describeConfigs, configs.describeConfigs),
  guarded(describeLogDirs, cluster.describeLogDirs),
  guarded(describeQuorum, cluster.describeQuorum),
  guarded(describeTopicPartitions, IN_HANDLER),
  guarded(listConfigResources, cluster.listConfigResources),
  guarded(offsetForLeaderEpoch, topics.offsetForLeaderEpoch),
  ...lazyHandlers(
    [AlterReplicaLogDirs],
    async () => (await import('./alter-replica-log-dirs.ts')).logDirHandlers,
  ),
  ...lazyHandlers(
    [UnregisterBroker, UnregisterController, AddRaftVoter, RemoveRaftVoter],
    async () => (await import('./quorum-members.ts')).quorumMemberHandlers,
  ),
];
