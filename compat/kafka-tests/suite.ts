/** Runs Kafka's published tests in one JVM, and starts the brokers that they ask for. java/Host.java is the other end. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { messageOf } from '../../src/host/errors.ts';
import { builtFrom, run } from '../clients/install.ts';
import { KAFKA_VERSION, mavenJars } from '../kafka/jars.ts';
import { QUICK_JVM_FLAGS } from '../kafka/node-files.ts';
import type { Settings } from '../kafka/node-plan.ts';
import { LAUNCHERS, type TestCluster } from './clusters.ts';
import { type Difference, explainMismatch } from './differences.ts';

/** The classes of `kafka.server` that test groups, offsets and transactions through requests alone. */
const CLASSES = [
  'ConsumerGroupDescribeRequestTest',
  'ConsumerGroupHeartbeatRequestTest',
  'ConsumerGroupHeartbeatRequestTest$WithAssignmentBatchingDisabledTest',
  'ConsumerProtocolMigrationTest',
  'ConsumerProtocolMigrationTest$WithAssignmentBatchingDisabledTest',
  'DeleteGroupsRequestTest',
  'DescribeGroupsRequestTest',
  'HeartbeatRequestTest',
  'JoinGroupRequestTest',
  'LeaveGroupRequestTest',
  'ListGroupsRequestTest',
  'OffsetCommitRequestTest',
  'OffsetDeleteRequestTest',
  'OffsetFetchRequestTest',
  'ShareFetchAcknowledgeRequestTest',
  'ShareGroupDescribeRequestTest',
  'ShareGroupHeartbeatRequestTest',
  'ShareGroupHeartbeatRequestTest$WithAssignmentBatchingDisabledTest',
  'StreamsGroupDescribeRequestTest',
  'StreamsGroupHeartbeatRequestTest',
  'StreamsGroupHeartbeatRequestTest$WithAssignmentBatchingDisabledTest',
  'StreamsGroupTopologyDescriptionNoPluginRequestTest',
  'SyncGroupRequestTest',
  'TxnOffsetCommitRequestTest',
  'WriteTxnMarkersRequestTest',
].map((name) => `kafka.server.${name}`);

/** These two tests give the broker a Java class as its assignor. */
const NEEDS_PLUGIN = 'WithCustomAssignor$|AssignorNameGroupConfigFallsBackToAssignorName$';

/**
 * This test expects each of its steps to end within one assignment interval. At the default of 1 s it fails on a busy
 * machine, also on Kafka.
 */
const PATIENT_DEFAULTS: Readonly<Record<string, Settings>> = {
  testPartitionAssignmentWithChangingTopics: { 'group.share.assignment.interval.ms': '8000' },
};

export interface Result {
  /** `Class.method`, with `#2` and so on for a method's further configurations. */
  readonly test: string;
  /** The stack trace, which is empty if the test passed. */
  readonly failure: string;
  /** The known differences past which the test went on. */
  readonly differences: readonly Difference[];
}

export interface SuiteOptions {
  readonly on: keyof typeof LAUNCHERS;
  /** A Java pattern, which is searched for in `Class.method`. */
  readonly only: string;
  /** The number of tests that run at the same time. */
  readonly threads: number;
  readonly onResult?: (result: Result) => void;
}

type Call = { id: number } & (
  | { method: 'explain'; args: [expected: string, actual: string, remark: string] }
  | { method: 'start'; args: [size: number, settings: Settings, method: string] }
  | { method: 'shutdownBroker' | 'startBroker' | 'dispose'; args: [cluster: number, nodeId: number] }
);

/** Our own classes come first, because three of them hide classes in the jars. */
async function classPath(): Promise<string> {
  const kafka = (name: string, classifier?: string) =>
    ['org.apache.kafka', name, KAFKA_VERSION, classifier] as const;
  const jars = join(
    mavenJars(`kafka-with-tests-${KAFKA_VERSION}`, [
      kafka('kafka_2.13'),
      kafka('kafka_2.13', 'test'),
      kafka('kafka-test-common-runtime'),
      kafka('kafka-clients', 'test-fixtures'),
      kafka('kafka-server-common', 'test-fixtures'),
      kafka('kafka-metadata', 'test-fixtures'),
      kafka('kafka-server', 'test-fixtures'),
      kafka('kafka-server', 'test'),
      kafka('kafka-group-coordinator', 'test-fixtures'),
      ['junit', 'junit', '4.13.2'],
      // Mockito 5 attaches an agent to the JVM, which takes seconds.
      ['org.mockito', 'mockito-core', '4.11.0'],
    ]),
    '*',
  );
  const folder = fileURLToPath(new URL('java', import.meta.url));
  const sources = readdirSync(folder).map((name) => join(folder, name));
  const flags = [...QUICK_JVM_FLAGS.map((flag) => `-J${flag}`), '-proc:none', '-cp', jars];
  const classes = await builtFrom(
    sources.map((path) => readFileSync(path, 'utf8')).join() + KAFKA_VERSION,
    (directory) => run('javac', [...flags, '-d', directory, ...sources]),
  );
  return classes + delimiter + jars;
}

export async function runSuite({ on, only, threads, onResult }: SuiteOptions): Promise<Result[]> {
  const main = 'org.apache.kafka.common.test.junit.Main';
  const jvm = spawn('java', [
    ...QUICK_JVM_FLAGS,
    '-cp',
    await classPath(),
    main,
    `^(?!.*(?:${NEEDS_PLUGIN})).*?(?:${only})`,
    `${threads}`,
    ...CLASSES,
  ]);
  const ended = Promise.all([once(jvm, 'close'), text(jvm.stderr)]);
  const clusters = new Map<number, TestCluster>();

  async function answer(call: Call): Promise<unknown> {
    if (call.method === 'explain') return on === 'ottla' ? explainMismatch(...call.args) : [];
    if (call.method === 'start') {
      const [size, settings, method] = call.args;
      const cluster = await LAUNCHERS[on](size, { ...PATIENT_DEFAULTS[method], ...settings });
      clusters.set(call.id, cluster);
      return { id: call.id, nodes: cluster.nodes };
    }
    const [id, nodeId] = call.args;
    const cluster = clusters.get(id)!;
    if (call.method === 'dispose') clusters.delete(id);
    await cluster[call.method](nodeId);
    return null;
  }

  const results: Result[] = [];
  for await (const line of createInterface(jvm.stdout)) {
    const message = JSON.parse(line) as Call | Result;
    if ('test' in message) {
      results.push(message);
      onResult?.(message);
      continue;
    }
    const reply = (fields: object): boolean =>
      jvm.stdin.write(`${JSON.stringify({ id: message.id, ...fields })}\n`);
    void answer(message).then(
      (result) => reply({ result }),
      (error: unknown) => reply({ error: messageOf(error) }),
    );
  }
  const [[exitCode], log] = await ended;
  await Promise.all([...clusters.values()].map((cluster) => cluster.dispose()));
  if (exitCode !== 0) throw new Error(`The JVM ended with code ${exitCode}:\n${log.slice(-4000)}`);
  return results;
}
