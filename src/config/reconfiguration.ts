/** The rules between settings, which a change of a running broker's must keep. */
import type { BrokerConfig } from './broker-config.ts';
import { connectionOverrides, OVERRIDES, overrideProblem } from './connection-overrides.ts';
import { illegalTopicDefault, topicConfigProblem } from './topic-config.ts';

/** They have no effect here, but Kafka may take the directory over, and halves or doubles a pool at most. */
const THREAD_COUNTS = [
  'background.threads',
  'log.cleaner.threads',
  'num.io.threads',
  'num.network.threads',
  'num.recovery.threads.per.data.dir',
  'num.replica.fetchers',
];

function threadProblem(before: BrokerConfig, after: BrokerConfig): string | undefined {
  for (const name of THREAD_COUNTS) {
    const [count, wanted] = [Number(before.text(name)), Number(after.text(name))];
    const [min, max] = [Math.max(1, Math.floor(count / 2)), count * 2];
    if (wanted !== count && (wanted < min || wanted > max))
      return `${name} cannot go from ${count} to ${wanted} in one step; use ${min} to ${max}.`;
  }
  return undefined;
}

function connectionProblem(config: BrokerConfig): string | undefined {
  const overrides = connectionOverrides(config.get(OVERRIDES));
  const malformed = overrides.find(({ host }) => host === undefined);
  if (malformed) return overrideProblem(malformed.text);
  if (config.get('max.connections.per.ip') === 0 && !overrides.some(({ count }) => count > 0))
    return `max.connections.per.ip of 0 would keep every client out; let some in with ${OVERRIDES}.`;
  return undefined;
}

function assignmentIntervalProblem(config: BrokerConfig): string | undefined {
  for (const group of ['group.consumer', 'group.share', 'group.streams']) {
    const [min, value, max] = ['min.', '', 'max.'].map((bound) =>
      Number(config.text(`${group}.${bound}assignment.interval.ms`)),
    ) as [number, number, number];
    if (value < min || value > max)
      return `${group}.assignment.interval.ms cannot be ${value}; use ${min} to ${max}.`;
  }
  return undefined;
}

/** Why a broker cannot go from one set of settings to the other, with the fix, or undefined if it can. */
export function reconfigurationProblem(before: BrokerConfig, after: BrokerConfig): string | undefined {
  const illegal = illegalTopicDefault(after);
  if (illegal) return `${illegal.name} cannot be ${after.text(illegal.name)}; use ${illegal.expected}.`;
  return (
    topicConfigProblem(after, new Map()) ??
    connectionProblem(after) ??
    assignmentIntervalProblem(after) ??
    threadProblem(before, after)
  );
}
