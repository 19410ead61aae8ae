import type { Handler } from '../handler.ts';
import { createAcls, deleteAcls, describeAcls } from './acls.ts';
import { alterPartitionReassignments } from './alter-partition-reassignments.ts';
import { deleteRecords } from './delete-records.ts';
import { describeCluster } from './describe-cluster.ts';
import { describeConfigs } from './describe-configs.ts';
import { describeLogDirs } from './describe-log-dirs.ts';
import { describeQuorum } from './describe-quorum.ts';
import { describeTopicPartitions } from './describe-topic-partitions.ts';
import { forwardedHandlers } from './forwarded.ts';
import { listConfigResources } from './list-config-resources.ts';
import { listPartitionReassignments } from './list-partition-reassignments.ts';
import { offsetForLeaderEpoch } from './offset-for-leader-epoch.ts';

export const adminHandlers: Handler[] = [
  ...forwardedHandlers,
  alterPartitionReassignments,
  deleteRecords,
  createAcls,
  deleteAcls,
  describeAcls,
  describeCluster,
  describeConfigs,
  describeLogDirs,
  describeQuorum,
  describeTopicPartitions,
  listConfigResources,
  listPartitionReassignments,
  offsetForLeaderEpoch,
];
