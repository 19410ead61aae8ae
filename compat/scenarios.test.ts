import { beforeAll, describe, expect, test } from 'vitest';
import { ALLOWED } from './allowed/index.ts';
import { recordedAnswers } from './checker/record.ts';
import { answersOf } from './checker/recording.ts';
import { unexercised } from './harness/coverage.ts';
import { describeProblems } from './harness/report.ts';
import { isPortable, loadScenarios } from './harness/scenario.ts';
import { BROKER_NAMES, runTrial, type Trial } from './harness/trial.ts';

const KINDS = ['kafka', 'strict', 'dev'] as const;
const scenarios = await loadScenarios();
let trial: Trial;

beforeAll(async () => {
  trial = await runTrial(scenarios, { kinds: KINDS });
});

describe('Ottla answers as Kafka does', () => {
  for (const scenario of scenarios) {
    test(scenario.name, () => {
      const { outcomes, problems } = trial.verdicts.find((verdict) => verdict.scenario === scenario)!;
      if (problems.length > 0) expect.fail(describeProblems(problems));
      expect(outcomes.size).toBe(scenario.strictOnly ? 2 : 3);
    });
  }
});

// If this fails after a change to a scenario, run `npm run compat -- --record`.
test("the answers that ottla-compat carries are live Kafka's, and it carries no others", () => {
  const recorded = recordedAnswers();
  const portable = trial.verdicts.filter(({ scenario }) => isPortable(scenario));
  expect([...recorded.keys()].sort()).toEqual(portable.map(({ scenario }) => scenario.name).sort());
  for (const { scenario, outcomes } of portable)
    expect
      .soft(recorded.get(scenario.name), scenario.name)
      .toEqual(answersOf(outcomes.get('kafka')!.entries));
});

test('every allowed difference still shows', () => {
  const stale = ALLOWED.filter((entry) => !trial.verdicts.some(({ allowed }) => allowed.has(entry)));
  expect(stale.map(({ api, reason }) => `${api}: ${reason}`)).toEqual([]);
});

for (const kind of KINDS) {
  test(`every version that Ottla advertises was put to ${BROKER_NAMES[kind]}`, () => {
    const { apis } = trial.targets.get('strict')!;
    const entries = trial.verdicts.flatMap(({ outcomes }) => outcomes.get(kind)?.entries ?? []);
    expect(apis.length).toBeGreaterThan(0);
    expect(unexercised(apis, entries)).toEqual([]);
  });
}
