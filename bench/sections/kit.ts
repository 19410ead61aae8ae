/** Measures how long one test takes for a user of the test kit. */
import { timeConsumerTest } from '../consumer-test.ts';
import { interleave } from '../rounds.ts';
import type { Section } from '../section.ts';

export const kit: Section = {
  name: 'kit',
  defaultRounds: 25,
  needsKafka: false,

  async measure(run) {
    const results = await interleave(
      [
        { name: 'startBroker()', strict: false },
        // Under `strict` nearly all the time goes to Kafka's fixed waits, so one round is enough.
        { name: 'with strict', strict: true, maxRounds: 1 },
      ],
      run,
      timeConsumerTest,
    );
    return [
      {
        label: 'a whole kafkajs consumer test',
        unit: 'ms',
        ...results(Number),
        target: { of: 'subject', is: 'under', bound: 300 },
      },
    ];
  },
};
