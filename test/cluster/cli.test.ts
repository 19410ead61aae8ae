import { once } from 'node:events';
import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Progress } from '../../src/inspect/verify/progress.ts';
import { Report } from '../../src/inspect/verify/report.ts';
import { verify } from '../../src/inspect/verify/verify.ts';
import { nodeConfig } from '../../src/config/cluster.ts';
import { resolveConfig } from '../../src/config/resolve.ts';
import { realClock } from '../../src/host/clock.ts';
import { realDisk } from '../../src/host/real-disk.ts';
import { startCluster } from '../../src/index.ts';
import { DeleteTopics } from '../../src/protocol/messages/delete-topics.ts';
import { ottla, temporaryDirectory, withAdmin } from '../cli/support.ts';
import { valued } from '../testing/support.ts';
import { dialNode, metadataFrom } from './kit-support.ts';

function findingsIn(path) {
  const findings = [];
  const report = new Report(({ severity, text }) => findings.push(`${severity}: ${text}`));
  const { logs } = verify([path], {
    disk: realDisk,
    report,
    progress: new Progress({ write() {} }, realClock),
  });
  return { findings, logs };
}

test('--brokers serves seeds, topics and metrics, and leaves a directory that dump reads whole', async () => {
  const cwd = temporaryDirectory();
  const seed = {
    orders: { partitions: 3, records: [0, 1, 2].map((partition) => ({ partition, value: 'paid' })) },
  };
  writeFileSync(join(cwd, 'seed.json'), JSON.stringify({ topics: { ...seed, pair: { replicas: 2 } } }));
  const flags = '--brokers 3 --port 0 --metrics-port 0 --seed seed.json --topic plain'.split(' ');
  const run = ottla(flags, { cwd, env: { KAFKA_CREATE_TOPICS: 'capped:1:5,single:1:1' } });
  const { brokers, metricsPort, msg } = JSON.parse(await run.line('is ready'));
  expect(msg).toContain(`ready on ${brokers.join(',')} `);

  const counts = [];
  for (const name of ['orders', 'pair', 'plain', 'capped', 'single'])
    counts.push((await metadataFrom(brokers[2], name)).isr.length);
  expect(counts).toEqual([3, 2, 3, 3, 1]);
  const ends = await withAdmin(brokers[1], (admin) => admin.fetchTopicOffsets('orders'));
  expect(ends.map(({ high }) => high)).toEqual(['1', '1', '1']);
  const metrics = await (await fetch(`http://127.0.0.1:${metricsPort}/metrics`)).text();
  expect(metrics.match(/^ottla_log_end_offset\{topic="orders".* 1$/gm)).toHaveLength(3);
  expect(metrics).not.toContain('api="Fetch"');
  if (process.platform === 'win32') return; // Windows has no signals.

  run.child.kill('SIGTERM');
  expect(await run.ended).toMatchObject({ code: 0, stderr: '' });
  expect(run.output.stdout).not.toMatch(/"level":[45]0/);
  expect(findingsIn(join(cwd, 'ottla-data'))).toEqual({ findings: [], logs: 19 });
  const dump = await ottla(['dump', 'ottla-data'], { cwd }).ended;
  expect(dump).toMatchObject({ code: 0, stderr: '' });
  expect(dump.stdout).toContain('REGISTER_BROKER_RECORD');
});

test("a later node's taken port gets one line, and nothing is written", async () => {
  const rival = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void rival.close());
  await once(rival, 'listening');
  const run = ottla(['--brokers', '2', '--port', String(rival.address().port - 1)]);
  expect(await run.ended).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^.*Port \d+ is in use.*\n$/),
  });
  expect(readdirSync(run.cwd)).toEqual([]);
});

test('each listener of a later node is one port further', () => {
  const overrides = {
    listeners: 'A://:9092,B://:9095',
    'advertised.listeners': 'A://localhost:19092',
    'listener.security.protocol.map': 'A:PLAINTEXT,B:PLAINTEXT',
  };
  expect(nodeConfig(resolveConfig({ brokers: 3, overrides }), 3).listeners).toMatchObject([
    { port: 9094, advertisedPort: 19_094 },
    { port: 9097, advertisedPort: undefined },
  ]);
});

test("verify compares each node with the controller's metadata, and allows for one that was down", async () => {
  const dataDir = temporaryDirectory();
  await using cluster = await startCluster({
    dataDir,
    size: 2,
    topics: { old: 1, single: { partitions: 2, replicas: 1 } },
  });
  const lost = join(dataDir, `node-${cluster.leaderOf('single', 0)}`, 'single-0');
  await cluster.node(2).stop();
  await (await dialNode(cluster.brokers[0])).call(DeleteTopics, 5, { topicNames: ['old'] });
  await cluster.produce('new', valued('paid'));
  await cluster.close();

  const notes = [
    expect.stringMatching(/^note: the metadata no longer/),
    expect.stringMatching(/^note: new-0 is missing/),
  ];
  expect(findingsIn(join(dataDir, 'node-2'))).toEqual({ findings: notes, logs: 3 });
  rmSync(lost, { recursive: true });
  expect(findingsIn(dataDir).findings).toContainEqual(expect.stringMatching(/^fault: single-0 is missing/));
  rmSync(join(dataDir, 'node-2'), { recursive: true });
  expect(findingsIn(dataDir).findings).toContainEqual(expect.stringMatching(/^fault: node-2 is missing/));
});
