import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { ManualClock } from '../../src/host/manual-clock.ts';
import { realDisk } from '../../src/host/real-disk.ts';
import { startBroker, startCluster } from '../../src/index.ts';
import { ErrorCode } from '../../src/protocol/errors.ts';
import { ottla, temporaryDirectory } from '../cli/support.ts';
import { brokerOn } from '../support/broker.ts';
import { batchOf, filesIn, tempDir } from '../support/fixtures.ts';
import { SIGNALS, windowsLacks } from '../support/platform.ts';

const LOST = { code: 'OTTLA_DIRECTORY_LOST' };

/** Removes paths, and then sleeps past the millisecond for which the broker caches a check of its lock. */
async function remove(...paths) {
  for (const path of paths) rmSync(path, { recursive: true });
  await setTimeout(5);
}

async function running() {
  const clock = new ManualClock(Date.now());
  const started = await brokerOn({ disk: realDisk, clock, dataDir: tempDir(), topics: { t: {} } });
  await started.client.produce('t', batchOf(['a']));
  return { ...started, clock };
}

describe('where a directory in use can be removed', () => {
  beforeEach(() =>
    windowsLacks('a way to remove a directory with open files that works in every Node version'),
  );

  test('no write is acknowledged once the directory is gone, and the broker stops', async () => {
    const { broker, client, root } = await running();
    await remove(root);
    expect((await client.produce('t', batchOf(['b']))).errorCode).toBe(ErrorCode.KAFKA_STORAGE_ERROR);
    expect(await broker.stopped).toMatchObject(LOST);
    expect(existsSync(root)).toBe(false);
  });

  test.each([
    ['the directory', (root) => [root]],
    [
      'all but its hidden files',
      (root) => readdirSync(root).flatMap((name) => (name[0] === '.' ? [] : join(root, name))),
    ],
    ['a partition that is being written', (root) => [join(root, 't-0')]],
  ])('a broker stops within a second of losing %s', async (_, pathsIn) => {
    const { broker, clock, root } = await running();
    await remove(...pathsIn(root));
    clock.advance(1000);
    expect(await broker.stopped).toMatchObject(LOST);
  });

  test("a broker that has lost its directory touches nothing of its successor's", async () => {
    const { broker, root } = await running();
    await remove(root);
    const successor = await startBroker({ dataDir: root, topics: { t: 1 } });
    onTestFinished(() => successor.close());
    const before = filesIn(realDisk, root);

    await broker.close();

    expect(broker.uncleanStop).toMatchObject(LOST);
    expect(filesIn(realDisk, root)).toEqual(before);
    await expect(startBroker({ dataDir: root })).rejects.toMatchObject({ code: 'OTTLA_DIRECTORY_LOCKED' });
  });

  test.each([startBroker, startCluster])('close() rejects if the directory went first', async (start) => {
    const dataDir = join(tempDir(), 'data');
    const broker = await start({ dataDir, topics: { t: 1 } });
    await remove(dataDir);
    await expect(broker.close()).rejects.toMatchObject(LOST);
    expect(existsSync(dataDir)).toBe(false);
  });

  test('the command line says so in one line, and exits with 1', async () => {
    const dataDir = join(temporaryDirectory(), 'data');
    const run = ottla(['--port', '0', '--data-dir', dataDir]);
    await run.line('is ready');
    await remove(dataDir);
    expect(await run.ended).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/^ottla: .*data or its \.lock file was removed or replaced .*\n$/),
    });
  });
});

test('SIGHUP is a clean stop', async () => {
  windowsLacks(SIGNALS);
  const run = ottla(['--port', '0']);
  await run.line('is ready');
  run.child.kill('SIGHUP');
  expect((await run.ended).code).toBe(0);
  expect(readdirSync(join(run.cwd, 'ottla-data'))).toContain('.kafka_cleanshutdown');
});
