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

/** Rows that come out of the same rounds. */
export interface Section {
  /** As given to `--only`. */
  readonly name: string;
  readonly defaultRounds: number;
  readonly needsKafka: boolean;
  /** The record bytes that it has on disk at its fullest, if that is worth checking. */
  diskBytes?(size: Pick<Run, 'rounds' | 'scale' | 'hasControl'>): number;
  /** Rejects if a broker lost, repeated or refused anything. */
  measure(run: Run): Promise<Row[]>;
}
