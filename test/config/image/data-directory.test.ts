import { existsSync, mkdirSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import path from 'node:path';
import { expect, test } from 'vitest';
import { ottla, partitionCounts } from '../../cli/support.ts';
import { inImage, layOut, metaProperties } from './container.ts';

test.each([
  ['/bitnami', '/bitnami/kafka/data'],
  ['/bitnami/kafka', '/bitnami/kafka/data'],
  ['/bitnami/kafka/data', '/bitnami/kafka/data'],
  ['/kafka', `/kafka/kafka-logs-${hostname()}`],
  ['/kafka/data', '/kafka/data/1'],
  ['/tmp/kraft-combined-logs', '/tmp/kraft-combined-logs'],
  ['/tmp/kafka-logs', '/tmp/kafka-logs'],
  ['/var/lib/kafka', '/var/lib/kafka/kafka-logs'],
  ['/var/lib/kafka/data', '/var/lib/kafka/data'],
  ['/tmp', '/tmp/kraft-combined-logs'],
  ['/bitnami/kafka/config', '/var/lib/kafka/data'],
  ['/bitnami:ro', '/var/lib/kafka/data'],
])('with a volume at %s, the data is in %s', (volume, directory) => {
  expect(inImage({ volumes: [volume] })).toMatchObject({ logDirs: [directory], warnings: '' });
});

test("a directory that is named after a former container's host opens", () => {
  const files = { '/kafka/kafka-logs-4f2a/meta.properties': metaProperties(1001) };
  expect(inImage({ volumes: ['/kafka'], files }).logDirs).toEqual(['/kafka/kafka-logs-4f2a']);
});

test('brokers that share a volume each get the directory of their own id', () => {
  const files = { '/kafka/data/1/meta.properties': metaProperties(1) };
  const directoryOf = (NODE_ID: string) =>
    inImage({ volumes: ['/kafka/data'], files, environment: { NODE_ID } }).logDirs;
  expect([directoryOf('1'), directoryOf('2')]).toEqual([['/kafka/data/1'], ['/kafka/data/2']]);
});

test('a volume with data wins over an empty one, and other data is named', () => {
  const files = {
    '/kafka/data/1/meta.properties': metaProperties(),
    '/var/lib/kafka/data/meta.properties': metaProperties(),
  };
  const { logDirs, warnings } = inImage({ volumes: ['/bitnami', '/kafka/data'], files });
  expect(logDirs).toEqual(['/kafka/data/1']);
  expect(warnings).toMatch(/and not that in .*lib.kafka.data;/);
});

test('log.dirs holds if it is on a volume, and otherwise gives way to one', () => {
  const environment = { KAFKA_LOG_DIRS: '{root}/data/logs' };
  expect(inImage({ environment, volumes: ['/data', '/bitnami'] })).toMatchObject({
    logDirs: ['/data/logs'],
    warnings: '',
  });
  expect(inImage({ environment, volumes: ['/var/lib/kafka/data'] })).toMatchObject({
    logDirs: ['/var/lib/kafka/data'],
    warnings: expect.stringContaining('KAFKA_LOG_DIRS is on none of your volumes'),
  });
  expect(inImage({ environment })).toMatchObject({
    logDirs: ['/data/logs'],
    warnings: expect.stringContaining('will be lost with the container'),
  });
});

test("a volume at /tmp is the last choice, and a tmpfs or the host's own /tmp is none", () => {
  expect(inImage({ volumes: ['/tmp', '/var/lib/kafka/data'] }).logDirs).toEqual(['/var/lib/kafka/data']);
  for (const mount of ['/ /tmp rw - tmpfs tmpfs rw', '/tmp /tmp rw - ext4 /dev/sda1 rw']) {
    const files = { '/proc/self/mountinfo': `90 80 8:1 ${mount}\n` };
    expect(inImage({ files }).logDirs).toEqual(['/var/lib/kafka/data']);
  }
});

test('a new log.dirs does not leave stored data behind in silence', () => {
  const container = {
    environment: { KAFKA_LOG_DIRS: '{root}/data/logs' },
    files: { '/var/lib/kafka/data/meta.properties': metaProperties() },
  };
  expect(inImage(container).logDirs).toEqual(['/var/lib/kafka/data']);
  expect(inImage({ ...container, volumes: ['/data'] })).toMatchObject({
    logDirs: ['/data/logs'],
    warnings: expect.stringMatching(/and not that in .*lib.kafka.data;/),
  });
});

test("the stored cluster id wins over Bitnami's variable", () => {
  const container = { environment: { KAFKA_KRAFT_CLUSTER_ID: 'given' }, volumes: ['/bitnami'] };
  expect(inImage(container).config.clusterId).toBe('given');
  const files = { '/bitnami/kafka/data/meta.properties': metaProperties() };
  expect(inImage({ ...container, files }).config.clusterId).toBeUndefined();
});

test("data in the image's anonymous volume moves to a volume that is mounted later", async () => {
  const { root, environment: env } = layOut({ volumes: ['/bitnami'] });
  const anonymous = path.join(root, 'var/lib/kafka/data');
  const topicsAfter = async (...flags: string[]) => {
    const run = ottla(['--port', '0', ...flags], { env });
    const topics = await partitionCounts(JSON.parse(await run.line('is ready')).address);
    run.child.kill();
    await run.ended;
    return topics;
  };
  await topicsAfter('--data-dir', anonymous, '--topic', 'orders:2');
  expect(await topicsAfter()).toEqual({ orders: 2 });
  rmSync(anonymous, { recursive: true });
  expect(await topicsAfter()).toEqual({ orders: 2 });
  expect(existsSync(path.join(root, 'bitnami/kafka/data/orders-1'))).toBe(true);
});

test('a directory that a link in the volume points at keeps its owner', async ({ skip }) => {
  skip(process.getuid?.() !== 0, 'Only root can change an owner.');
  const { root, environment: env } = layOut({ volumes: ['/bitnami'], files: { '/bitnami/kafka/note': '' } });
  const outside = path.join(root, 'sbin');
  mkdirSync(outside, { mode: 0o755 });
  symlinkSync(outside, path.join(root, 'bitnami/kafka/data'));
  await ottla(['--port', '0'], { env }).line('is ready');
  expect(statSync(outside).uid).toBe(0);
});
