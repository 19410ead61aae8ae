/** Runs the scenarios on a cluster, judges each, and removes what they made. */
import { once, setMaxListeners } from 'node:events';
import { messageOf } from '../../src/host/errors.ts';
import { withFailureHandler } from '../harness/assert.ts';
import type { Guard } from '../harness/connection.ts';
import type { Context } from '../harness/context.ts';
import { prefixOf, runIn, type Scenario } from '../harness/scenario.ts';
import { awaitCoordinators, awaitProducerIds, NotAdvertisedError } from '../harness/target.ts';
import { mapLimited, within } from '../harness/wait.ts';
import { BrokerError, type Cluster, requireAlive } from './cluster.ts';
import { judge, mayGoOn, type Result, resultOf } from './judge.ts';
import { OwnNames } from './own-names.ts';
import type { Answer, Answers } from './recording.ts';
import { RoutedContext } from './routed-context.ts';
import { Router } from './router.ts';

/** Most scenarios wait on a broker's timers and not on the processor. */
const CONCURRENT_SCENARIOS = 24;

export const UNDER_WAY = 'It was under way when the broker stopped answering.';

export interface CheckOptions {
  readonly scenarios: readonly Scenario[];
  readonly answers: Answers;
  readonly isDisposable: boolean;
  /** How long one scenario may take. The clean-up of the run may take twice as long. */
  readonly timeoutMs: number;
  /** Once this aborts, the scenarios end at once, and the clean-up runs. */
  readonly signal: AbortSignal;
  readonly onResult?: (result: Result) => void;
}

export interface Run {
  readonly cluster: Cluster;
  readonly results: readonly Result[];
  /** The scenarios that failed once, and passed when they were run again. */
  readonly repeated: readonly string[];
  /** Why the run ended early. */
  readonly stoppedBy: string | undefined;
  /** What the clean-up could not remove. */
  readonly warnings: readonly string[];
}

function reasonToSkip(
  { disposable, needs }: Scenario,
  cluster: Cluster,
  isDisposable: boolean,
): string | undefined {
  if (disposable && !isDisposable) return `it needs --disposable, because ${disposable}`;
  const holds = {
    'one node': cluster.nodes.length === 1,
    'no rack': cluster.nodes.every(({ rack }) => rack === null),
    'no login': !cluster.security.login,
    'no authorizer': !cluster.hasAuthorizer,
  };
  return needs && !holds[needs] ? `it needs a broker with ${needs}` : undefined;
}

/** Lets a scenario go on after the failed assertions that `mayGoOn` accepts, and throws the first of them at its end. */
async function runPastHarmless({ run }: Scenario, t: Context, answers: readonly Answer[]): Promise<void> {
  const failures: Error[] = [];
  const goesOn = (error: Error): boolean => {
    failures.push(error);
    return mayGoOn(answers, t.entries());
  };
  await withFailureHandler(goesOn, () => run(t));
  if (failures.length > 0) throw failures[0];
}

class Check {
  readonly #cluster: Cluster;
  readonly #options: CheckOptions;
  /** How long a scenario waits for one response, or for one change to show. */
  readonly #patienceMs: number;
  readonly #names = new OwnNames();
  /** Aborts once a node has stopped answering. */
  readonly #loss = new AbortController();
  readonly #stop: AbortSignal;
  readonly #stopped: Promise<never>;
  readonly #repeated: string[] = [];
  #probe: Promise<void> | undefined;

  constructor(cluster: Cluster, options: CheckOptions) {
    this.#cluster = cluster;
    this.#options = options;
    this.#patienceMs = options.timeoutMs / 3;
    this.#stop = AbortSignal.any([options.signal, this.#loss.signal]);
    this.#stopped = once(this.#stop, 'abort').then(() => Promise.reject(this.#stop.reason as Error));
    this.#stopped.catch(() => {});
  }

