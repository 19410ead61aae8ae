import { expect, onTestFinished, test } from 'vitest';
import { runningBrokers, startService, createView } from '../../src/cluster/service.ts';
import { resolveConfig } from '../../src/config/resolve.ts';
import { realClock } from '../../src/host/clock.ts';
import { systemError } from '../../src/host/errors.ts';
import { silentLogger } from '../../src/host/logger.ts';
import { MemoryDisk } from '../../src/host/memory-disk.ts';
import { realRandom } from '../../src/host/random.ts';
import { DeleteTopics } from '../../src/protocol/messages/delete-topics.ts';
import { appendRecords } from '../../src/admin/local/produce.ts';
import { ROOT } from '../support/directories.ts';
import { namesIn, watchedDisk } from '../support/fixtures.ts';

/** Creates a disk that, once `isFilled` is set, fails every write while it holds a file of the topic `big`. */
function smallDisk() {
  const inner = new MemoryDisk(realClock);
  const holdsBig = (path = ROOT) =>
    namesIn(inner, path).some(
      (name) => name.startsWith('big-') || (name.startsWith('node-') && holdsBig(`${path}/${name}`)),
    );
  const state = { isFilled: false, holdsBig };
  const disk = watchedDisk(inner, (operation, path) => {
    if (operation === 'write' && state.isFilled && holdsBig()) throw systemError('ENOSPC', 'write', path);
  });
  return { inner, disk, state };
}

async function start(disk, brokers) {
  const service = await startService({
    config: resolveConfig({ port: 0, dataDir: ROOT, brokers, topics: [{ name: 'small', config: {} }] }),
    host: { clock: realClock, random: realRandom, disk },
    logger: silentLogger,
  });
  onTestFinished(() => service.close());
  return service;
}

async function withBigTopic(disk, brokers) {
  const service = await start(disk, brokers);
  for (const name of ['big', 'small'])
    await appendRecords(createView(service), name, [{ key: null, value: Buffer.from('v'), headers: [] }]);
  const deleteBig = () =>
    runningBrokers(service)[0].node.controller.forward(DeleteTopics, { topics: [{ name: 'big' }] });
  return { service, deleteBig };
}

const FORMS = [
  ['a broker', undefined],
  ['a cluster', 3],
];

test.each(FORMS)('%s on a full disk stops cleanly after the big topic is deleted', async (_, brokers) => {
  const { disk, state } = smallDisk();
  const { service, deleteBig } = await withBigTopic(disk, brokers);
  await deleteBig();
  state.isFilled = true;
  await service.close();
  expect([state.holdsBig(), service.uncleanStop]).toEqual([false, undefined]);
});

test.each(FORMS)('%s starts on a full disk where a kill has left a deleted topic', async (_, brokers) => {
  const { disk, state } = smallDisk();
  const { service, deleteBig } = await withBigTopic(disk, brokers);
  await deleteBig();
  await service.kill();
  state.isFilled = true;
  expect(state.holdsBig()).toBe(true);
  const view = createView(await start(disk, brokers));
  expect(view.leaderReplicas(view.image.topic('small'))[0].highWatermark).toBe(1);
});

test('a disk that is nearly full has its room back without the delay', async () => {
  const { inner, disk, state } = smallDisk();
  inner.space = () => ({ totalBytes: 2 ** 30, usableBytes: 4096 });
  await (await withBigTopic(disk)).deleteBig();
  expect(state.holdsBig()).toBe(false);
});

test.each(FORMS)('%s that cannot complete its files says that its stop was not clean', async (_, brokers) => {
  const { disk, state } = smallDisk();
  const { service } = await withBigTopic(disk, brokers);
  state.isFilled = true;
  await service.close();
  expect(service.uncleanStop).toMatchObject({
    code: 'OTTLA_UNCLEAN_STOP',
    message: expect.stringMatching(/ENOSPC|KAFKA_STORAGE_ERROR/),
  });
});
