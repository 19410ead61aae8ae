/**
 * Decides which runs to make: one without faults, then the single faults, then pairs. Runs follow one another, because a
 * test may keep state outside its function.
 */
import { UserError } from '../host/errors.ts';
import { count, quote } from '../host/wording.ts';
import { type Fault, formatReplay, isInSeries } from './fault.ts';
import type { Settings } from './options.ts';
import { type Pair, type PassedRun, Plan } from './plan.ts';
import type { Point } from './points.ts';
import type { RunLimits, RunResult } from './run.ts';
import { describeRequest, describeSeries } from './wording.ts';

const DEFAULT_MAX_RUNS = 200;
const DEFAULT_PAIRS = 20;
/** Pairs leave this many runs, to shrink and repeat one that fails. */
const RUNS_TO_CONFIRM = 2;
/** The limit of a run that has no earlier run to go by. */
const FIRST_HANG_MS = 30_000;
/** This is above the 10 s that a test's own waits often take, so that their errors are seen. */
const HANG_MARGIN_MS = 12_000;
/** This is above the first backoff of kafkajs, which is at most 360 ms. */
const IDLE_MARGIN_MS = 500;
const MAX_LISTED = 5;

/** A run that did not pass. Its faults are those that struck. */
export interface Case {
  readonly result: RunResult;
  readonly repeats: boolean | undefined;
}

export interface SearchResult {
  readonly runs: number;
  readonly singleCount: number;
  readonly pairCount: number;
  readonly failures: readonly Case[];
  readonly stalls: readonly Case[];
  readonly notTried: string[];
}

export type RunTest = (faults: readonly Fault[], limits: RunLimits, status: string) => Promise<RunResult>;

export const struckFaults = ({ strikes }: RunResult): Fault[] => strikes.map(({ fault }) => fault);

const isAlike = (one: Fault, other: Fault): boolean =>
  formatReplay([{ ...one, occurrence: other.occurrence }]) === formatReplay([other]);

function listFew(items: readonly string[]): string {
  const rest = items.length - MAX_LISTED;
  return items.slice(0, MAX_LISTED).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}

function replayMissed(fault: Fault, { points }: RunResult): UserError {
  const hasCome = points.filter((point) => isInSeries(point, fault)).length >= fault.occurrence;
  const seen = [...new Set(points.filter(({ api }) => api === fault.api).map(describeSeries))];
  const why = hasCome
    ? `came, but the fault ${fault.kind} cannot happen to it with this size and these client settings`
    : `did not come. The test sent ${listFew(seen) || `no such ${fault.api}`}`;
  return new UserError(
    'OTTLA_REPLAY_MISSED',
    `The replay proves nothing, because its fault never struck: ${describeRequest(fault)} ${why}. If the app or the options have changed, leave out replay to search again.`,
  );
}

/** Says which faults the test's requests could get if their partitions had followers. */
function needingReplicas(points: readonly Point[]): string[] {
  const hasFollower = ({ kinds }: Point): boolean => kinds.some((kind) => kind.endsWith('-move'));
  const alone = points.filter((point) => ['Produce', 'Fetch'].includes(point.api) && !hasFollower(point));
  const topics = [...new Set(alone.map(({ subject }) => quote(subject)))];
  const unsafe = alone.filter(({ api, kinds }) => api === 'Produce' && !kinds.includes('error'));
  const producers = [...new Set(unsafe.map(describeSeries))];
  const sentences = [];
  if (!points.some(hasFollower))
    sentences.push('Leaders and coordinators that move, which need replicas. Pass size: 3.');
  else if (topics.length > 0)
    sentences.push(`Leaders that move, in topics with one replica: ${listFew(topics)}.`);
  if (producers.length > 0)
    sentences.push(
      `The loss of a write that only its leader has, which needs replicas too. These requests risk it, because they do not use acks=all: ${listFew(producers)}.`,
    );
  return sentences;
}

export class Search {
  readonly #settings: Settings;
  readonly #runTest: RunTest;
  readonly #maxRuns: number;
  readonly #failures: Case[] = [];
  readonly #stalls: Case[] = [];
  readonly #notTried: string[] = [];
  /** The replay strings of the cases whose requests did not come. */
  readonly #missed: string[] = [];
  readonly #tried = new Set<string>();
  #baseline: RunResult | undefined;
  #runs = 0;
  #singleCount = 0;
  #pairCount = 0;
  #hasRunControl = false;
  /** Whether the test has failed without a fault. No later failure could then be blamed on its fault. */
  #isBroken = false;

  constructor(settings: Settings, runTest: RunTest) {
    this.#settings = settings;
    this.#runTest = runTest;
    this.#maxRuns = settings.maxRuns ?? DEFAULT_MAX_RUNS;
  }

