/** Whether Ottla's start grows with its data: a full directory against an empty one, both cleanly stopped. */
import assert from 'node:assert/strict';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import type { BrokerProcess } from '../../compat/harness/broker-process.ts';
import { within } from '../../compat/harness/wait.ts';
import { ConnectionClosedError, withWire } from '../../compat/harness/wire.ts';
import { Metadata, type MetadataResponse } from '../../src/protocol/messages/metadata.ts';
import { OTTLA, type Running, start } from '../brokers.ts';
import { GIB } from '../machine.ts';
import { interleave } from '../rounds.ts';
import type { Run, Section } from '../section.ts';
import { createTopic, expectEndOffsets, fill, PARTITIONS } from '../topics.ts';

const TOPIC = 'history';
const FULL_BYTES = 10 * GIB;
const RECORD_BYTES = 1000;
/** A batch then stays under the default `max.message.bytes`. */
const RECORDS_PER_BATCH = 1000;
/** Short, because the whole start takes only a few of the launcher's own polls. */
const POLL_MS = 2;
const PATIENCE_MS = 120_000;

interface Stopped extends Running {
  readonly endOffset: number;
}

function logBytes(dataDir: string): number {
  return readdirSync(dataDir, { recursive: true, encoding: 'utf8' })
    .filter((path) => path.startsWith(`${TOPIC}-`) && path.endsWith('.log'))
    .reduce((sum, path) => sum + statSync(join(dataDir, path)).size, 0);
}

async function stoppedWith(run: Run, name: string, sizeBytes: number): Promise<Stopped> {
  run.progress(`${name}, preparing`);
  const { broker } = await start(run.scope, OTTLA);
  await createTopic(broker.address, TOPIC);
  const endOffset = await fill(broker.address, TOPIC, {
    records: sizeBytes / RECORD_BYTES,
    recordBytes: RECORD_BYTES,
    recordsPerBatch: RECORDS_PER_BATCH,
  });
  await broker.stop();
  const storedBytes = logBytes(broker.dataDir);
  assert.ok(storedBytes >= sizeBytes, `The segments hold ${storedBytes} bytes of ${sizeBytes}`);
  return { name, broker, endOffset };
}

async function firstMetadata(broker: BrokerProcess): Promise<MetadataResponse> {
  while (broker.pid !== undefined) {
    try {
      return await withWire(broker.address, (wire) => wire.call(Metadata, 1, { topics: null }));
    } catch (error) {
      if (!(error instanceof ConnectionClosedError)) throw error;
      await pause(POLL_MS);
    }
  }
  throw new Error(`The broker ended before it answered:\n${broker.log().slice(-4000)}`);
}

async function timeOpening({ broker, endOffset }: Stopped): Promise<number> {
  const spawnedMs = performance.now();
  broker.spawn();
  const { topics } = await within(PATIENCE_MS, 'The start', firstMetadata(broker));
  const elapsedMs = performance.now() - spawnedMs;

  // An answer that came before the data was ready would not count.
  const served = topics
    .find(({ name }) => name === TOPIC)
    ?.partitions.filter(({ errorCode }) => errorCode === 0);
  assert.equal(served?.length, PARTITIONS, `The first Metadata lacks partitions of ${TOPIC}`);
  await expectEndOffsets(broker.address, TOPIC, endOffset);
  await broker.stop();
  return elapsedMs;
}

export const open: Section = {
  name: 'open',
  defaultRounds: 11,
  needsKafka: false,
  diskBytes: ({ scale }) => FULL_BYTES * scale,

  async measure(run) {
    const sizeBytes = FULL_BYTES * run.scale;
    const full = await stoppedWith(run, `${Number((sizeBytes / GIB).toFixed(2))} GiB`, sizeBytes);
    const empty = await stoppedWith(run, 'empty', 0);
    const results = await interleave([full, empty], run, timeOpening);
    return [
      {
        label: 'Ottla: spawn to first Metadata',
        unit: 'ms',
        ...results((elapsedMs) => elapsedMs),
        target: { of: 'ratio', is: 'under', bound: 1.5 },
      },
    ];
  },
};
