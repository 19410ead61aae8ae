/** Runs the packed package in Bun and in Deno, which come from their makers' npm packages. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { connect } from 'node:tls';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { packTarball } from '../install/project.ts';
import { EVERY_CODEC, roundTrip } from '../install/round-trip.ts';
import { pemOf, SSL } from '../security/certificates.ts';
import { copySources, scratchDirectory } from '../usage/project.ts';
import { succeed, USER_ENV } from '../usage/shell.ts';

const project = scratchDirectory();
const NODE = [process.execPath];
const CLI = ['node_modules/ottla/dist/cli.cjs'];
const START = [...CLI, '--port', '0'];
/** Neither runtime may ask its maker for updates or send it crash reports. */
const ENV = { ...USER_ENV, DENO_NO_UPDATE_CHECK: '1', DO_NOT_TRACK: '1', DENO_DIR: join(project, '.deno') };
/** An ApiVersions v0 request. */
const API_VERSIONS = Buffer.from('0000000a0012000000000001ffff', 'hex');

beforeAll(async () => {
  const tarball = await packTarball(project);
  copySources('compat/runtimes', project);
  await succeed(`npm install "${tarball}"`, project);
});

const newDirectory = () => mkdtempSync(join(project, 'data-'));

function run([command, ...args]: string[]) {
  const child = spawn(command, args, { cwd: project, env: ENV });
  const ended = Promise.all([once(child, 'close'), text(child.stderr)]).then(([[code], stderr]) => ({
    code,
    stderr,
  }));
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await ended;
  });
  return { child, ended };
}

/** Runs a program until it prints a line of JSON with an address. */
async function serve(command: string[]) {
  const { child, ended } = run(command);
  for await (const line of createInterface(child.stdout)) {
    const ready = JSON.parse(line);
    if (!ready.address) continue;
    child.stdout.resume();
    return { child, ended, ...ready };
  }
  throw new Error(`It ended before it named an address: ${JSON.stringify(await ended)}`);
}

/** Whether the broker answers a request from a client with this certificate. */
function answers(port: number, name?: string): Promise<boolean> {
  const identity = name && { key: pemOf(name), cert: pemOf(name) };
  const socket = connect({ host: '127.0.0.1', port, ca: pemOf('ca'), ...identity });
  socket.write(API_VERSIONS);
  return new Promise<boolean>((resolve) => {
    socket.on('data', () => resolve(true));
    socket.on('error', () => {}).on('close', () => resolve(false));
  }).finally(() => socket.destroy());
}

const MODES = [
  { mode: 'in memory', isOnDisk: false, tls: false },
  { mode: 'on disk', isOnDisk: true, tls: false },
  { mode: 'with TLS', isOnDisk: true, tls: true },
];

describe.each([
  { name: 'Bun', runtime: [join(project, 'node_modules/.bin/bun')] },
  { name: 'Deno', runtime: [join(project, 'node_modules/.bin/deno'), 'run', '--allow-all'] },
])('$name', ({ runtime }) => {
  test.each([...MODES, { mode: 'as a cluster', size: 3 }])(
    'the library serves kafkajs $mode, and lets the program end',
    async ({ isOnDisk, tls, size }) => {
      const options = { dataDir: isOnDisk ? newDirectory() : undefined, tls, size };
      const { address, ca, child, ended } = await serve([...runtime, 'app.js', JSON.stringify(options)]);
      expect(await roundTrip(address, tls ? { ca } : undefined)).toEqual(EVERY_CODEC);
      child.stdin.end();
      expect(await ended).toMatchObject({ code: 0 });
    },
  );

  test.each(MODES)('the command line serves kafkajs $mode, and stops cleanly', async ({ isOnDisk, tls }) => {
    const dataDir = newDirectory();
    const flags = isOnDisk ? ['--data-dir', dataDir] : ['--memory'];
    if (tls) flags.push('--tls', '--ca-out', `${dataDir}.pem`);
    const broker = await serve([...runtime, ...START, '--metrics-port', '0', ...flags]);
    const ssl = tls ? { ca: readFileSync(broker.caFile) } : undefined;
    expect(await roundTrip(broker.address, ssl)).toEqual(EVERY_CODEC);
    const metrics = await fetch(`http://127.0.0.1:${broker.metricsPort}/metrics`);
    expect(await metrics.text()).toContain('ottla_log_end_offset{topic="orders",partition="0"} 5');
    broker.child.kill('SIGTERM');
    expect(await broker.ended).toEqual({ code: 0, stderr: '' });
    expect(existsSync(join(dataDir, '.kafka_cleanshutdown'))).toBe(isOnDisk);
  });

  test('its lock and the lock of a broker in Node exclude each other, and end with a kill', async () => {
    const start = [...START, '--data-dir', newDirectory()];
    const refused = { code: 1, stderr: expect.stringContaining('Another broker is using') };
    for (const [holder, ...others] of [
      [runtime, runtime, NODE],
      [NODE, runtime],
    ]) {
      const { child, ended } = await serve([...holder, ...start]);
      for (const other of others) expect(await run([...other, ...start]).ended).toEqual(refused);
      child.kill('SIGKILL');
      await ended;
    }
  });

  test('only a trusted client certificate gets in where one is required', async () => {
    const settings = Object.entries({ ...SSL, 'ssl.client.auth': 'required' });
    const overrides = settings.flatMap((setting) => ['--override', setting.join('=')]);
    const { port } = await serve([...runtime, ...CLI, '--memory', ...overrides]);
    const names = ['stranger', 'expired', undefined, 'alice'];
    const results = [];
    for (const name of names) results.push(await answers(port, name));
    expect(results).toEqual([false, false, false, true]);
  });

  test('the client commands produce and consume', async () => {
    const { address } = await serve([...runtime, ...START, '--memory', '--topic', 'orders:1']);
    const producer = run([...runtime, ...CLI, 'produce', 'orders', '-b', address]);
    producer.child.stdin.end('paid\n');
    expect(await producer.ended).toMatchObject({ code: 0 });
    const consumer = run([...runtime, ...CLI, 'consume', 'orders', '-b', address]);
    expect(await text(consumer.child.stdout)).toBe('paid\n');
  });
});
