import type { Handler } from '../handler.ts';
import { deleteRecords } from './delete-records.ts';
import { describeCluster } from './describe-cluster.ts';
import { describeConfigs } from './describe-configs.ts';
import { createTopics, deleteTopics } from './forwarded.ts';

export const adminHandlers: Handler[] = [
  createTopics,
  deleteTopics,
  deleteRecords,
  describeConfigs,
  describeCluster,
];
