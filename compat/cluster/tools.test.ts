/** Runs Kafka's own tools on a local cluster. The tests share the cluster, and run in order. */
import { afterAll, beforeAll, onTestFinished, test } from 'vitest';
import { type RunningCluster, startCluster } from '../../src/index.ts';
import { type Jvm, startJvm } from '../tools/jvm.ts';
import { cancelledReassignment, failover, reassignment, shellOn, uncleanElection } from './tool-sessions.ts';

const SESSIONS = {
  'kafka-topics follows a kill and a restart, and kafka-leader-election gives the lead back': failover,
  'kafka-leader-election holds an unclean election': uncleanElection,
  'kafka-reassign-partitions plans, throttles, makes and verifies a move': reassignment,
  'kafka-reassign-partitions lists and cancels a move': cancelledReassignment,
};

let jvm: Jvm;
let cluster: RunningCluster;

beforeAll(async () => {
  jvm = startJvm();
  cluster = await startCluster({ size: 3 });
});

afterAll(async () => {
  jvm.close();
  await cluster.close();
});

test.each(Object.entries(SESSIONS))('%s', async (_, session) => {
  const [host, port] = cluster.brokers[0]!.split(':') as [string, string];
  const shell = shellOn(jvm, { host, port: Number(port) });
  onTestFinished(() => shell.t.close());
  await session(shell, (id) => cluster.node(id));
});
