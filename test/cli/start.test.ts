import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import path from 'node:path';
import { beforeEach, describe, expect, test } from 'vitest';
import { node, ottla, partitionCounts, ROOT, temporaryDirectory, withAdmin } from './support.ts';
import { SIGNALS, windowsLacks } from '../support/platform.ts';

async function serve(args: string[], options?: Parameters<typeof ottla>[1]) {
  const run = ottla(args, options);
  return { ...run, ready: JSON.parse(await run.line('is ready')) };
}

test('with no command it serves from ./ottla-data, and says where in JSON', async () => {
  const { ready, cwd } = await serve(['--port', '0', '--topic', 'orders:3', '--topic', 'users']);
  expect(ready).toMatchObject({
    address: `127.0.0.1:${ready.port}`,
    host: '127.0.0.1',
    dataDir: path.join(cwd, 'ottla-data'),
    startMs: expect.any(Number),
    nodeId: 1,
  });
  expect(await partitionCounts(ready.address)).toEqual({ orders: 3, users: 1 });
  expect(existsSync(path.join(ready.dataDir, 'meta.properties'))).toBe(true);
});

test('--memory leaves nothing on disk', async () => {
  const { ready, cwd } = await serve(['start', '--port', '0', '--memory', '--topic', 'orders']);
  expect(await partitionCounts(ready.address)).toEqual({ orders: 1 });
  expect(ready.dataDir).toBeNull();
  expect(readdirSync(cwd)).toEqual([]);
});

test('--topic leaves an existing topic alone', async () => {
  const first = await serve(['--port', '0', '--topic', 'orders:3']);
  first.child.kill();
  await first.ended;
  const second = await serve(['--port', '0', '--topic', 'orders:5'], { cwd: first.cwd });
  expect(await partitionCounts(second.ready.address)).toEqual({ orders: 3 });
});

test('the pretty ready line shows at any level but silent', async () => {
  const run = ottla(['--port', '0', '--memory', '--log-format', 'pretty', '--log-level', 'error']);
  expect(await run.line('is ready')).toMatch(
    /^[\d:]{8} INFO {2}Ottla is ready on 127\.0\.0\.1:\d+ after \d+ ms, with data in memory; the console is at http:\/\/127\.0\.0\.1:\d+$/,
  );
});

test('a file from Windows, variables and overrides all reach the broker', async () => {
  const cwd = temporaryDirectory();
  const lines = [
    '\ufeffnum.partitions: 4',
    'node.id 5',
    'log.dirs=kafka-\\',
    '  logs',
    'listeners=PLAINTEXT://:0',
    'num.io.threads=8',
  ];
  writeFileSync(path.join(cwd, 'server.properties'), lines.join('\r\n'));
  const env = {
    KAFKA_CREATE_TOPICS: 'a,b:2:3',
    KAFKA_NODE_ID: '6',
    CLUSTER_ID: 'abcdefghijklmnopqrstuv',
    KAFKA_TOKEN: 'hunter2',
  };
  const { ready, output } = await serve(['server.properties', '--override', 'node.id=7'], { cwd, env });

  expect(ready.dataDir).toBe(path.join(cwd, 'kafka-logs'));
  expect(await partitionCounts(ready.address)).toEqual({ a: 4, b: 2 });
  expect(await withAdmin(ready.address, (admin) => admin.describeCluster())).toMatchObject({
    clusterId: 'abcdefghijklmnopqrstuv',
    brokers: [{ nodeId: 7, port: ready.port }],
  });
  expect(output.stdout.match(/num\.io\.threads/g)).toHaveLength(1);
  expect(output.stdout).not.toContain('hunter2');
});

