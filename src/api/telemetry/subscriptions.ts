/** Decides which metrics a client is asked for, and how often, from the CLIENT_METRICS resources (KIP-714). */
import { splitList } from '../../config/values.ts';
import type { Logger } from '../../host/logger.ts';
import { asKafkaError } from '../../protocol/errors.ts';
import { compilePattern } from '../../protocol/pattern.ts';

export type SubscriptionSettings = ReadonlyMap<string, string>;

/** What `match` can select a client by, such as `client_id`. An attribute that is not known matches no pattern. */
export type ClientAttributes = Readonly<Record<string, string | undefined>>;

export interface Subscription {
  readonly metrics: readonly string[];
  readonly intervalMs: number;
}

export interface SubscriptionRule extends Subscription {
  matches(client: ClientAttributes): boolean;
}

const ALL_METRICS = '*';
const DEFAULT_INTERVAL_MS = 300_000;

/** The dev profile uses this rule while no subscription is stored. */
export const EVERYTHING: SubscriptionRule = { metrics: [ALL_METRICS], intervalMs: 5000, matches: () => true };

/** Patterns run on RE2, because a client chooses the text that they match. One that RE2 refuses matches no client. */
export function subscriptionRule(
  name: string,
  settings: SubscriptionSettings,
  logger: Logger,
): SubscriptionRule {
  // If a selector is repeated, its last pattern counts.
  const texts = new Map(
    splitList(settings.get('match') ?? '').map(
      (each) => each.split('=').map((part) => part.trim()) as [string, string],
    ),
  );
  let patterns: (readonly [string, (text: string) => boolean])[] | undefined;
  return {
    metrics: splitList(settings.get('metrics') ?? ''),
    intervalMs: Number(settings.get('interval.ms') ?? DEFAULT_INTERVAL_MS),
    matches(client) {
      try {
        patterns ??= [...texts].map(([selector, text]) => [selector, compilePattern(text)]);
        return patterns.every(
          ([selector, matches]) => client[selector] !== undefined && matches(client[selector]),
        );
      } catch (error) {
        logger.warn(
          { subscription: name, problem: asKafkaError(error).detail },
          'Skipped a client metrics subscription',
        );
        return false;
      }
    },
  };
}

/** A client gets the metrics of all rules that match it, at the shortest of their intervals. */
export function subscriptionFor(client: ClientAttributes, rules: readonly SubscriptionRule[]): Subscription {
  const matching = rules.filter((rule) => rule.matches(client));
  const metrics = new Set(matching.flatMap((rule) => rule.metrics));
  return {
    metrics: metrics.has(ALL_METRICS) ? [ALL_METRICS] : [...metrics].sort(),
    intervalMs: matching.reduce((least, rule) => Math.min(least, rule.intervalMs), DEFAULT_INTERVAL_MS),
  };
}
