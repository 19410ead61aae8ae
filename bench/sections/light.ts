/** Measures the highest rate that each broker reaches, with a client that uses almost no CPU. */
import type { Row } from '../figures.ts';
import { lightRate } from '../light-client.ts';
import { Match } from '../match.ts';
import { diskBytesOf, playSending, rateFigures } from '../rates.ts';
import type { Section } from '../section.ts';

const RECORD_BYTES = 100;

/** A record takes up to 110 bytes in its batch. */
const LOADS = [
  { label: 'light client, 16 KB batches', topic: 'small', recordsPerBatch: 148, records: 4_000_000 },
  { label: 'light client, 512 KB batches', topic: 'large', recordsPerBatch: 4760, records: 6_000_000 },
].map((load) => ({ ...load, recordBytes: RECORD_BYTES, batchBytes: 110 * load.recordsPerBatch }));

export const light: Section = {
  name: 'light',
  defaultRounds: 5,
  needsKafka: true,
  diskBytes: (size) => diskBytesOf(LOADS, size),

  async measure(run) {
    const match = await Match.start(run);
    const rows: Row[] = [];
    for (const { label, ...full } of LOADS) {
      const batches = Math.ceil((full.records * run.scale) / full.recordsPerBatch);
      const load = { ...full, batches, records: batches * full.recordsPerBatch };
      rows.push(
        ...(await playSending(match, rateFigures(label), load, ({ broker }) =>
          lightRate(broker.address, load),
        )),
      );
    }
    return [...rows, match.peakMemory('light client')];
  },
};
