/** With an authorizer, each user gets the same answers from Ottla as from Kafka. */
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ALLOWED } from '../allowed/index.ts';
import { type Broker, freePorts } from '../harness/broker.ts';
import { withContext } from '../harness/by-hand.ts';
import { allows, compare, describeDifference } from '../harness/compare.ts';
import { unexercised } from '../harness/coverage.ts';
import { type Outcome, runScenario } from '../harness/scenario.ts';
import { newRunPrefix, type Target } from '../harness/target.ts';
import { mapLimited } from '../harness/wait.ts';
import { launchKafka } from '../kafka/launch.ts';
import { launchOttla } from '../ottla/launch.ts';
import { type Jvm, startJvm } from '../tools/jvm.ts';
import { Shell } from '../tools/shell.ts';
import { CASES, SCENARIOS } from './acls/index.ts';
import { securedTarget, SETTINGS } from './acls/setup.ts';
import { manageRules } from './acls/tool.ts';

const prefix = newRunPrefix();
const brokers: Broker[] = [];
let [onKafka, onOttla]: Outcome[][] = [];
let ottla: Target;
let jvm: Jvm;

async function run(kind: 'kafka' | 'strict'): Promise<Outcome[]> {
  const [port] = (await freePorts(1)) as [number];
  const options = { settings: SETTINGS, scramPort: port };
  const broker = await (kind === 'kafka' ? launchKafka(options) : launchOttla({ ...options, strict: true }));
  brokers.push(broker);
  const target = await securedTarget(kind, broker.address, port, prefix);
  if (kind === 'strict') ottla = target;
  return mapLimited(SCENARIOS, 24, (scenario) => runScenario(scenario, target, prefix));
}

beforeAll(async () => {
  jvm = startJvm();
  [onKafka, onOttla] = await Promise.all([run('kafka'), run('strict')]);
});

afterAll(async () => {
  jvm.close();
  for (const broker of brokers) await broker.dispose();
});

describe('Ottla answers as Kafka does', () => {
  test.each(SCENARIOS.map(({ name }, index) => [name, index]))('%s', (_, index) => {
    const [expected, actual] = [onKafka![index]!, onOttla![index]!];
    if (expected.failure) expect.fail(`On Kafka: ${expected.failure.message}`);
    if (actual.failure) expect.fail(`On Ottla: ${actual.failure.message}`);
    const differences = compare(expected.entries, actual.entries).filter(
      (difference) => !ALLOWED.some((allowed) => allows(allowed, difference)),
    );
    if (differences.length > 0)
      expect.fail(differences.map((each) => describeDifference(each, 'Ottla')).join('\n'));
  });
});

test('every version that Ottla advertises has a case', () => {
  const entries = onKafka!.slice(0, CASES.length).flatMap((outcome) => outcome.entries);
  // Produce is listed from v0, and served from v3.
  expect(unexercised(ottla.apis, entries)).toEqual(['API 0 v0', 'API 0 v1', 'API 0 v2']);
});

test('kafka-acls adds, lists and removes rules, and prints the same against both', async () => {
  const transcripts = [];
  for (const { address } of brokers) {
    const shell = await withContext(address, async (t) => {
      const started = new Shell(jvm, t);
      await manageRules(started);
      return started;
    });
    transcripts.push(shell.transcript);
  }
  expect(transcripts[0]).toEqual(transcripts[1]);
});