  async run(): Promise<Run> {
    const { scenarios, timeoutMs, onResult } = this.#options;
    await this.#prepare();
    const results = new Map<Scenario, Result>();
    // The scenarios that could crash a broker run last, so that a crash costs no other result.
    for (const isLast of [false, true]) {
      const group = scenarios.filter(({ disposable }) => Boolean(disposable) === isLast);
      await mapLimited(group, CONCURRENT_SCENARIOS, async (scenario) => {
        const result = await this.#judge(scenario);
        results.set(scenario, result);
        onResult?.(result);
      });
    }
    const stoppedBy = this.#stop.aborted ? messageOf(this.#stop.reason) : undefined;
    const warnings = await this.#withContext(
      '',
      () => {},
      async (t) => {
        if (this.#loss.signal.aborted) await requireAlive(this.#cluster, timeoutMs);
        return within(2 * timeoutMs, 'The clean-up', this.#names.remove(t));
      },
    ).catch((error: unknown) => [this.#names.leftOver('topics and groups', error)]);
    return {
      cluster: this.#cluster,
      results: scenarios.map((scenario) => results.get(scenario)!),
      repeated: this.#repeated,
      stoppedBy,
      warnings,
    };
  }

  async #prepare(): Promise<void> {
    const step = (what: string, work: (t: Context, router: Router) => Promise<void>): Promise<void> =>
      this.#withContext(
        '',
        () => {},
        (t, router) => within(this.#options.timeoutMs, what, Promise.race([work(t, router), this.#stopped])),
      );
    await step('The request', (t) => this.#names.noteExisting(t)).catch((error: unknown) => {
      throw new BrokerError(`Could not list the broker's topics and groups. ${messageOf(error)}`);
    });
    // If the coordinators do not load, the scenarios that need them say so, and the others still count.
    await step('The wait', async (t, router) => {
      await awaitCoordinators(t, t.target.apis, this.#names.prefix);
      // Each node asks the controller for producer ids at its own first InitProducerId, and refuses until it has them.
      for (const { nodeId } of this.#cluster.nodes)
        await awaitProducerIds({ call: (...args) => router.ask(nodeId, ...args) }, t.target.apis);
    }).catch(() => {});
  }

  async #withContext<T>(
    prefix: string,
    guard: Guard,
    work: (t: Context, router: Router) => Promise<T>,
  ): Promise<T> {
    const end = new AbortController();
    setMaxListeners(0, end.signal);
    const router = new Router(this.#cluster, end.signal);
    try {
      return await work(new RoutedContext(router, prefix, guard, this.#patienceMs), router);
    } finally {
      end.abort();
    }
  }

  async #judge(scenario: Scenario): Promise<Result> {
    const { target, nodes } = this.#cluster;
    const reason = reasonToSkip(scenario, this.#cluster, this.#options.isDisposable);
    if (reason) return resultOf(scenario.name, [], target, { status: 'skipped', reason });
    const first = await this.#attempt(scenario);
    const hasFailed = ({ status }: Result): boolean => status === 'differs' || status === 'could not run';
    // The nodes of a cluster learn of a change at different moments, so a scenario may lose a race that one node lacks.
    // A scenario that sets a short timeout on the broker may also lose the race against that, if the broker pauses.
    const mayRace = nodes.length > 1 || scenario.slow !== undefined;
    if (!mayRace || !hasFailed(first) || this.#stop.aborted) return first;
    // Another name gives the second attempt topics and groups of its own.
    const second = await this.#attempt({ ...scenario, name: `${scenario.name} again` }, scenario.name);
    if (hasFailed(second)) return this.#stop.aborted ? second : first;
    this.#repeated.push(scenario.name);
    return second;
  }

  async #attempt(scenario: Scenario, name = scenario.name): Promise<Result> {
    const { target } = this.#cluster;
    const answers = this.#options.answers.get(name)!;
    if (!this.#stop.aborted) {
      const prefix = prefixOf(scenario, this.#names.prefix);
      const result = await this.#withContext(prefix, this.#names.guardFor(prefix), async (t, router) => {
        const run = (): Promise<void> => Promise.race([runPastHarmless(scenario, t, answers), this.#stopped]);
        const outcome = await runIn(t, run, this.#options.timeoutMs);
        const { failure } = outcome;
        if (failure && !(failure instanceof NotAdvertisedError) && !this.#stop.aborted)
          await this.#checkAlive();
        return failure && this.#stop.aborted
          ? undefined
          : judge(name, answers, target, outcome, [...router.missing], this.#patienceMs);
      });
      if (result) return result;
      // One of the scenarios that were under way may be what crashed the broker, so the report names each of them.
      if (this.#loss.signal.aborted)
        return resultOf(name, answers, target, { status: 'could not run', reason: UNDER_WAY });
    }
    return resultOf(name, answers, target, { status: 'could not run', reason: messageOf(this.#stop.reason) });
  }

  /** A closed connection or a silence is an answer only if the broker is still there. */
  #checkAlive(): Promise<void> {
    return (this.#probe ??= requireAlive(this.#cluster, this.#options.timeoutMs)
      .catch((error: unknown) =>
        this.#loss.abort(new Error(`The broker stopped answering. ${messageOf(error)}`)),
      )
      .finally(() => (this.#probe = undefined)));
  }
}

export function check(cluster: Cluster, options: CheckOptions): Promise<Run> {
  return new Check(cluster, options).run();
}
