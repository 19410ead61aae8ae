import { once } from 'node:events';
import { readdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { formatMetrics } from '../../src/http/metrics/exposition.ts';
import { Produce } from '../../src/protocol/messages/produce.ts';
import { buildBatch } from '../../src/protocol/records/builder.ts';
import { produceRequest, rawClient } from '../support/broker.ts';
import { node, ottla, ROOT, temporaryDirectory } from '../cli/support.ts';
import { FindCoordinator } from '../../src/protocol/messages/find-coordinator.ts';
import { OffsetCommit } from '../../src/protocol/messages/offset-commit.ts';

test('/metrics counts what clients did, and /health says that they are served', async () => {
  const run = ottla(['--port', '0', '--memory', '--metrics-port', '0', '--topic', 'orders']);
  const ready = JSON.parse(await run.line('is ready'));
  const origin = `http://127.0.0.1:${ready.metricsPort}`;
  expect(ready.msg).toContain(`metrics at ${origin}/metrics`);

  const client = await rawClient(ready);
  const batch = buildBatch([{ key: null, value: Buffer.from('paid') }], { timestamp: Date.now() });
  for (let count = 0; count < 3; count++) await client.produce('orders', batch);
  const repliedBytes = client.socket.bytesRead;
  const groupId = 'a"b\\c\n} 1';
  await client.call(FindCoordinator, 3, { key: groupId });
  const topics = [{ name: 'orders', partitions: [{ partitionIndex: 0, committedOffset: 1n }] }];
  await client.call(OffsetCommit, 8, { groupId, topics });

  const scraped = await fetch(`${origin}/metrics?from=test`);
  expect(scraped.headers.get('content-type')).toContain('version=0.0.4');
  const lines = (await scraped.text()).split('\n');
  const sentBytes = 3 * client.frame(Produce, 9, produceRequest('orders', batch)).length;
  expect(lines).toEqual(
    expect.arrayContaining([
      'ottla_requests_total{api="Produce"} 3',
      `ottla_request_bytes_total{api="Produce"} ${sentBytes}`,
      `ottla_response_bytes_total{api="Produce"} ${repliedBytes}`,
      'ottla_request_duration_seconds_bucket{api="Produce",le="+Inf"} 3',
      'ottla_request_duration_seconds_count{api="Produce"} 3',
      `ottla_log_size_bytes{topic="orders",partition="0"} ${3 * batch.sizeBytes}`,
      'ottla_log_end_offset{topic="orders",partition="0"} 3',
      'ottla_high_watermark{topic="orders",partition="0"} 3',
      String.raw`ottla_group_lag{group="a\"b\\c\n} 1",topic="orders",partition="0"} 2`,
    ]),
  );

  const health = await fetch(`${origin}/health`);
  expect([health.status, await health.text()]).toEqual([200, 'ok\n']);
  expect((await fetch(`${origin}/other`)).status).toBe(404);
  expect((await fetch(`${origin}/health`, { method: 'POST' })).status).toBe(405);
});

test('a label has no control character, and different names keep different labels', () => {
  const samples = ['\x1b[2J\r\0\x9b\u202e', '\\u001b', '\x1b'].map((group) => ({
    labels: { group },
    value: 1,
  }));
  expect(
    formatMetrics([{ name: 'lag', type: 'gauge', help: '', samples }])
      .split('\n')
      .slice(2, -1),
  ).toEqual([
    'lag{group="\\\\u001b[2J\\\\u000d\\\\u0000\\\\u009b\\\\u202e"} 1',
    'lag{group="\\\\u005cu001b"} 1',
    'lag{group="\\\\u001b"} 1',
  ]);
});

test('a taken metrics port is one line, and nothing is written', async () => {
  const holder = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void holder.close());
  await once(holder, 'listening');
  const { ended, cwd } = ottla(['--port', '0', '--metrics-port', String(holder.address().port)]);
  expect(await ended).toEqual({
    code: 1,
    stdout: '',
    stderr: expect.stringMatching(/^ottla: The metrics port \d+ is in use .*--metrics-port.*\n$/),
  });
  expect(readdirSync(cwd)).toEqual([]);
});

test('a start with --no-http and no seed loads neither an HTTP server nor a YAML parser', async () => {
  const probe = path.join(temporaryDirectory(), 'probe.cjs');
  writeFileSync(
    probe,
    `process.stdin.on('data', () => console.log('loaded', JSON.stringify([...process.moduleLoadList, ...Object.keys(require.cache)])));`,
  );
  const run = node([
    '--require',
    probe,
    path.join(ROOT, 'dist/cli.cjs'),
    '--no-http',
    '--port',
    '0',
    '--memory',
  ]);
  await run.line('is ready');
  run.child.stdin.write('\n');
  const loaded = await run.line('loaded');
  expect(loaded).toContain('NativeModule net');
  expect(loaded).not.toMatch(/_http_server|packages.{1,2}yaml/);
});
