/** The scenarios of compat/security/acls on a broker in this process. Their assertions hold Kafka's values. */
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { freePorts } from '../../compat/harness/broker.ts';
import { runScenario } from '../../compat/harness/scenario.ts';
import { newRunPrefix } from '../../compat/harness/target.ts';
import { CASES, SCENARIOS } from '../../compat/security/acls/index.ts';
import { securedTarget, SETTINGS } from '../../compat/security/acls/setup.ts';
import { HANDLERS } from '../../src/api/table.ts';
import { startBroker } from '../../src/index.ts';

const prefix = newRunPrefix();
let broker, target;

beforeAll(async () => {
  const [open, secured] = await freePorts(2);
  const listeners = `PLAINTEXT://127.0.0.1:${open},SCRAM://127.0.0.1:${secured}`;
  broker = await startBroker({ config: { ...SETTINGS, listeners } });
  target = await securedTarget('dev', { host: '127.0.0.1', port: open }, secured, prefix);
});
afterAll(() => broker?.close());

test('every API has a case', () => {
  expect(HANDLERS.filter(({ api }) => !CASES.some(({ apiKey }) => apiKey === api.key))).toEqual([]);
});

describe.concurrent('with an authorizer', () => {
  test.each(SCENARIOS.map((scenario) => [scenario.name, scenario]))('%s', async (_, scenario) => {
    expect((await runScenario(scenario, target, prefix)).failure).toBeUndefined();
  });
});
