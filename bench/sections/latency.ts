import assert from 'node:assert/strict';
import { serverOf } from '../brokers.ts';
import type { Target } from '../figures.ts';
import { endToEndLatency } from '../load-tools.ts';
import { type Figure, Match } from '../match.ts';
import type { Section } from '../section.ts';
import type { Latency } from '../tool-output.ts';
import { createTopic, storedRecords } from '../topics.ts';

const TOPIC = 'latency';
const RECORDS = 10_000;
const RECORD_BYTES = 100;
const target: Target = { of: 'ratio', is: 'at most', bound: 0.7 };

const FIGURES: Figure<Latency>[] = [
  { label: 'end to end, mean', unit: 'ms', of: ({ meanMs }) => meanMs, target },
  // The tool rounds down to whole milliseconds, which would favour the smaller figure, so half a millisecond is added.
  { label: 'end to end, p99', unit: 'ms', of: ({ p99Ms }) => p99Ms + 0.5, target, isCoarse: true },
];

export const latency: Section = {
  name: 'latency',
  defaultRounds: 5,
  needsKafka: true,

  async measure(run) {
    const match = await Match.start(run);
    const records = Math.round(RECORDS * run.scale);
    for (const { broker } of match.brokers) await createTopic(broker.address, TOPIC);
    return match.play(FIGURES, async ({ name, broker }) => {
      const before = await storedRecords(broker.address, TOPIC);
      const workload = { server: serverOf(broker), topic: TOPIC, records, recordBytes: RECORD_BYTES };
      const result = await endToEndLatency(run.scope, workload);
      const stored = (await storedRecords(broker.address, TOPIC)) - before;
      assert.equal(stored, records, `${name} was sent ${records} records and stored ${stored}`);
      return result;
    });
  },
};
