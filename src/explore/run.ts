/** Runs the test once, on a broker of its own, and cleans up after it however it ends. */
import { realClock } from '../host/clock.ts';
import { UserError } from '../host/errors.ts';
import { Pacer } from '../host/pacer.ts';
import type { Fault } from './fault.ts';
import type { FreshBroker } from './fresh-brokers.ts';
import { lengthenWaits } from './longer-waits.ts';
import type { Point } from './points.ts';
import { guardPort } from './port-guard.ts';
import { owningErrors } from './stray-errors.ts';
import { Timeline } from './timeline.ts';
import type { Strike } from './traffic.ts';
import type { ExploredTest } from './types.ts';
import { describeFault } from './wording.ts';

/** A run's times are counted in ticks of the event loop, so a breakpoint or a busy process stretches its limits. */
const TICK_MS = 20;
/** The most time in the kit's waits that is added to a run's limit, since a wait may have no timeout. */
const MAX_WAITING_MS = 60_000;
/** How long a run's leftovers get to stop: first its consumers, and then a test function that was given up. */
const LEFTOVER_TICKS = 25;
const MAX_CAUSE_DEPTH = 10;

export interface RunLimits {
  /** The run is given up after this time. */
  readonly hangMs: number;
  /** Whether the time in the kit's waits counts towards `hangMs`. */
  readonly countsWaits: boolean;
  /** The kit's waits end early once the app has been idle for this long after a fault. */
  readonly idleMs: number;
  readonly signal: AbortSignal | undefined;
}

export interface RunResult {
  readonly verdict: 'passed' | 'failed' | 'stalled';
  readonly cause: unknown;
  readonly points: readonly Point[];
  readonly strikes: readonly Strike[];
  readonly timeline: string[];
  readonly durationMs: number;
  /** The longest time for which the broker saw nothing but polling. */
  readonly longestQuietMs: number;
  readonly hasEndedWaitsEarly: boolean;
  /** Whether the app had nothing left to do when the test was last in a wait of the kit. See `Idleness`. */
  readonly wasIdle: boolean;
}

function isKitTimeout(error: unknown, depth = 0): boolean {
  if (typeof error !== 'object' || error === null || depth === MAX_CAUSE_DEPTH) return false;
  const { code, cause } = error as { code?: unknown; cause?: unknown };
  return code === 'OTTLA_TIMEOUT' || isKitTimeout(cause, depth + 1);
}

export class Run {
  readonly #broker: FreshBroker;
  readonly #limits: RunLimits;
  readonly #timeline: Timeline;
  readonly #pacer = new Pacer(realClock);
  /** What the test has thrown, and what its code has left uncaught. */
  readonly #errors: unknown[] = [];
  #isTestOver = false;
  #longestQuietMs = 0;
  #hasEndedWaitsEarly = false;
  #wasIdle = false;

  constructor(broker: FreshBroker, limits: RunLimits) {
    this.#broker = broker;
    this.#limits = limits;
    this.#timeline = new Timeline(broker.underTest.activity);
  }

