import { expect, onTestFinished, test, vi } from 'vitest';
import { Broker } from '../../src/broker/broker.ts';
import { deployAlone } from '../../src/broker/lone-deployment.ts';
import { LogDirFailures } from '../../src/broker/quorum/log-dir-failures.ts';
import { resolveConfig } from '../../src/config/resolve.ts';
import { systemError } from '../../src/host/errors.ts';
import { ManualClock } from '../../src/host/manual-clock.ts';
import { MemoryDisk } from '../../src/host/memory-disk.ts';
import { realRandom } from '../../src/host/random.ts';
import { ErrorCode } from '../../src/protocol/errors.ts';
import { rawClient } from '../support/broker.ts';
import { batchOf, elapse, keptLog } from '../support/fixtures.ts';

/** Starts a broker with one topic in each of two directories. Its own controller stands in for one that never reacts. */
async function start() {
  const clock = new ManualClock(1000);
  const [disk, errorCodes] = [new MemoryDisk(clock), {}];
  const open = disk.open.bind(disk);
  disk.open = (path, mode) => {
    const file = open(path, mode);
    const write = file.write.bind(file);
    const topic = /(\w+)-0.\d+\.log$/.exec(path)?.[1];
    file.write = (bytes, position) => {
      if (errorCodes[topic]) throw systemError(errorCodes[topic], 'write', path);
      write(bytes, position);
    };
    return file;
  };
  const config = resolveConfig({ port: 0, overrides: { 'log.dirs': '/a,/b', 'metadata.log.dir': '/m' } });
  let failures;
  const deploy = (context) => {
    failures = new LogDirFailures(context);
    context.teardown.push(() => failures.close());
    return deployAlone(context);
  };
  const broker = await Broker.start({
    config,
    host: { clock, disk, random: realRandom },
    logger: keptLog().logger,
    deploy,
  });
  onTestFinished(() => broker.close());
  const sendHeartbeat = vi.fn();
  failures.start(broker.node, sendHeartbeat);
  const client = await rawClient(broker.addresses[0]);
  for (const [name, directory] of [
    ['one', 0],
    ['two', 1],
  ]) {
    await (
      await broker.node.replicas.loadMover()
    )
      .alter({ topic: name, index: 0 }, config.logDirs[directory])
      .catch(() => {});
    await client.create(name);
  }
  async function produce(name, errorCode) {
    errorCodes[name] = errorCode;
    const result = await client.produce(name, batchOf(['a']));
    await elapse(clock, 0);
    return result.errorCode;
  }
  return { broker, clock, client, produce, sendHeartbeat };
}

test('an I/O error takes its directory offline for good, and a full disk does not', async () => {
  const { broker, client, produce, sendHeartbeat } = await start();
  const { KAFKA_STORAGE_ERROR } = ErrorCode;
  expect([await produce('one', 'ENOSPC'), await produce('one')]).toEqual([KAFKA_STORAGE_ERROR, 0]);
  expect(sendHeartbeat).not.toHaveBeenCalled();

  expect([await produce('one', 'EIO'), await produce('one')]).toEqual([
    KAFKA_STORAGE_ERROR,
    KAFKA_STORAGE_ERROR,
  ]);
  expect(sendHeartbeat).toHaveBeenCalledOnce();
  expect(broker.node.controller.offlineLogDirs).toEqual([broker.node.image.brokers.get(1).logDirs[0]]);
  expect([(await client.fetch('one')).errorCode, await produce('two')]).toEqual([KAFKA_STORAGE_ERROR, 0]);
  await broker.close();
  expect([await broker.stopped, broker.uncleanStop]).toEqual([undefined, undefined]);
});

test('the broker stops if the controller does not learn of the failure in time', async () => {
  const { broker, clock, produce } = await start();
  await produce('one', 'EROFS');
  clock.advance(30_000);
  expect((await broker.stopped).message).toContain('log.dir.failure.timeout.ms');
});

test('the broker stops when its last directory fails', async () => {
  const { broker, produce } = await start();
  await produce('one', 'EIO');
  void produce('two', 'EIO');
  expect((await broker.stopped).message).toMatch(/The disk has failed \(EIO/);
});
