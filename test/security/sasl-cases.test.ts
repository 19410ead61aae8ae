import { afterAll, beforeAll, test } from 'vitest';
import { CASES } from '../../compat/security/sasl/cases.ts';
import { Stage } from '../../compat/security/sasl/stage.ts';
import { startBroker } from '../../src/index.ts';

let stage: Stage;
let broker;

beforeAll(async () => {
  stage = await Stage.create();
  broker = await startBroker({ config: stage.settings });
  await stage.addScramUsers();
});
afterAll(async () => {
  stage.close();
  await broker?.close();
});

for (const [name, run] of Object.entries(CASES)) test(name, () => run(stage));
