import { createHash } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { fileURLToPath, pathToFileURL } from 'node:url';
import type { Api } from '../../src/protocol/codec/schema.ts';
import { Context } from './context.ts';
import { ownNamesOnly } from './guard.ts';
import type { Kind, Target } from './target.ts';
import type { Entry } from './transcript.ts';
import { within } from './wait.ts';

export type Settings = Readonly<Record<string, string>>;

/** The value of each text option is a reason, which is printed when the scenario is skipped. */
export interface ScenarioOptions {
  /** The scenario waits for seconds of real time, so `npm test` leaves it to `npm run compat`. */
  readonly slow?: string;
  /** The dev profile differs from Kafka here on purpose, so the scenario is skipped there. */
  readonly strictOnly?: string;
  /** The scenario changes something that has no prefix, so it never runs on a broker that the suite did not start. */
  readonly ownBroker?: string;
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

/** Every version of an API, oldest first. */
export function versionsOf({ request }: Api<unknown, unknown>, from = request.minVersion): number[] {
  return Array.from({ length: request.maxVersion - from + 1 }, (_, index) => from + index);
}

/**
 * Loads the default exports of all files under scenarios/, and prefixes each scenario's name with its file's. Files
 * without a default export are helpers.
 */
export async function loadScenarios(): Promise<Scenario[]> {
  const folder = fileURLToPath(new URL('../scenarios/', import.meta.url));
  const files = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((file) =>
    file.endsWith('.ts'),
  );
  const all: Scenario[] = [];
  for (const file of files.sort()) {
    const module = (await import(pathToFileURL(folder + file).href)) as { default?: Scenario[] };
    if (Object.keys(module).length === 0) throw new Error(`scenarios/${file} exports nothing`);
    const subject = file.slice(0, -'.ts'.length).replaceAll('\\', '/');
    for (const one of module.default ?? []) {
      const name = `${subject}: ${one.name}`;
      if (all.some((other) => other.name === name)) throw new Error(`Two scenarios are named "${name}"`);
      all.push({ ...one, name });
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
  if (kind === 'dev') return one.strictOnly;
  if (kind !== 'other') return undefined;
  if (one.settings) return 'it needs broker settings of its own';
  // A broker for tests often has no initial rebalance delay, or is Ottla with its dev profile.
  return one.strictOnly ? "it holds only with Kafka's default waits" : one.ownBroker;
}

export async function runScenario(one: Scenario, target: Target, runPrefix: string): Promise<Outcome> {
  const prefix = `${runPrefix}${createHash('sha256').update(one.name).digest('hex').slice(0, 8)}-`;
  const t = new Context(target, prefix, one.ownBroker ? () => {} : ownNamesOnly(prefix));
  let failure: Error | undefined;
  let entries: Entry[] = [];
  const fail = (error: unknown): void => {
    failure ??= error instanceof Error ? error : new Error(String(error));
  };
  await within(SCENARIO_TIMEOUT_MS, 'The scenario', one.run(t)).catch(fail);
  try {
    entries = await within(SCENARIO_TIMEOUT_MS, "The scenario's clean-up", t.finish());
  } catch (error) {
    fail(error);
  }
  if (entries.length === 0) fail(new Error('The scenario recorded nothing to compare'));
  return { entries, failure };
}
