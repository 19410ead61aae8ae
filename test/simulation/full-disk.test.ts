import { join } from 'node:path';
import { expect, test } from 'vitest';
import { resolveConfig } from '../../src/config/resolve.ts';
import { systemError } from '../../src/host/errors.ts';
import { errorNameOf } from '../../src/protocol/errors.ts';
import { CreateTopics } from '../../src/protocol/messages/create-topics.ts';
import { DeleteRecords } from '../../src/protocol/messages/delete-records.ts';
import { Produce } from '../../src/protocol/messages/produce.ts';
import { produceRequest } from '../support/broker.ts';
import { batchOf } from '../support/fixtures.ts';
import { Dice } from '../../compat/harness/dice.ts';
import { Directory } from './inodes.ts';
import { BrokerProcess } from './broker-process.ts';

async function started() {
  const overrides = { 'log.retention.check.interval.ms': 500, 'log.segment.delete.delay.ms': 0 };
  const config = resolveConfig({ dataDir: '/data', overrides });
  const broker = new BrokerProcess({ root: new Directory(), config, dice: new Dice(1) }, 1000);
  await broker.start();
  const call = (api, version, request) => broker.until(broker.call(api, version, request));
  return {
    broker,
    call,
    create: (configs = []) =>
      call(CreateTopics, 7, { topics: [{ name: 't', numPartitions: 1, replicationFactor: 1, configs }] }),
    produce: async (timestamp = 1000) => {
      const { responses } = await call(Produce, 9, produceRequest('t', batchOf(['a'], { timestamp })));
      return errorNameOf(responses[0].partitionResponses[0].errorCode);
    },
    logs: () => broker.disk.list(join(config.logDirs[0], 't-0')).filter(({ name }) => name.includes('.log')),
  };
}

test('a partition whose directory could not be made takes writes once there is room', async () => {
  const { broker, create, produce } = await started();
  broker.disk.makeDirectory = () => {
    throw systemError('ENOSPC', 'mkdir', 't-0');
  };
  await create();
  expect(await produce()).toBe('KAFKA_STORAGE_ERROR');
  delete broker.disk.makeDirectory;
  await broker.pass(1000);
  expect(await produce()).toBe('NONE');
});

test('DeleteRecords fails if its checkpoint cannot be written, and succeeds when asked again', async () => {
  const { broker, call, create, produce } = await started();
  await create();
  await produce();
  const request = { topics: [{ name: 't', partitions: [{ offset: 1 }] }] };
  const deleteRecords = async () =>
    errorNameOf((await call(DeleteRecords, 2, request)).topics[0].partitions[0].errorCode);
  Object.assign(broker.disk, { isFull: true, failsWith: 'ENOSPC' });
  expect([await deleteRecords(), await deleteRecords()]).toEqual([
    'KAFKA_STORAGE_ERROR',
    'KAFKA_STORAGE_ERROR',
  ]);
  broker.disk.isFull = false;
  expect(await deleteRecords()).toBe('NONE');
});

test.each([
  ['some segments are', 60_000],
  ['the active segment is too', 1020],
])('retention frees space on a full disk, if %s past it', async (_, lastTimestamp) => {
  const { broker, create, produce, logs } = await started();
  await create([
    { name: 'segment.ms', value: '1' },
    { name: 'retention.ms', value: '100' },
  ]);
  for (const timestamp of [1000, 1010, lastTimestamp]) await produce(timestamp);
  expect(logs()).toHaveLength(3);
  Object.assign(broker.disk, { isFull: true, failsWith: 'ENOSPC' });
  for (let round = 0; round < 3; round++) await broker.pass(500);
  expect(logs()).toHaveLength(1);
});
