import { createHash } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { Context } from './context.ts';
import { ownNamesOnly } from './guard.ts';
import type { Kind, Target } from './target.ts';
import type { Entry } from './transcript.ts';
import { within } from './wait.ts';

export { versionsOf } from './context.ts';

export type Settings = Readonly<Record<string, string>>;

/** The value of each text option is a reason, which is printed when the scenario is skipped. */
export interface ScenarioOptions {
  /** The scenario waits for seconds of real time, so `npm test` leaves it to `npm run compat`. */
  readonly slow?: string;
  /** The dev profile differs from Kafka here on purpose, so the scenario is skipped there. */
  readonly strictOnly?: string;
  /** The scenario changes something that has no prefix, so it never runs on a broker that the suite did not start. */
  readonly ownBroker?: string;
  /** The scenario leaves something behind or could crash a broker, so `ottla-compat` runs it only with `--disposable`. */
  readonly disposable?: string;
  /** `ottla-compat` skips the scenario on a broker that is not set up in this way. */
  readonly needs?: 'one node' | 'no rack' | 'no login' | 'no authorizer';
  /** Broker settings. Each distinct set costs a start of Kafka. */
  readonly settings?: Settings;
}

export interface Scenario extends ScenarioOptions {
  readonly name: string;
  readonly run: (t: Context) => Promise<void>;
}

export interface Outcome {
  readonly entries: readonly Entry[];
  /** Why the scenario stopped early, which is usually a failed assertion. */
  readonly failure?: Error;
}

export const SCENARIO_TIMEOUT_MS = 90_000;

export function scenario(name: string, run: Scenario['run'], options: ScenarioOptions = {}): Scenario {
  return { name, run, ...options };
}

/** Prefixes the names of one file's scenarios with the file's path under scenarios/, without its extension. */
export function named(file: string, scenarios: readonly Scenario[]): Scenario[] {
  return scenarios.map((one) => ({ ...one, name: `${file}: ${one.name}` }));
}

export function fileOf(scenarioName: string): string {
  return scenarioName.slice(0, scenarioName.indexOf(': '));
}

/** Loads the default exports of all files under scenarios/. Files without a default export are helpers. */
export async function loadScenarios(): Promise<Scenario[]> {
  const folder = fileURLToPath(new URL('../scenarios/', import.meta.url));
  const files = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((file) =>
    file.endsWith('.ts'),
  );
  const all: Scenario[] = [];
  for (const file of files.sort()) {
    const module = (await import(pathToFileURL(folder + file).href)) as { default?: Scenario[] };
    if (Object.keys(module).length === 0) throw new Error(`scenarios/${file} exports nothing`);
    for (const one of named(file.slice(0, -'.ts'.length).replaceAll('\\', '/'), module.default ?? [])) {
      if (all.some(({ name }) => name === one.name)) throw new Error(`Two scenarios are named "${one.name}"`);
      all.push(one);
    }
  }
  return all;
}

/** Groups the scenarios by their settings, so that each group can share its brokers. */
export function bySettings(scenarios: readonly Scenario[]): { settings: Settings; scenarios: Scenario[] }[] {
  const groups = new Map<string, { settings: Settings; scenarios: Scenario[] }>();
  for (const one of scenarios) {
    const { settings = {} } = one;
    const key = JSON.stringify(settings, Object.keys(settings).sort());
    const group = groups.get(key) ?? { settings, scenarios: [] };
    groups.set(key, group);
    group.scenarios.push(one);
  }
  return [...groups.values()];
}

export function reasonToSkip(one: Scenario, kind: Kind): string | undefined {
  return kind === 'dev' ? one.strictOnly : undefined;
}

/**
 * Returns whether `ottla-compat` has the scenario. It has none that needs Kafka's waits, because a broker for tests often
 * has no initial rebalance delay.
 */
export function isPortable({ settings, strictOnly, ownBroker }: Scenario): boolean {
  return !settings && !strictOnly && !ownBroker;
}

/** Returns the prefix of the names of one scenario in one run. */
export function prefixOf({ name }: Scenario, runPrefix: string): string {
  return `${runPrefix}${createHash('sha256').update(name).digest('hex').slice(0, 8)}-`;
}

export async function runScenario(one: Scenario, target: Target, runPrefix: string): Promise<Outcome> {
  const prefix = prefixOf(one, runPrefix);
  const t = new Context(target, prefix, one.ownBroker ? () => {} : ownNamesOnly(prefix));
  const { entries, failure } = await runIn(t, one.run);
  const isEmpty = entries.length === 0;
  return {
    entries,
    failure: failure ?? (isEmpty ? new Error('The scenario recorded nothing to compare') : undefined),
  };
}

/** Runs a scenario's code and then its clean-ups. Each of the two may take `timeoutMs`. */
export async function runIn(
  t: Context,
  run: Scenario['run'],
  timeoutMs = SCENARIO_TIMEOUT_MS,
): Promise<Outcome> {
  let failure: Error | undefined;
  const fail = (error: unknown): void => {
    failure ??= error instanceof Error ? error : new Error(String(error));
  };
  await within(timeoutMs, 'The scenario', run(t)).catch(fail);
  // The transcript is taken first, so that it does not show the harness's own closing of connections as the broker's.
  const entries = t.entries();
  await within(timeoutMs, "The scenario's clean-up", t.close()).catch(fail);
  return { entries, failure };
}
