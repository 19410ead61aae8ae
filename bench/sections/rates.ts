/** Rates under Kafka's own load tools, and the CPU that the broker spends on them. */
import assert from 'node:assert/strict';
import { serverOf, startBoth } from '../brokers.ts';
import type { Row } from '../figures.ts';
import { consumeRate, produceRate } from '../load-tools.ts';
import { interleave, type Results } from '../rounds.ts';
import type { Section } from '../section.ts';
import { createTopic, fill, PARTITIONS, storedRecords } from '../topics.ts';
import { type Load, underLoad } from '../usage.ts';

/** Each count keeps a tool busy for about 5 s on 2 cores. */
const PRODUCED = [
  { label: 'produce 100 B', topic: 'small', recordBytes: 100, records: 2_500_000 },
  { label: 'produce 1 KB', topic: 'large', recordBytes: 1000, records: 500_000 },
];

/** A default Java producer puts 16 such records in a batch. */
const CONSUMED = { topic: 'stored', recordBytes: 1000, records: 2_000_000, recordsPerBatch: 16 };

function rowsOf(label: string, results: Results<Load>): Row[] {
  return [
    {
      label,
      unit: 'k records/s',
      ...results((load) => load.recordsPerSecond / 1000),
      target: { of: 'ratio', is: 'at least', bound: 0.8 },
    },
    { label: `${label}: broker CPU`, unit: 's/GB', ...results((load) => load.cpuSecondsPerGB) },
  ];
}

export const produce: Section = {
  name: 'produce',
  defaultRounds: 3,
  needsKafka: true,
  diskBytes: ({ rounds, scale }) =>
    2 * (rounds + 1) * scale * PRODUCED.reduce((sum, load) => sum + load.records * load.recordBytes, 0),

  async measure(run) {
    const sides = await startBoth(run.scope);
    const rows: Row[] = [];
    for (const { label, topic, recordBytes, records: fullCount } of PRODUCED) {
      const records = Math.round(fullCount * run.scale);
      for (const { broker } of sides) await createTopic(broker.address, topic);
      const plan = { ...run, progress: (text: string) => run.progress(`${recordBytes} B, ${text}`) };
      const results = await interleave(sides, plan, async ({ name, broker }) => {
        const before = await storedRecords(broker.address, topic);
        const workload = { server: serverOf(broker), topic, records, recordBytes };
        const load = await underLoad(broker, records * recordBytes, () => produceRate(run.scope, workload));
        const stored = (await storedRecords(broker.address, topic)) - before;
        assert.equal(stored, records, `${name} was sent ${records} records and stored ${stored}`);
        return load;
      });
      rows.push(...rowsOf(label, results));
    }
    return rows;
  },
};

export const consume: Section = {
  name: 'consume',
  defaultRounds: 3,
  needsKafka: true,
  diskBytes: ({ scale }) => 2 * scale * CONSUMED.records * CONSUMED.recordBytes,

  async measure(run) {
    const { topic, recordBytes } = CONSUMED;
    const sides = await startBoth(run.scope);
    let records = 0;
    // Prebuilt batches, because the size of a Java producer's own would depend on the broker's speed.
    for (const { name, broker } of sides) {
      run.progress(`${name}, filling`);
      await createTopic(broker.address, topic);
      const filling = { ...CONSUMED, records: CONSUMED.records * run.scale };
      records = PARTITIONS * (await fill(broker.address, topic, filling));
    }
    const results = await interleave(sides, run, ({ broker }) => {
      const workload = { server: serverOf(broker), topic, records, recordBytes };
      return underLoad(broker, records * recordBytes, () => consumeRate(run.scope, workload));
    });
    return rowsOf('consume 1 KB', results);
  },
};