  /** Rejects only if the broker itself has failed. `onLateError` gets what the run leaves uncaught after its end. */
  async execute(
    test: ExploredTest<unknown>,
    faults: readonly Fault[],
    onLateError: (error: unknown) => void,
  ): Promise<RunResult> {
    const { kit, underTest, traffic, addresses } = this.#broker;
    traffic.begin(faults, underTest, ({ fault, point }) =>
      this.#timeline.onFault(underTest.clock.nowMs(), describeFault({ ...fault, ...point })),
    );
    lengthenWaits(kit, () => traffic.strikes.length > 0 && traffic.hasHadConsumers && !this.#wasIdle);
    let isJudged = false;
    const onError = (error: unknown): void => (isJudged ? onLateError(error) : void this.#errors.push(error));
    const ending = new AbortController();
    const begunMs = realClock.monotonicMs();
    const finished = owningErrors(onError, async () => test(kit, { signal: ending.signal }))
      .catch((error: unknown) => isJudged || onError(error))
      .finally(() => (this.#isTestOver = true));
    await this.#watch(finished);
    const durationMs = realClock.monotonicMs() - begunMs;
    const hasHung = !this.#isTestOver;
    // Node reports a rejection as unhandled only after the current turn of the event loop.
    await this.#pacer.sleep(0);
    isJudged = true;
    const timeline = this.#timeline.lines();

    traffic.end();
    // A child process that was spawned with this signal emits an AbortError, which is no news.
    owningErrors(
      () => {},
      () => ending.abort(),
    );
    await this.#briefly(() => traffic.hasConsumers);
    await kit.close();
    if (traffic.hasKafkaJsMembers) for (const address of addresses) guardPort(address);
    await this.#briefly(() => !this.#isTestOver);
    if (traffic.problem) throw traffic.problem.error;

    return {
      ...this.#judge(hasHung, durationMs),
      points: traffic.points,
      strikes: traffic.strikes,
      timeline,
      durationMs,
      longestQuietMs: this.#longestQuietMs,
      hasEndedWaitsEarly: this.#hasEndedWaitsEarly,
      wasIdle: this.#wasIdle,
    };
  }

  #judge(hasHung: boolean, durationMs: number): Pick<RunResult, 'verdict' | 'cause'> {
    const failure = this.#errors.findIndex((error) => !isKitTimeout(error));
    if (failure >= 0) return { verdict: 'failed', cause: this.#errors[failure] };
    if (this.#errors.length > 0) return { verdict: 'stalled', cause: this.#errors[0] };
    if (!hasHung) return { verdict: 'passed', cause: undefined };
    const message = `The test had not ended after ${Math.round(durationMs)} ms, and was given up; if it needs longer, raise runTimeoutMs.`;
    return { verdict: 'stalled', cause: new UserError('OTTLA_TIMEOUT', message) };
  }

  /** Resolves when the test has ended, or is given up. */
  async #watch(finished: Promise<unknown>): Promise<void> {
    const { traffic, underTest } = this.#broker;
    const { hangMs, countsWaits, idleMs, signal } = this.#limits;
    const { idleness, waits } = traffic;
    const ticks = new Pacer(realClock);
    void finished.then(() => ticks.stop());
    let [elapsedMs, waitingMs, quietMs, stuckMs, changeCount] = [0, 0, 0, 0, 0];
    while (elapsedMs - Math.min(waitingMs, MAX_WAITING_MS) < hangMs && !signal?.aborted) {
      await ticks.sleep(TICK_MS).catch(() => {}); // Only `stop` rejects it.
      if (this.#isTestOver) return;
      this.#timeline.collect();
      elapsedMs += TICK_MS;
      if (waits.isAnyPending && !countsWaits) waitingMs += TICK_MS;
      const isQuiet = changeCount === idleness.changeCount && !traffic.isFaultInProgress;
      changeCount = idleness.changeCount;
      quietMs = isQuiet ? quietMs + TICK_MS : 0;
      stuckMs = isQuiet && waits.isAnyPending ? stuckMs + TICK_MS : 0;
      this.#longestQuietMs = Math.max(this.#longestQuietMs, quietMs);
      if (!waits.isAnyPending || traffic.strikes.length === 0) continue;
      const { view } = underTest;
      this.#wasIdle = isQuiet && view !== undefined && idleness.isIdle(view);
      if (stuckMs < idleMs || !this.#wasIdle) continue;
      this.#hasEndedWaitsEarly = true;
      stuckMs = 0;
      waits.expire();
    }
  }

  async #briefly(isBusy: () => boolean): Promise<void> {
    for (let ticks = 0; ticks < LEFTOVER_TICKS && isBusy(); ticks++) await this.#pacer.sleep(TICK_MS);
  }
}
