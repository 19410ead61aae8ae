/** Kafka, with some of its versions and APIs hidden from the checker, is a partial broker that has no difference. */
import { afterAll, beforeAll, expect, test } from 'vitest';
import type { ApiVersion } from '../../src/protocol/messages/api-versions.ts';
import { CreateTopics } from '../../src/protocol/messages/create-topics.ts';
import type { Broker } from '../harness/broker.ts';
import { fullTest } from '../harness/full.ts';
import { isPortable, loadScenarios } from '../harness/scenario.ts';
import { launchKafka } from '../kafka/launch.ts';
import { ALIKE_VERSIONS } from './alike-versions.ts';
import { check } from './check.ts';
import { discover } from './cluster.ts';
import { recordedAnswers } from './record.ts';
import { scoreOf } from './score.ts';

/** These would notice that Kafka has more than the checker was told, or only add waiting. */
const LEFT_OUT = /^api-versions|outside the range|^describe-configs: a broker's defaults|^group\/timeouts/;

const scenarios = (await loadScenarios()).filter((one) => isPortable(one) && !LEFT_OUT.test(one.name));
const answers = recordedAnswers();
let kafka: Broker;

beforeAll(async () => {
  kafka = await launchKafka({ settings: { 'group.initial.rebalance.delay.ms': '0' } });
});
afterAll(() => kafka?.dispose());

async function scoreWith(advertise: (range: ApiVersion) => ApiVersion | [], only = /./) {
  const cluster = await discover([kafka.address], {});
  const run = await check(
    { ...cluster, target: { ...cluster.target, apis: cluster.target.apis.flatMap(advertise) } },
    {
      scenarios: scenarios.filter(({ name }) => only.test(name)),
      answers,
      isDisposable: true,
      timeoutMs: 90_000,
      signal: new AbortController().signal,
    },
  );
  const score = scoreOf(run, answers, '');
  expect(score.scenarios.filter(({ status }) => status === 'differs' || status === 'could not run')).toEqual(
    [],
  );
  return { ...score, of: (name: string) => score.apis.find(({ api }) => api === name)!.responses };
}

fullTest('Kafka answers alike in the versions that the table calls alike', async () => {
  const score = await scoreWith((range) => {
    const [, oldest = range.maxVersion] = ALIKE_VERSIONS.find(([{ key }]) => key === range.apiKey) ?? [];
    return { ...range, maxVersion: oldest };
  });
  expect(score.of('Produce').same).toBeGreaterThan(250);
  expect(score.of('Produce').notAdvertised).toBeGreaterThan(0);
});

test('a loop over versions judges the later ones where the first are missing', async () => {
  const score = await scoreWith(
    (range) => ({ ...range, minVersion: Math.min(range.maxVersion, range.minVersion + 3) }),
    /every version/,
  );
  // Fetch has the versions 4 to 18, and the scenario sends each at two isolation levels.
  const fetch = score.scenarios.find(({ name }) => name.startsWith('fetch: every version'))!;
  expect([fetch.status, fetch.notAdvertised]).toEqual(['same', ['Fetch v4', 'Fetch v5', 'Fetch v6']]);
});

test('without CreateTopics, the scenarios run on topics that Metadata creates', async () => {
  const score = await scoreWith(
    (range) => (range.apiKey === CreateTopics.key ? [] : range),
    /^(produce|fetch|create-topics):/,
  );
  expect(score.of('CreateTopics').same).toBe(0);
  expect(score.of('Fetch').same).toBeGreaterThan(50);
});
