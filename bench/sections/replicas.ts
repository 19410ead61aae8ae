/** Measures producing to three brokers, each of which has a copy of every record before it is acknowledged. */
import { serverOf } from '../brokers.ts';
import { lightRate } from '../light-client.ts';
import { produceRate } from '../load-tools.ts';
import { Match } from '../match.ts';
import { diskBytesOf, playSending, rateFigures } from '../rates.ts';
import type { Section } from '../section.ts';
import { leadersOf } from '../topics.ts';

const BROKERS = 3;
const RECORDS_PER_BATCH = 148;
const LOAD = { recordBytes: 100, batchBytes: 16_384, replicas: BROKERS, records: 1_500_000 };

export const replicas: Section = {
  name: 'replicas',
  defaultRounds: 5,
  needsKafka: true,
  diskBytes: (size) => diskBytesOf([{ ...LOAD, topic: '' }], size),

  async measure(run) {
    const match = await Match.start(run, BROKERS);
    const batches = Math.ceil((LOAD.records * run.scale) / RECORDS_PER_BATCH);
    const sending = {
      ...LOAD,
      batches,
      recordsPerBatch: RECORDS_PER_BATCH,
      records: batches * RECORDS_PER_BATCH,
    };
    const [java, light] = [
      { ...sending, topic: 'java' },
      { ...sending, topic: 'light' },
    ];
    return [
      ...(await playSending(match, rateFigures('three replicas, produce 100 B'), java, ({ broker }) =>
        produceRate(run.scope, { ...java, server: serverOf(broker) }, ['acks=all']),
      )),
      ...(await playSending(match, rateFigures('three replicas, light client'), light, async ({ broker }) =>
        lightRate((await leadersOf(broker.address, light.topic))[0]!, light),
      )),
      match.peakMemory('three replicas'),
    ];
  },
};
