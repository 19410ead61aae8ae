/** Measures the rates under Kafka's own load tools, and the CPU that the broker spends on them. */
import { serverOf } from '../brokers.ts';
import type { Row } from '../figures.ts';
import { consumeRate, produceRate } from '../load-tools.ts';
import { Match } from '../match.ts';
import { diskBytesOf, HALF_THE_CPU, playSending, rateFigures } from '../rates.ts';
import type { Section } from '../section.ts';
import { createTopic, fill, PARTITIONS } from '../topics.ts';
import { underLoad } from '../usage.ts';

/** Each count keeps a tool busy for about 4 s on 2 cores. */
const PRODUCED = [
  {
    label: 'produce 100 B',
    topic: 'small',
    recordBytes: 100,
    records: 2_000_000,
    batchBytes: 16_384,
    settings: [],
  },
  {
    label: 'produce 100 B, LZ4',
    topic: 'lz4',
    recordBytes: 100,
    records: 1_500_000,
    batchBytes: 16_384,
    compression: 'lz4' as const,
    settings: ['compression.type=lz4'],
  },
  {
    label: 'produce 1 KB in 512 KB batches',
    topic: 'large',
    recordBytes: 1000,
    records: 500_000,
    batchBytes: 524_288,
    settings: ['batch.size=524288', 'linger.ms=50'],
  },
];

/** A default Java producer puts 16 such records in a batch. */
const CONSUMED = { topic: 'stored', recordBytes: 1000, records: 2_000_000, recordsPerBatch: 16 };

export const produce: Section = {
  name: 'produce',
  defaultRounds: 5,
  needsKafka: true,
  diskBytes: (size) => diskBytesOf(PRODUCED, size),

  async measure(run) {
    const match = await Match.start(run);
    const rows: Row[] = [];
    for (const { label, settings, ...full } of PRODUCED) {
      const sending = { ...full, records: Math.round(full.records * run.scale) };
      const played = await playSending(match, rateFigures(label, HALF_THE_CPU), sending, ({ broker }) =>
        produceRate(run.scope, { ...sending, server: serverOf(broker) }, settings),
      );
      rows.push(...played);
    }
    return [...rows, match.peakMemory('producing')];
  },
};

export const consume: Section = {
  name: 'consume',
  defaultRounds: 5,
  needsKafka: true,
  diskBytes: ({ scale }) => 3 * scale * CONSUMED.records * CONSUMED.recordBytes,

  async measure(run) {
    const { topic, recordBytes } = CONSUMED;
    const match = await Match.start(run);
    let records = 0;
    // The topic is filled with prebuilt batches, because the size of a Java producer's batches would depend on the
    // broker's speed.
    for (const { name, broker } of match.brokers) {
      run.progress(`${name}, filling`);
      await createTopic(broker.address, topic);
      const filling = { ...CONSUMED, records: CONSUMED.records * run.scale };
      records = PARTITIONS * (await fill(broker.address, topic, filling));
    }
    const rows = await match.play(rateFigures('consume 1 KB', HALF_THE_CPU), ({ broker }) => {
      const workload = { server: serverOf(broker), topic, records, recordBytes };
      return underLoad([broker], records * recordBytes, () => consumeRate(run.scope, workload));
    });
    return [...rows, match.peakMemory('consuming')];
  },
};