  async run(): Promise<SearchResult> {
    const { replay } = this.#settings;
    await (replay ? this.#replay(replay) : this.#explore());
    return {
      runs: this.#runs,
      singleCount: this.#singleCount,
      pairCount: this.#pairCount,
      failures: this.#failures,
      stalls: this.#stalls,
      notTried: this.#notTried,
    };
  }

  async #replay(faults: readonly Fault[]): Promise<void> {
    const result = await this.#runOnce(faults, 'the replay');
    const missing = faults.find((fault) => !struckFaults(result).includes(fault));
    const hasFailed = result.strikes.length === 0 ? result.verdict !== 'passed' : this.#isFailure(result);
    if (missing && !hasFailed) throw replayMissed(missing, result);
    if (faults.length === 1) this.#singleCount++;
    if (faults.length > 1) this.#pairCount++;
    if (result.verdict !== 'passed')
      (this.#isFailure(result) ? this.#failures : this.#stalls).push({ result, repeats: undefined });
    this.#notTried.push('Any other case, because replay is set.');
  }

  async #explore(): Promise<void> {
    const baseline = await this.#runOnce([], 'without faults');
    if (baseline.verdict !== 'passed') {
      this.#failures.push({ result: baseline, repeats: undefined });
      return void this.#notTried.push('Any fault, because the test must first pass without one.');
    }
    if (baseline.points.length === 0)
      throw new UserError(
        'OTTLA_NOTHING_TO_EXPLORE',
        "No client produced, consumed or committed during the test, so no fault can strike. Start your app on broker.brokers inside the test function, and await its work. The test kit's own calls get no faults.",
      );
    this.#baseline = baseline;
    const plan = new Plan(baseline.points);
    await this.#tryPairs(await this.#trySingles(plan));
    if (this.#missed.length > 0 && this.#singleCount === 0 && this.#failures.length === 0 && this.#canRun())
      throw new UserError(
        'OTTLA_NOTHING_TO_EXPLORE',
        `No fault struck, because the requests of the first run did not come again: ${listFew(this.#missed)}. Create your app and its state inside the test function, which runs many times.`,
      );
    if (this.#missed.length > 0)
      this.#notTried.push(
        `${count(this.#missed.length, 'case')} whose request did not come again: ${listFew(this.#missed)}.`,
      );
    const folded = plan.folded().map(({ series, size }) => `${size} ${describeSeries(series)}`);
    if (folded.length > 0)
      this.#notTried.push(`Faults at the requests that are like earlier ones: ${listFew(folded)}.`);
    this.#notTried.push(...needingReplicas(baseline.points));
    this.#notTried.push(
      "Crashes of the app itself, and faults in clients' logins, metadata requests and heartbeats.",
    );
  }

  /** Returns the pairs that the passed runs suggest. */
  async #trySingles(plan: Plan): Promise<Pair[]> {
    const passed: PassedRun[] = [];
    const untried = (): Fault[] => plan.singles().filter((fault) => !this.#tried.has(formatReplay([fault])));
    let queue = untried();
    while (queue.length > 0 && this.#canRun()) {
      const fault = queue.shift()!;
      const result = await this.#try([fault], `${count(queue.length, 'single fault')} to go`);
      const [strike] = result.strikes;
      if (strike) this.#singleCount++;
      if (result.verdict !== 'passed') await this.#record(result);
      else if (strike) passed.push({ fault, points: result.points, struckAt: strike.index });
      else {
        if (plan.learnNames(result.points)) queue = untried();
        const replay = formatReplay([fault]);
        if (plan.singles().some((each) => formatReplay([each]) === replay)) this.#missed.push(replay);
      }
    }
    if (queue.length > 0) {
      const why = this.#isBroken ? 'the test failed without a fault' : `maxRuns is ${this.#maxRuns}`;
      const replays = queue.map((fault) => formatReplay([fault]));
      this.#notTried.push(`${count(queue.length, 'single fault')}, because ${why}: ${listFew(replays)}.`);
    }
    return passed.flatMap((run) => plan.pairsAfter(run)).sort((a, b) => a.rank - b.rank);
  }