test('the log names the variables that count and those that do not, without their values', async () => {
  const app = { KAFKA_COMPRESSION_TYPE: 'snappy', KAFKA_SSL_KEY_PASSWORD: 'hunter2' };
  const [alone, beside] = await Promise.all(
    [app, { ...app, KAFKA_NODE_ID: '2' }].map((env) => serve(['--port', '0', '--memory'], { env })),
  );
  expect(alone.output.stdout).toMatch(
    /Ignoring KAFKA_COMPRESSION_TYPE, KAFKA_SSL_KEY_PASSWORD, .*KAFKA_CFG_/,
  );
  expect(beside.output.stdout).toContain(
    'Applying these variables: KAFKA_COMPRESSION_TYPE, KAFKA_NODE_ID, KAFKA_SSL_KEY_PASSWORD.',
  );
  expect(alone.output.stdout + beside.output.stdout).not.toMatch(/hunter2|snappy/);
});

test('each listener advertises its own address', async () => {
  const env = {
    KAFKA_LISTENERS: 'INSIDE://:0,OUTSIDE://:0',
    KAFKA_ADVERTISED_LISTENERS: 'INSIDE://localhost:0',
    KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: 'INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT',
  };
  const { ready } = await serve(['--memory'], { env });
  const [inside, outside] = ready.listeners;
  const told = async (port: number) =>
    (await withAdmin(`127.0.0.1:${port}`, (admin) => admin.describeCluster())).brokers;
  expect(await told(outside.port)).toMatchObject([{ host: '127.0.0.1', port: outside.port }]);
  expect(await told(inside.port)).toMatchObject([{ host: 'localhost', port: ready.port }]);
});

test('a taken port and a locked directory each get one line', async () => {
  const { ready } = await serve(['--port', '0']);
  for (const [args, cause] of [
    [['--port', String(ready.port)], String(ready.port)],
    [['--port', '0', '--data-dir', ready.dataDir], ready.dataDir],
  ]) {
    const { code, stderr } = await ottla(args).ended;
    expect(stderr).toMatch(/^ottla: .+\n$/);
    expect(stderr).toContain(cause);
    expect(code).toBe(1);
  }
});

describe('signals', () => {
  beforeEach(() => windowsLacks(SIGNALS));
  const stoppedCleanly = (cwd: string) => existsSync(path.join(cwd, 'ottla-data/.kafka_cleanshutdown'));

  test.each(['SIGINT', 'SIGTERM'] as const)('%s stops it cleanly, also when repeated', async (signal) => {
    const run = await serve(['--port', '0', '--topic', 'orders']);
    run.child.kill(signal);
    await run.line('Stopping');
    run.child.kill(signal);
    expect(await run.ended).toMatchObject({ code: 0, stderr: '' });
    expect(stoppedCleanly(run.cwd)).toBe(true);
  });

  test('a signal during the start stops it cleanly', async () => {
    const cwd = temporaryDirectory();
    // The file is a pipe, so the start cannot get past reading it until the signal has been sent.
    const pipe = path.join(cwd, 'server.properties');
    execFileSync('mkfifo', [pipe]);
    const run = ottla(['--port', '0', pipe], { cwd });
    const writer = await open(pipe, 'w');
    run.child.kill('SIGTERM');
    await writer.close();
    expect(await run.ended).toMatchObject({ code: 0, stderr: '' });
    expect(stoppedCleanly(cwd)).toBe(true);
  });

  test('it stops cleanly when the shell that npm ran it in is killed', async () => {
    const shell = "require('node:child_process').fork(process.argv[1], ['--port', '0'], { execArgv: [] })";
    const run = node(['-e', shell, path.join(ROOT, 'dist/cli.cjs')], {
      env: { npm_lifecycle_script: 'ottla' },
    });
    await run.line('is ready');
    run.child.kill('SIGTERM');
    // The broker shares the shell's output, so this waits for both.
    expect((await run.ended).stdout).toContain('npm ended');
    expect(stoppedCleanly(run.cwd)).toBe(true);
  });

  test('a closed standard output does not crash it', async () => {
    const run = await serve(['--port', '0', '--log-level', 'debug']);
    await once(run.child.stdout.destroy(), 'close');
    await withAdmin(run.ready.address, (admin) => admin.createTopics({ topics: [{ topic: 'orders' }] }));
    run.child.kill('SIGTERM');
    expect(await run.ended).toMatchObject({ code: 0, stderr: '' });
    expect(stoppedCleanly(run.cwd)).toBe(true);
  });
});
