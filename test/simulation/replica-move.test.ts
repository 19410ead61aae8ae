import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Dice } from '../../compat/harness/dice.ts';
import { resolveConfig } from '../../src/config/resolve.ts';
import { loadEverything } from '../../src/host/lazy.ts';
import { AlterReplicaLogDirs } from '../../src/protocol/messages/alter-replica-log-dirs.ts';
import { CreateTopics } from '../../src/protocol/messages/create-topics.ts';
import { DeleteRecords } from '../../src/protocol/messages/delete-records.ts';
import { Fetch } from '../../src/protocol/messages/fetch.ts';
import { Produce } from '../../src/protocol/messages/produce.ts';
import { batchesIn } from '../../src/protocol/records/batch.ts';
import { produceRequest } from '../support/broker.ts';
import { batchOf } from '../support/fixtures.ts';
import { BrokerProcess, DIED } from './broker-process.ts';
import { Directory } from './inodes.ts';

/** `MOVE_STRIDE=1` tries every operation of a move, and `MOVE_SEED` gives other orders and other power cuts. */
const STRIDE = Number(process.env.MOVE_STRIDE ?? 11);
const SEED = Number(process.env.MOVE_SEED ?? 0);

const config = resolveConfig({ overrides: { 'log.dirs': '/a,/b', 'replica.fetch.max.bytes': 1024 } });
const CONFIGS = [
  { name: 'internal.segment.bytes', value: '1500' },
  { name: 'flush.messages', value: '1' },
];
const valueAt = (offset) => String(offset).padEnd(300, '.');
const callOn = (broker, api, version, request) => broker.until(broker.call(api, version, request));
const foldersOn = ({ disk }) =>
  config.logDirs.map((path) =>
    disk.list(path).flatMap(({ name }) => (/^t-0(?!.*delete)/.test(name) ? name : [])),
  );

async function valuesOn(broker, fetchOffset) {
  const topics = [{ topic: 't', partitions: [{ fetchOffset, partitionMaxBytes: 2 ** 20 }] }];
  const [{ records, errorCode, logStartOffset }] = (await callOn(broker, Fetch, 12, { topics })).responses[0]
    .partitions;
  expect([errorCode, logStartOffset]).toEqual([0, 1n]);
  const values = [...batchesIn(records)].flatMap((batch) =>
    [...batch.records()].map(({ value }) => String(value)),
  );
  return values.length > 0 ? [...values, ...(await valuesOn(broker, fetchOffset + values.length))] : [];
}

/** Moves a partition under writes, with a fault at the given operation. Returns false if the move ended before that. */
async function moveWithFault(fault, step) {
  const machine = { root: new Directory(), config, dice: new Dice(1000 * SEED + step) };
  let broker = new BrokerProcess(machine, 1000);
  await broker.start();
  await callOn(broker, CreateTopics, 7, {
    topics: [{ name: 't', numPartitions: 1, replicationFactor: 1, configs: CONFIGS }],
  });
  let acknowledged = 0;
  const produce = async () => {
    const reply = await callOn(broker, Produce, 9, produceRequest('t', batchOf([valueAt(acknowledged)])));
    const isStored = reply?.responses[0].partitionResponses[0].errorCode === 0;
    if (isStored) acknowledged++;
    return isStored;
  };
  while (acknowledged < 6) await produce();
  await callOn(broker, DeleteRecords, 2, { topics: [{ name: 't', partitions: [{ offset: 1 }] }] });
  const from = foldersOn(broker).findIndex((names) => names.length > 0);
  const dirs = [{ path: config.logDirs[1 - from], topics: [{ name: 't', partitions: [0] }] }];

  broker.disk[fault === 'a disk error' ? 'failsIn' : 'diesIn'] = step;
  try {
    await callOn(broker, AlterReplicaLogDirs, 2, { dirs });
    for (let round = 0; round < 8; round++) {
      await broker.pass(0, 5);
      if (!(await produce())) break;
    }
    await broker.pass(100);
    await broker.pass(100);
    if (fault !== 'a disk error' || broker.disk.failureCount === 0) return false;
  } catch (error) {
    if (error !== DIED) throw error;
  }
  broker.disk.isDead = true;
  if (fault !== 'a kill') machine.root.cutPower(machine.dice);

  broker = new BrokerProcess(machine, 2000);
  await broker.start();
  const expected = Array.from({ length: acknowledged - 1 }, (_, index) => valueAt(index + 1));
  expect((await valuesOn(broker, 1)).slice(0, expected.length), `step ${step}`).toEqual(expected);
  // A move that has left its directory carries on by itself.
  for (let round = 0; round < 3; round++) await broker.pass(100);
  const folders = foldersOn(broker);
  expect(folders.flat(), `step ${step}`).toEqual(['t-0']);
  const home = join(config.logDirs[folders.findIndex((names) => names.length > 0)], 't-0');
  expect(broker.disk.list(home).filter(({ name }) => /moved|cleaned/.test(name))).toEqual([]);
  expect((await valuesOn(broker, 1)).slice(0, expected.length)).toEqual(expected);
  return true;
}

test.for(['a kill', 'a power cut', 'a disk error'])(
  'a move that meets %s at any step loses no flushed record, and brings back no deleted one',
  { timeout: 600_000 / STRIDE },
  async (fault) => {
    await loadEverything();
    const stride = fault === 'a disk error' ? 3 * STRIDE - 2 : STRIDE;
    let step = 1;
    for (let misses = 0; misses < 2; step += stride)
      misses = (await moveWithFault(fault, step)) ? 0 : misses + 1;
    expect(step).toBeGreaterThan(100);
  },
);
