/** The Java client and librdkafka push their metrics (KIP-714), and /metrics shows them. */
import { spawn } from 'node:child_process';
import { expect, onTestFinished } from 'vitest';
import { freePorts, LOOPBACK } from '../harness/broker.ts';
import { fullTest } from '../harness/full.ts';
import { until } from '../harness/wait.ts';
import { launchOttla } from '../ottla/launch.ts';
import { startJvm } from '../tools/jvm.ts';
import { pythonProgram } from './install.ts';

const PYTHON_PRODUCER = `
import sys
from confluent_kafka import Producer
producer = Producer({"bootstrap.servers": sys.argv[1], "client.id": "python-app"})
while True:
    producer.produce("orders", b"x")
    producer.flush()
    producer.poll(0.2)
`;

async function telemetryBroker(): Promise<{
  server: string;
  awaitMetric: (pattern: RegExp) => Promise<string>;
}> {
  const [port] = await freePorts(1);
  const broker = await launchOttla({
    settings: { 'client.telemetry.enable': 'true' },
    flags: ['--metrics-port', `${port}`, '--topic', 'orders'],
  });
  onTestFinished(() => broker.dispose());
  const scrape = async (): Promise<string> => (await fetch(`http://${LOOPBACK}:${port}/metrics`)).text();
  return {
    server: `${LOOPBACK}:${broker.address.port}`,
    awaitMetric: (pattern) => until(`a metric like ${pattern}`, scrape, (text) => pattern.test(text), 60_000),
  };
}

fullTest('librdkafka pushes all its metrics without a subscription', async () => {
  const { command, env } = await pythonProgram('confluent-kafka');
  const { server, awaitMetric } = await telemetryBroker();
  const producer = spawn(command, ['-c', PYTHON_PRODUCER, server], {
    env: { ...process.env, ...env },
    stdio: 'inherit',
  });
  onTestFinished(() => void producer.kill('SIGKILL'));
  expect(
    await awaitMetric(
      /^ottla_client_producer_node_request_latency_avg\{.*client_id="python-app".*node_id="1"\} [\d.]*[1-9]/m,
    ),
  ).toContain('ottla_client_producer_record_queue_time_max{');
});

fullTest('the Java consumer pushes what kafka-client-metrics has subscribed to', async () => {
  const { server, awaitMetric } = await telemetryBroker();
  const jvm = startJvm();
  onTestFinished(() => jvm.close());
  const run = (tool: Parameters<typeof jvm.run>[0], args: string, input = ''): ReturnType<typeof jvm.run> =>
    jvm.run(tool, ['--bootstrap-server', server, ...args.split(' ')], input);
  const metrics = 'org.apache.kafka.consumer.fetch.manager.';
  const subscribed = await run(
    'client-metrics',
    `--alter --name java --match client_software_name=apache-kafka-java --metrics ${metrics} --interval 200`,
  );
  expect(subscribed.exitCode, subscribed.stderr).toBe(0);
  await run('console-producer', '--topic orders', 'a\nb\nc\n');
  await run('console-consumer', '--topic orders --group billing --from-beginning --timeout-ms 4000');
  const text = await awaitMetric(
    /^ottla_client_consumer_fetch_manager_records_consumed_total\{.*group_id="billing".* 3$/m,
  );
  expect(text).not.toMatch(/^ottla_client_(?!consumer_fetch_manager_)/m);
});
