// These types are published, so this file must import nothing.

/** `AbortSignal`, named so that these types also compile without the types of Node or of the DOM. */
type Signal = typeof globalThis extends { AbortSignal: { prototype: infer Type } } ? Type : never;

/** An ordinary test. `signal` aborts when its run is over, even if the test hangs, so it can end child processes. */
export type ExploredTest<Broker> = (broker: Broker, run: { readonly signal: Signal }) => unknown;

/** The options that `explore` adds to those of `startCluster`. */
export interface SearchOptions {
  /**
   * The most times that the test is run, including the run without faults and the repeats of failures. Pairs of faults
   * use what the single faults leave. By default, every single fault and 20 pairs are tried, in at most 200 runs.
   */
  maxRuns?: number | undefined;
  /** `false` tries only single faults. */
  pairs?: boolean | undefined;
  /** Runs only this case, once. It is the `replay` of a failure or a stall. */
  replay?: string | undefined;
  /** Counts stalls as failures. */
  failOnStall?: boolean | undefined;
  /**
   * The time after which a run is given up as hanging. By default it is 12 s more than three times the run without
   * faults, and the time in the kit's waits does not count.
   */
  runTimeoutMs?: number | undefined;
  /** Stops the search. Pass the test runner's signal, so that no runs follow after its timeout. */
  signal?: Signal | undefined;
}

/** A run that did not pass. */
export interface ExploredCase {
  /** The fault, or the two faults, in plain words. */
  fault: string;
  /** The value of the `replay` option that runs only this case. It is `none` for a run without faults. */
  replay: string;
  /** What the test threw. */
  cause: unknown;
  /** What the broker saw around the fault, one line for each event. */
  timeline: string[];
  /** Whether a second run of the case ended in the same way. It is undefined if there was no second run. */
  repeats: boolean | undefined;
}

export interface Exploration {
  /** How many times the test was run. */
  runs: number;
  /** The runs that only timed out in a wait of the test kit, or that hung. */
  stalls: ExploredCase[];
  /** What the search left out, in sentences. */
  notTried: string[];
  /** All of the above, as text for a person. */
  report: string;
}

/** The error with which `explore` rejects if a run has failed. Its message is the report. */
export interface ExplorationError extends Error, Omit<Exploration, 'report'> {
  code: 'OTTLA_EXPLORE_FAILED';
  failures: ExploredCase[];
}
