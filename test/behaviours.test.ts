/**
 * Runs the scenarios of compat/ on brokers in this process. Their assertions contain Kafka's values, so no Java is
 * needed. Only those that need Kafka's waits run under `strict` here; `npm run compat` runs all on both profiles.
 */
import { afterAll, beforeAll, describe, test, vi } from 'vitest';
import { bySettings, loadScenarios, runScenario } from '../compat/harness/scenario.ts';
import { newRunPrefix, prepareTarget, type Target } from '../compat/harness/target.ts';
import { startBroker } from '../src/index.ts';

// Under --strict each new group waits 3 s, and those waits should overlap.
vi.setConfig({ maxConcurrency: 48 });

const prefix = newRunPrefix();
const all = await loadScenarios();

for (const kind of ['dev', 'strict'] as const) {
  const groups = bySettings(all.filter(({ strictOnly }) => (kind === 'strict') === Boolean(strictOnly)));
  for (const [index, { settings, scenarios }] of groups.entries()) {
    describe.concurrent(`${kind} profile, broker ${index + 1}`, () => {
      let broker: Awaited<ReturnType<typeof startBroker>> | undefined;
      let target: Target;

      beforeAll(async () => {
        broker = await startBroker({ strict: kind === 'strict', config: settings });
        const { hostname: host, port } = new URL(`kafka://${broker.brokers[0]}`);
        target = await prepareTarget(kind, { host, port: Number(port) }, prefix);
      });
      afterAll(() => broker?.close());

      for (const scenario of scenarios) {
        test(scenario.name, async ({ skip }) => {
          if (scenario.slow) skip(scenario.slow);
          const { failure } = await runScenario(scenario, target, prefix);
          if (failure) throw failure;
        });
      }
    });
  }
}
