/**
 * Notes every group's lag at intervals, for the console's chart. It does so only while someone holds it, and for
 * `HISTORY_MS` afterwards. So a broker whose console is not opened has no timer and no samples.
 */
import type { Clock, Timer } from '../../host/clock.ts';

export const HISTORY_MS = 15 * 60_000;
export const SAMPLE_INTERVAL_MS = 2000;
/** With many groups, the history is shorter, so that it takes 4 MiB at most. */
const MAX_VALUES = 500_000;
/** With many partitions, samples are rarer, so that they take a fiftieth of the broker's time at most. */
const PAUSE_FACTOR = 50;
const MAX_PAUSE_MS = 30_000;

type ReadLags = () => Promise<readonly { group: string; lag: number | null }[]>;

export class LagHistory {
  readonly #clock: Clock;
  readonly #readLags: ReadLags;
  /** The monotonic time of each sample, oldest first. */
  #times: number[] = [];
  /** The last value of each list belongs to the last sample. NaN stands for a lag that could not be read. */
  #lags = new Map<string, number[]>();
  readonly #holds = new Set<object>();
  #releasedMs = 0;
  #timer: Timer | undefined;
  /** The latest sample, which may still be in progress. It is undefined while nothing is recorded. */
  #sampling: Promise<void> | undefined;
  #isClosed = false;

  constructor(clock: Clock, readLags: ReadLags) {
    this.#clock = clock;
    this.#readLags = readLags;
  }

  /** Starts the recording if it is not running. Returns the function that gives the hold up. */
  hold(): () => void {
    const hold = {};
    this.#holds.add(hold);
    if (!this.#sampling) this.#sample();
    return () => {
      if (this.#holds.delete(hold)) this.#releasedMs = this.#clock.monotonicMs();
    };
  }

  /** Returns the group's samples, oldest first. Their dates count back from now, so `advanceTime` leaves no gap. */
  async samples(group: string): Promise<{ time: number; lag: number | null }[]> {
    await this.#sampling;
    const lags = this.#lags.get(group) ?? [];
    const originMs = this.#clock.nowMs() - this.#clock.monotonicMs();
    return lags.map((lag, index) => ({
      time: Math.round(originMs + this.#times.at(index - lags.length)!),
      lag: Number.isNaN(lag) ? null : lag,
    }));
  }

  close(): void {
    this.#isClosed = true;
    this.#timer?.cancel();
  }

  #sample(): void {
    const startMs = this.#clock.monotonicMs();
    if (this.#holds.size === 0 && startMs - this.#releasedMs >= HISTORY_MS) {
      [this.#times, this.#lags, this.#sampling] = [[], new Map(), undefined];
      return;
    }
    const scheduleNext = (): void => {
      const pauseMs = Math.min(MAX_PAUSE_MS, PAUSE_FACTOR * (this.#clock.monotonicMs() - startMs));
      if (!this.#isClosed)
        this.#timer = this.#clock.after(Math.max(SAMPLE_INTERVAL_MS, pauseMs), () => this.#sample());
    };
    this.#sampling = this.#readLags().then((groups) => this.#add(groups));
    // A failed sample is reported to whoever asks for the history before the next one.
    this.#sampling.then(scheduleNext, scheduleNext);
  }

  #add(groups: Awaited<ReturnType<ReadLags>>): void {
    const nowMs = this.#clock.monotonicMs();
    const times = [...this.#times.filter((time) => nowMs - time <= HISTORY_MS), nowMs];
    const length = Math.min(times.length, Math.ceil(MAX_VALUES / Math.max(groups.length, this.#lags.size)));
    const current = new Map(groups.map(({ group, lag }) => [group, lag ?? NaN]));
    this.#times = times.slice(-length);
    for (const group of current.keys()) if (!this.#lags.has(group)) this.#lags.set(group, []);
    for (const [group, lags] of this.#lags) {
      // A group is also missing while its coordinator moves, so it keeps its history until that has run out.
      lags.push(current.get(group) ?? NaN);
      lags.splice(0, lags.length - length);
      if (!current.has(group) && lags.every(Number.isNaN)) this.#lags.delete(group);
    }
  }
}
