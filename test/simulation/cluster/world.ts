import assert from 'node:assert/strict';
import { setImmediate } from 'node:timers';
import { ManualClock } from '../../../src/host/manual-clock.ts';
import { Dice } from '../../../compat/harness/dice.ts';
import { Tally } from './tally.ts';

/** The clock, the random numbers and the event loop that all nodes and clients of one seed share. */
export class World {
  readonly clock = new ManualClock();
  readonly dice: Dice;
  readonly tally: Tally;
  readonly trace: ((line: string) => void) | undefined;
  /** These checks run after each timer and the promises that it settled. They throw if they find a problem. */
  readonly observers: (() => void)[] = [];
  /**
   * Whether the checks are running. They read through the brokers' own file handles, and must not get the injected read
   * errors.
   */
  isObserving = false;
  #failure: { error: unknown } | undefined;

  constructor(seed: number, tally = new Tally(), trace?: (line: string) => void) {
    this.dice = new Dice(seed);
    this.tally = tally;
    this.trace = trace && ((line) => trace(`${String(this.clock.monotonicMs()).padStart(6)} ${line}`));
  }

  readonly fail = (error: unknown): void => void (this.#failure ??= { error });

  sleep(ms: number): Promise<void> {
    return new Promise((resolve) => this.clock.after(ms, resolve));
  }

  /** Lets time pass until the promise settles. */
  async finish<T>(what: string, promise: Promise<T>, limitMs?: number): Promise<T> {
    let isSettled = false;
    const note = (): boolean => (isSettled = true);
    promise.then(note, note);
    await this.until(() => (isSettled ? undefined : `${what} hangs`), limitMs);
    return promise;
  }

  pass(ms: number): Promise<void> {
    return this.finish('time', this.sleep(ms));
  }

  /**
   * Runs one timer after another until `findProblem` returns undefined. A problem that is still there after `limitMs`
   * is thrown.
   */
  until(findProblem: () => string | undefined, limitMs = 20_000): Promise<void> {
    const deadlineMs = this.clock.monotonicMs() + limitMs;
    return new Promise((resolve, reject) => {
      const turn = (): void => {
        try {
          if (this.#failure) throw this.#failure.error;
          this.isObserving = true;
          for (const observer of this.observers) observer();
          const problem = findProblem();
          this.isObserving = false;
          if (problem === undefined) return resolve();
          assert(this.clock.runNext(deadlineMs), problem);
          setImmediate(turn);
        } catch (error) {
          reject(error);
        }
      };
      setImmediate(turn);
    });
  }
}