  async #tryPairs(pairs: readonly Pair[]): Promise<void> {
    const { triesPairs, maxRuns } = this.#settings;
    if (!triesPairs || this.#failures.length > 0) {
      const why = triesPairs ? 'there are simpler failures to mend first' : 'pairs is false';
      return void this.#notTried.push(`Pairs of faults, because ${why}.`);
    }
    const limit = maxRuns === undefined ? Math.min(DEFAULT_PAIRS, pairs.length) : pairs.length;
    let done = 0;
    while (done < limit && this.#canRun(1 + RUNS_TO_CONFIRM)) {
      const { faults } = pairs[done++]!;
      const left = Math.min(limit - done, this.#maxRuns - this.#runs - RUNS_TO_CONFIRM - 1);
      const result = await this.#try(faults, `${count(left, 'pair')} to go`);
      if (result.strikes.length === faults.length) this.#pairCount++;
      else if (result.verdict === 'passed') this.#missed.push(formatReplay(faults));
      if (result.verdict !== 'passed') await this.#record(await this.#shrink(result));
    }
    if (done < pairs.length)
      this.#notTried.push(
        `${count(pairs.length - done, 'pair')} of faults. Set a higher maxRuns to try more.`,
      );
  }

  /** Tries each fault of a failed pair alone, unless that has been done. */
  async #shrink(result: RunResult): Promise<RunResult> {
    if (result.strikes.length < 2 || !this.#isFailure(result)) return result;
    for (const fault of struckFaults(result)) {
      if (this.#tried.has(formatReplay([fault])) || !this.#canRun()) continue;
      const alone = await this.#try([fault], 'shrinking a pair');
      if (alone.strikes.length > 0 && alone.verdict === result.verdict) return alone;
    }
    return result;
  }

  /** Files a run that did not pass. A failure is run again first, with waits that take their whole time. */
  async #record(result: RunResult): Promise<void> {
    const faults = struckFaults(result);
    const replay = formatReplay(faults);
    const list = this.#isFailure(result) ? this.#failures : this.#stalls;
    const isKnown = (each: Case): boolean => {
      const known = struckFaults(each.result);
      // A pair tells nothing new if its second fault has the same effect alone, at any request of its series.
      return (
        formatReplay(known) === replay ||
        (faults.length > 1 && known.length === 1 && isAlike(known[0]!, faults.at(-1)!))
      );
    };
    if (list.some(isKnown)) return;
    if (list === this.#stalls) return void list.push({ result, repeats: undefined });

    const again = this.#canRun() ? await this.#runOnce(faults, 'repeating a failure') : undefined;
    const repeats = again && this.#isFailure(again);
    // The test may have caught the timeout of a wait that ended early, and failed only for that reason.
    if (result.hasEndedWaitsEarly && !repeats) return void this.#stalls.push({ result, repeats });
    if (faults.length === 0 && repeats === false && this.#isMereTimeout(result)) return;
    list.push({ result, repeats });
    this.#isBroken = faults.length === 0 && repeats === true;
    if (repeats && faults.length > 0) await this.#runControl();
  }

  /** A test that keeps state between its runs fails in every run but the first, whatever the fault. */
  async #runControl(): Promise<void> {
    if (this.#hasRunControl || !this.#canRun()) return;
    this.#hasRunControl = true;
    const control = await this.#runOnce([], 'without faults again');
    if (control.verdict === 'passed') return;
    const again = this.#canRun() ? await this.#runOnce([], 'without faults again') : undefined;
    this.#isBroken = again !== undefined && again.verdict !== 'passed';
    if (again && !this.#isBroken && this.#isMereTimeout(control)) return;
    if (this.#isBroken) this.#failures.pop();
    this.#failures.push({ result: control, repeats: again && this.#isBroken });
  }

  /** A run without a fault that times out once says more about the machine than about the app. Notes it if so. */
  #isMereTimeout({ verdict }: RunResult): boolean {
    if (verdict !== 'stalled' || this.#settings.failOnStall) return false;
    this.#notTried.push(
      `The case before run ${this.#runs}, which timed out although no fault had struck. That did not repeat, so the machine may have been busy.`,
    );
    return true;
  }

  #isFailure({ verdict, strikes }: RunResult): boolean {
    return (
      verdict === 'failed' || (verdict === 'stalled' && (this.#settings.failOnStall || strikes.length === 0))
    );
  }

  #canRun(runs = 1): boolean {
    return !this.#isBroken && this.#runs + runs <= this.#maxRuns;
  }

  #try(faults: readonly Fault[], status: string): Promise<RunResult> {
    this.#tried.add(formatReplay(faults));
    // A wait is cut short only if that cannot decide a failure: a stall is none, and a run is left to repeat any other.
    const idleMs =
      this.#settings.failOnStall || !this.#canRun(2)
        ? Infinity
        : IDLE_MARGIN_MS + 2 * this.#baseline!.longestQuietMs;
    return this.#runOnce(faults, status, idleMs);
  }

  #runOnce(faults: readonly Fault[], status: string, idleMs = Infinity): Promise<RunResult> {
    const { runTimeoutMs, signal } = this.#settings;
    const hangMs =
      runTimeoutMs ?? (this.#baseline ? HANG_MARGIN_MS + 3 * this.#baseline.durationMs : FIRST_HANG_MS);
    const found = `${count(this.#failures.length, 'failure')}, ${count(this.#stalls.length, 'stall')}`;
    const limits = { hangMs, countsWaits: runTimeoutMs !== undefined, idleMs, signal };
    return this.#runTest(faults, limits, `run ${++this.#runs}, ${status}; ${found}`);
  }
}
