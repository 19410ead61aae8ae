/** Runs Kafka's own load tools, which are the classes behind its perf-test and latency scripts. */
import assert from 'node:assert/strict';
import { type ChildProcess, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { within } from '../compat/harness/wait.ts';
import { classPathArgs } from '../compat/kafka/from-jars.ts';
import { BENCHMARK_JVM_FLAGS } from '../compat/kafka/node-files.ts';
import { Child } from './child.ts';
import type { Scope } from './scope.ts';
import { consumerSummary, type Latency, latencySummary, producerSummary } from './tool-output.ts';

const TIMEOUT_MS = 300_000;
/** The share of a producer's records that warm its JVM up, and are left out of its rate. */
const WARM_UP_SHARE = 0.2;

export interface Workload {
  readonly server: string;
  readonly topic: string;
  readonly records: number;
  readonly recordBytes: number;
}

type Flags = Record<string, string | number | readonly string[]>;

export function startTool(scope: Scope, name: string, flags: Flags): Promise<Child<ChildProcess>> {
  // The tools print numbers in the JVM's locale.
  const jvm = [...BENCHMARK_JVM_FLAGS, '-Duser.language=en', '-Duser.country=US', ...classPathArgs()];
  // If a flag is repeated, the tools keep only its last value, so all values follow one flag.
  const args = Object.entries(flags).flatMap(([flag, value]) => {
    const values = [value].flat().map(String);
    return values.length > 0 ? [`--${flag}`, ...values] : [];
  });
  return scope.own(() => new Child(spawn('java', [...jvm, `org.apache.kafka.tools.${name}`, ...args])));
}

async function runTool(scope: Scope, name: string, flags: Flags): Promise<string> {
  const tool = await startTool(scope, name, flags);
  const code = await within(TIMEOUT_MS, name, tool.closed);
  if (code !== 0) throw new Error(`${name} ended with code ${code}:\n${tool.output.slice(-4000)}`);
  return tool.output;
}

/**
 * Runs ProducerPerformance, and returns its records per second. `settings` are producer settings, each as `name=value`.
 */
export async function produceRate(
  scope: Scope,
  workload: Workload,
  settings: readonly string[],
): Promise<number> {
  const { server, topic, records, recordBytes } = workload;
  const output = await runTool(scope, 'ProducerPerformance', {
    'bootstrap-server': server,
    topic,
    'num-records': records,
    'warmup-records': Math.round(records * WARM_UP_SHARE),
    'record-size': recordBytes,
    throughput: -1,
    'command-property': settings,
  });
  const summary = producerSummary(output);
  // The tool exits with 0 even after a failed send, and only leaves that record out of its count.
  assert.equal(summary.records, records, `Not all ${records} records were sent:\n${output.slice(-4000)}`);
  return summary.recordsPerSecond;
}

/**
 * Returns the records per second at which a new group reads the whole topic. The time to join the group is not counted.
 */
export async function consumeRate(scope: Scope, workload: Workload): Promise<number> {
  const { server, topic, records, recordBytes } = workload;
  const flags = { 'bootstrap-server': server, topic, 'num-records': records, group: randomUUID() };
  const output = await runTool(scope, 'ConsumerPerformance', flags);
  const summary = consumerSummary(output);
  const message = `The topic has ${records} records of ${recordBytes} B, but the consumer printed:\n${output}`;
  assert.equal(summary.records, records, message);
  assert.ok(Math.abs(summary.valueBytes - records * recordBytes) < recordBytes, message);
  return summary.recordsPerSecond;
}

/**
 * Measures the time from `send` with acks=all to `poll`, one record at a time. The tool fails unless it reads what it
 * sent.
 */
export async function endToEndLatency(scope: Scope, workload: Workload): Promise<Latency> {
  const { server, topic, records, recordBytes } = workload;
  const flags = { 'bootstrap-server': server, topic, 'num-records': records, 'record-size': recordBytes };
  return latencySummary(await runTool(scope, 'EndToEndLatency', { ...flags, 'producer-acks': 'all' }));
}
