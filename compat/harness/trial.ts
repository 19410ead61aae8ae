/** Runs scenarios on several brokers, and compares each broker's transcript with Kafka's. */
import { ALLOWED } from '../allowed/index.ts';
import { launchKafka } from '../kafka/launch.ts';
import { launchOttla } from '../ottla/launch.ts';
import { removeGroups, removeTopics } from './cleanup.ts';
import { type AllowedDifference, allows, compare, describeDifference } from './compare.ts';
import {
  bySettings,
  type Outcome,
  reasonToSkip,
  runScenario,
  type Scenario,
  type Settings,
} from './scenario.ts';
import { type Kind, newRunPrefix, prepareTarget, type Target } from './target.ts';
import { mapLimited } from './wait.ts';
import { type Address, withWire } from './wire.ts';

/** Most scenarios wait on a broker's timers and not on the processor. */
const CONCURRENT_SCENARIOS = 24;

export const BROKER_NAMES: Readonly<Record<Kind, string>> = {
  kafka: 'Kafka',
  strict: 'Ottla --strict',
  dev: 'Ottla',
  other: 'the broker',
};

export interface Plan {
  readonly kinds: readonly Kind[];
  /** Brokers that are already running. They are left running, and the run's topics and groups are removed from them. */
  readonly borrowed?: Partial<Record<Kind, Address>>;
  /** Once aborted, no further scenario starts. The clean-up still runs. */
  readonly signal?: AbortSignal;
}

export interface Verdict {
  readonly scenario: Scenario;
  readonly outcomes: Map<Kind, Outcome>;
  readonly skipped: Map<Kind, string>;
  /** Failed assertions, and differences that are not allowed. */
  readonly problems: string[];
  readonly allowed: Set<AllowedDifference>;
}

export interface Trial {
  readonly verdicts: Verdict[];
  readonly targets: Map<Kind, Target>;
}

export async function runTrial(scenarios: readonly Scenario[], plan: Plan): Promise<Trial> {
  const prefix = newRunPrefix();
  const targets = new Map<Kind, Target>();
  // The running brokers are contacted first, so that a mistyped address fails before any broker is started.
  const borrowedTargets = new Map<Kind, Target>();
  for (const kind of plan.kinds) {
    const address = plan.borrowed?.[kind];
    if (address) borrowedTargets.set(kind, await prepareTarget(kind, address, prefix));
  }
  const verdicts = new Map<Scenario, Verdict>();
  for (const scenario of scenarios) {
    verdicts.set(scenario, {
      scenario,
      outcomes: new Map(),
      skipped: new Map(),
      problems: [],
      allowed: new Set(),
    });
  }

  async function runOn(kind: Kind, settings: Settings, group: Scenario[]): Promise<void> {
    const runnable = group.filter((scenario) => {
      const reason = reasonToSkip(scenario, kind);
      if (reason) verdicts.get(scenario)?.skipped.set(kind, reason);
      return !reason;
    });
    if (runnable.length === 0 || plan.signal?.aborted) return;
    const borrowed = Object.keys(settings).length === 0 ? borrowedTargets.get(kind) : undefined;
    await withTarget(kind, borrowed ?? { settings }, prefix, async (target) => {
      targets.set(kind, target);
      await mapLimited(runnable, CONCURRENT_SCENARIOS, async (scenario) => {
        if (plan.signal?.aborted) return;
        verdicts.get(scenario)?.outcomes.set(kind, await runScenario(scenario, target, prefix));
      });
    });
  }

  async function runGroup({
    settings,
    scenarios: group,
  }: ReturnType<typeof bySettings>[number]): Promise<void> {
    // Every run is awaited, so that one broker's failure to start does not interrupt another's clean-up.
    const results = await Promise.allSettled(plan.kinds.map((kind) => runOn(kind, settings, group)));
    for (const result of results) if (result.status === 'rejected') throw result.reason;
  }

  // The brokers whose scenarios mostly wait for timers run beside the others.
  const groups = bySettings(scenarios);
  const waiting = groups.filter(
    ({ scenarios: group }) => group.filter(({ slow }) => slow).length > group.length / 2,
  );
  const lanes = [waiting, groups.filter((group) => !waiting.includes(group))];
  const ended = await Promise.allSettled(lanes.map((lane) => mapLimited(lane, 1, runGroup)));
  for (const result of ended) if (result.status === 'rejected') throw result.reason;
  plan.signal?.throwIfAborted();
  for (const verdict of verdicts.values()) judge(verdict);

  // Kafka's threads can race, so a fresh Kafka answers once more where there is a problem. Ottla gets no second try.
  if (plan.kinds.includes('kafka') && !borrowedTargets.has('kafka')) {
    const doubted = [...verdicts.values()].filter(({ problems }) => problems.length > 0);
    for (const group of bySettings(doubted.map(({ scenario }) => scenario)))
      await runOn('kafka', group.settings, group.scenarios);
    for (const verdict of doubted) {
      console.warn(`Kafka was asked again: ${verdict.scenario.name}`);
      verdict.problems.length = 0;
      verdict.allowed.clear();
      judge(verdict);
    }
  }
  return { verdicts: [...verdicts.values()], targets };
}

function removeRun({ address, apis }: Target, prefix: string): Promise<void> {
  const isOwn = (name: string): boolean => name.startsWith(prefix);
  return withWire(address, async (wire) => {
    await removeTopics(wire, apis, isOwn);
    await removeGroups(wire, apis, isOwn);
  });
}

async function withTarget(
  kind: Kind,
  source: Target | { settings: Settings },
  prefix: string,
  work: (target: Target) => Promise<void>,
): Promise<void> {
  if ('address' in source) return work(source).finally(() => removeRun(source, prefix));
  const broker = await (kind === 'kafka'
    ? launchKafka(source)
    : launchOttla({ ...source, strict: kind === 'strict' }));
  try {
    await work(await prepareTarget(kind, broker.address, prefix));
    // Ottla's clean stop also proves that nothing in the scenarios brought it down.
    if (kind !== 'kafka') await broker.stop();
  } finally {
    await broker.dispose();
  }
}

function judge({ outcomes, problems, allowed }: Verdict): void {
  const reference = outcomes.get('kafka');
  for (const [kind, { entries, failure }] of outcomes) {
    const name = BROKER_NAMES[kind];
    if (failure) problems.push(`On ${name}: ${describeFailure(failure)}`);
    if (kind === 'kafka' || !reference) continue;
    for (const difference of compare(reference.entries, entries)) {
      // A call that one side never made, because its scenario had already failed, is not reported again.
      const isUnmade = difference.path === '' && [difference.kafka, difference.other].includes(undefined);
      if (isUnmade && (failure ?? reference.failure)) continue;
      const excuse = ALLOWED.find((entry) => allows(entry, difference));
      if (excuse) allowed.add(excuse);
      else problems.push(describeDifference(difference, name));
    }
  }
}

function describeFailure({ message, stack }: Error): string {
  const places = stack?.match(/scenarios[\\/][\w\\/.-]+:\d+/g) ?? [];
  return places.length > 0 ? `${message.trim()}\n(at ${[...new Set(places)].join(', ')})` : message;
}
