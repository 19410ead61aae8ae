/**
 * Validates a dynamic change of a broker's settings against the rules that involve several settings or the old value.
 */
import type { BrokerConfig } from './broker-config.ts';
import { connectionOverrides, CONNECTION_OVERRIDES, overrideProblem } from './connection-overrides.ts';
import { illegalTopicDefault, topicConfigProblem } from './topic-config.ts';

/**
 * Kafka lets one dynamic change at most halve or double these thread counts. They have no effect in Ottla, but the rule
 * is kept because Kafka may later run on the same directory.
 */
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
  const overrides = connectionOverrides(config.get(CONNECTION_OVERRIDES));
  const malformed = overrides.find(({ host }) => host === undefined);
  if (malformed) return overrideProblem(malformed.text);
  if (config.get('max.connections.per.ip') === 0 && !overrides.some(({ count }) => count > 0))
    return `max.connections.per.ip of 0 would block every client; allow some addresses with ${CONNECTION_OVERRIDES}.`;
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

/** Returns a message with the cause and the fix if the settings cannot change from `before` to `after`. */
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
