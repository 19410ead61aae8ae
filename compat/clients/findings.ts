/** Reads the findings of an Ottla that runs as a command. Healthy clients must cause none. */
import type { Finding } from '../../src/activity/types.ts';
import type { Broker } from '../harness/broker.ts';
import { until } from '../harness/wait.ts';
import type { Pair } from './pair.ts';

async function findingsOf(broker: Broker): Promise<Finding[]> {
  const readUrl = async (): Promise<string | undefined> => /"url":"([^"]+)"/.exec(broker.log())?.[1];
  const url = await until('the ready line', readUrl, (found) => found !== undefined);
  const response = await fetch(`${url}/api/findings`);
  if (!response.ok)
    throw new Error(`GET /api/findings answered ${response.status}: ${await response.text()}`);
  return ((await response.json()) as { findings: Finding[] }).findings;
}

/** Rejects if the broker has a finding, other than those that the cells of `pairs` have provoked. */
export async function assertNoFindings(broker: Broker, pairs: readonly Pair[] = []): Promise<void> {
  const lines = (await findingsOf(broker))
    .filter((finding) => !pairs.some((pair) => pair.hasProvoked(finding)))
    .map(({ code, message }) => `${code}: ${message}`);
  if (lines.length > 0)
    throw new Error(`The broker has findings about healthy clients:\n${lines.join('\n')}`);
}
