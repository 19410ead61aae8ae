/** The part of `npm run matrix` that is quick on a cold machine. */
import { afterAll, beforeAll, describe, test } from 'vitest';
import type { Broker } from '../harness/broker.ts';
import { newRunPrefix, prepareTarget, type Target } from '../harness/target.ts';
import { launchOttla } from '../ottla/launch.ts';
import { CLIENTS, GO_CLIENTS } from './all.ts';
import { CELL_NAMES } from './cells/index.ts';
import { assertNoFindings } from './findings.ts';
import { Pair } from './pair.ts';

let ottla: Broker | undefined;
let target: Target;
const pairs: Pair[] = [];

beforeAll(async () => {
  ottla = await launchOttla();
  target = await prepareTarget('dev', ottla.address, newRunPrefix());
});

afterAll(() => ottla?.dispose());

for (const client of CLIENTS.filter((one) => !GO_CLIENTS.includes(one))) {
  describe.concurrent(client.name, () => {
    let pair: Pair | undefined;
    beforeAll(async () => {
      pair = new Pair(await client.install(), target);
      pairs.push(pair);
    });
    afterAll(() => pair?.end());

    for (const cell of CELL_NAMES.filter((one) => !client.lacks.includes(one))) {
      test(cell, { concurrent: false }, () => pair!.run(cell));
    }
  });
}

test('the broker has no finding about any of these clients', () => assertNoFindings(ottla!, pairs));

test.for(GO_CLIENTS)('$name', (_, { skip }) => {
  skip('Go needs over a minute of CPU to build its clients from nothing, so `npm run matrix` runs them.');
});
