/**
 * Measures whether Ottla's start time grows with its data, by comparing a full directory with an empty one after clean
 * stops.
 */
import assert from 'node:assert/strict';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { within } from '../../compat/harness/wait.ts';
import { OTTLA, type Running, start } from '../brokers.ts';
import { firstMetadata } from '../first-metadata.ts';
import { GIB } from '../machine.ts';
import { interleave } from '../rounds.ts';
import type { Run, Section } from '../section.ts';
import { createTopic, expectEndOffsets, fill, PARTITIONS } from '../topics.ts';

const TOPIC = 'history';
const FULL_BYTES = 10 * GIB;
const RECORD_BYTES = 1000;
/** With this many records, a batch stays under the default `max.message.bytes`. */
const RECORDS_PER_BATCH = 1000;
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

async function timeOpening({ broker, endOffset }: Stopped): Promise<number> {
  const spawnedMs = performance.now();
  broker.spawn();
  const { topics } = await within(PATIENCE_MS, 'The start', firstMetadata(broker));
  const elapsedMs = performance.now() - spawnedMs;

  // The time counts only if the first response already has every partition.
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
