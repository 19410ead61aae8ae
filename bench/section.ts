import type { Row } from './figures.ts';
import type { RoundPlan } from './rounds.ts';
import type { Scope } from './scope.ts';

export interface Run extends RoundPlan {
  readonly scope: Scope;
  /** Multiplies every amount of data. It is 1 in a full run. */
  readonly scale: number;
  /** Whether Kafka first runs against itself, which may call for more rounds. */
  readonly hasControl: boolean;
}

/** A part of the benchmark, whose rows all come from the same rounds. */
export interface Section {
  /** The name that selects this section in `--only`. */
  readonly name: string;
  readonly defaultRounds: number;
  readonly needsKafka: boolean;
  /** Returns the most record bytes that the section keeps on disk. Sections that need little space omit this. */
  diskBytes?(size: Pick<Run, 'rounds' | 'scale' | 'hasControl'>): number;
  /** Rejects if a broker lost, repeated or refused anything. */
  measure(run: Run): Promise<Row[]>;
}
